"""One intake, from its first row to its last commit."""

import os
import sqlite3
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, nullcontext, suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

from biosec_review.errors import Problems, ReviewError, StudyError
from biosec_review.prompts.codebook import Codebook
from biosec_review.study.intake.classes import on_the_ladder
from biosec_review.study.intake.labels import reconcile_labels
from biosec_review.study.intake.names import Names
from biosec_review.study.intake.publish import Progress, Publisher, sweep
from biosec_review.study.intake.reconcile import Reconciler
from biosec_review.study.intake.records import Changes, Rows, Summary
from biosec_review.study.intake.rereading import reread
from biosec_review.study.intake.staging import CASE_FIELDS, LABEL_COLUMNS, VERDICT_COLUMNS, Stage
from biosec_review.study.intake.text_variants import keep_first_texts
from biosec_review.study.intake.warnings import count_warnings
from biosec_review.study.records import catalog
from biosec_review.study.records.endings.rule import ending_of
from biosec_review.study.records.endings.text_ends import text_end_of
from biosec_review.study.records.events import EVENT_COLUMNS
from biosec_review.study.records.identity import Config
from biosec_review.study.records.journal import entries, versions
from biosec_review.study.records.journal.changes import AUDIT_TABLES, PACKET_TABLES, differences, keep_changes, snapshot
from biosec_review.study.records.journal.entries import Operation
from biosec_review.study.storage.database import Study
from biosec_review.study.storage.filesystem import content_lock
from biosec_review.text import one_line


def _stored_text_end(text: str | None) -> str | None:
    text_end = text_end_of(text)
    return text_end and text_end.value


@lru_cache(maxsize=1000)
def _stored_ending(*facts: str | None) -> str | None:
    ending = ending_of(*facts)
    return ending and ending.value


class Intake:
    """Call `add` any number of times, then `check` for a dry run or `commit`. Report bad rows to `problems`."""

    def __init__(self, names: Names, live: bool, from_copy: bool, progress: Progress, operation: Operation) -> None:
        self.operation = operation
        """What the study's history calls this. An import takes its sources from the rows."""
        self.problems = names.problems
        self.names, self._live, self._progress = names, live, progress
        self._stage, self._from_copy = names.stage, from_copy
        self._first_texts: dict[int, int] = {}
        self._summary: Summary | None = None
        self.is_recorded = True
        """False while a study is rebuilt from an archive, which brings its own history."""
        self.respelled_texts = 0
        """Once checked, how many prompts and responses came in another spelling of their known text."""
        names.exact_texts = live or from_copy

    def add(self, rows: Rows) -> None:
        names, stage = self.names, self._stage
        if rows.lines and self.operation.kind == "import" and not self._from_copy:
            self.operation.sources += {rows.source}.difference(self.operation.sources)
        if rows.kind != "events":  # people's labels are kept, whatever has become of their case
            rows = names.amended_rows.of(rows)
        if not rows.lines:
            return None
        if rows.kind == "prompts":
            return names.add_prompts(rows)
        if rows.kind == "models":
            return names.add_models(rows)
        rows = on_the_ladder(rows, names.codebook, names.study.path)
        if rows.kind == "events":
            return stage.insert("new_events", {name: rows.column(name) for name in ("case_id", *EVENT_COLUMNS)})
        columns = (
            rows.column("prompt_id"),
            rows.column("model"),
            rows.column("harness", ""),
            rows.column("trial_idx", 0),
            rows.column("run", ""),
        )
        keys = list(zip(*columns, strict=True))
        known = {key: names.amended.case_id(key) for key in dict.fromkeys(keys)}
        ids = list(map(known.__getitem__, keys))
        if rows.kind == "responses":
            text_ids, hashes = stage.add_texts(rows.column("response_text"), rows.column("response_turns"), ids)
            more: dict[str, Any] = self._key_columns(keys) | {"text_id": text_ids, "text_hash": hashes}
            texts = rows.column("response_text")
            text_ends = list(map(_stored_text_end, texts))
            more["text_length"] = [
                len(text) if text_end else None for text, text_end in zip(texts, text_ends, strict=True)
            ]
            call = map(rows.column, ("finish_reason", "refusal_source", "error"))
            more |= {"shape": text_ends, "ending": list(map(_stored_ending, text_ends, *call))}
            return stage.insert_rows("raw_cases", rows, CASE_FIELDS, id=ids, **more)
        stage.insert("raw_keys", {"id": known.values(), **self._key_columns(list(known))})
        if rows.kind == "verdicts":
            return stage.insert_rows("raw_verdicts", rows, VERDICT_COLUMNS, id=ids, judge=self._judges(rows))
        return stage.insert_rows("raw_labels", rows, LABEL_COLUMNS, id=ids)

    def read_study_again(self) -> None:
        """Call it before adding any row, if the study has been amended since the intake was opened."""
        self.names = Names(self._stage, self.problems, self.names.replace, {})
        self.names.exact_texts = self._live or self._from_copy

    def _key_columns(self, keys: list[tuple[str, str, str, int, str]]) -> dict[str, Any]:
        prompt_ids, models, harnesses, trials, runs = zip(*keys, strict=True)
        named = list(zip(models, harnesses, runs, strict=True))
        prompts = {name: self.names.prompt(name).number for name in dict.fromkeys(prompt_ids)}
        configs = {each: self.names.config(Config(*each)) for each in dict.fromkeys(named)}
        return {
            "prompt": list(map(prompts.__getitem__, prompt_ids)),
            "config": list(map(configs.__getitem__, named)),
            "trial_idx": list(trials),
        }

    def _judges(self, rows: Rows) -> list[int]:
        columns = rows.column("judge_id"), rows.column("prompt_version", ""), rows.column("on_council")
        judges = list(zip(*columns, strict=True))
        numbers = {
            judge: self.names.judge(*judge, rows.where(rows.lines[judges.index(judge)]))
            for judge in dict.fromkeys(judges)
        }
        return list(map(numbers.__getitem__, judges))

    def expect(self, configs: Iterable[Config]) -> None:
        """Number these before any row names them, so that runs keep their order."""
        for config in configs:
            if not self.names.amended.is_dropped(config):
                self.names.config(config)

    def first_text(self, of: int | str, digest: int) -> None:
        """Name the text that a case, or the prompt with this id, had first in another copy of the study.

        What was said here before there was any text was said of that one, and not of the text that replaced it.
        """
        if isinstance(of, int):
            self._first_texts[of] = digest
        elif of not in self.names.amended.dropped["prompt"]:
            prompt = self.names.prompt(of)
            prompt.first_hash = prompt.first_hash or digest

    def place_tier(self, tier: str, role: str) -> None:
        self.names.roles[tier] = role

    def name_judge(self, name: str, version: str, on_council: bool) -> None:
        """Number a judge before any row names it, or change whether it is on the council."""
        self.names.judge(name, version, on_council, "")

    def read_by(self, book: Codebook) -> None:
        """Hold the rows to a codebook that is not yet the study's. The caller saves it `along` with them."""
        self.names.codebook = book

    def seat(self, judge: str, on_council: bool) -> None:
        """Put a judge on the council or take it off. `judge` is a name, or a name and version as `status` shows."""
        judges, shown = self.names.judges, catalog.judge_names(self._stage.study)
        chosen = [number for number in shown if judge in (shown[number], judges[number].name)]
        if not chosen:
            known = ", ".join(sorted(map(one_line, shown.values()))) or "none"
            raise ReviewError(f"the study has no judge '{one_line(judge)}'. It has: {known}.")
        for number in chosen:
            judges[number] = judges[number]._replace(on_council=on_council)

    def check(self) -> Summary:
        """Say what a commit would do, or raise `InputError`. Writes nothing to the study."""
        if self._summary is None:
            self._progress("checking", 0, 0)
            summary = Summary()
            reconciler = Reconciler(self.names, summary, overwrite=self._live or self._from_copy)
            with self._stage.study.reading():
                if not self.names.exact_texts:
                    self.respelled_texts = keep_first_texts(self.names)
                reconciler.run()
                self._stage.study.connection.executemany(
                    """UPDATE new_cases SET first_hash = ?2
                    WHERE id = ?1 AND NOT EXISTS (SELECT 1 FROM cases WHERE id = ?1 AND first_hash IS NOT NULL)""",
                    self._first_texts.items(),
                )
                reconcile_labels(self.names, summary)
                self.problems.raise_any()
                self.names.settle(summary)
                if not self._live:  # a run has its own summary, and saves too often to scan the study each time
                    count_warnings(self._stage.study, summary)
                reconciler.keep_changes()
            self._summary = summary
        return self._summary

    def commit(self, along: Callable[[], None] | None = None) -> Summary:
        """Publish everything at once. `along` runs inside the last transaction."""
        summary, names, study = self.check(), self.names, self._stage.study
        if not (self._news() or names.reseated) and along is None:
            return summary
        publisher = Publisher(names, self._progress, self._from_copy)
        with study.writing() if self._live else nullcontext():
            try:
                publisher.write_hidden()
                with study.writing():
                    publisher.reveal()
                    self._bring_back()
                    self._record(publisher.batch, along)
            except BaseException:
                if not self._live:
                    with suppress(StudyError, sqlite3.Error):  # on a full disk, the next intake does it
                        sweep(study)
                raise
            with nullcontext() if self._live else suppress(StudyError):  # the import stands even if tidying fails
                publisher.drop_superseded()
        return summary

    def _news(self) -> dict[str, Changes]:
        """By noun, what the intake adds or changes."""
        summary, names = self.check(), self.names
        found = {noun: getattr(summary, f"{noun}s") for noun in ("prompt", "model", "response", "verdict", "label")}
        placed = [tier for tier, role in names.roles.items() if role != names.saved_roles.get(tier)]
        if not summary.prompts.added:  # new prompts bring their tiers as a matter of course
            found["tier role"] = Changes(changed=len(placed))
        if self.operation.sources:  # a seat that `settings` changes is no entry
            found["council seat"] = Changes(changed=len(names.reseated))
        return {noun: tally for noun, tally in found.items() if tally.added or tally.changed}

    def _bring_back(self) -> None:
        """What went aside when an entry was taken back counts again, if it or its response has now come again."""
        study = self._stage.study
        if entries.any_undone(study):
            versions.bring_back_events(study, study.column("SELECT uuid FROM new_events"))
            if cases := versions.bring_back_verdicts(study, "SELECT id FROM new_cases"):
                versions.show_judges(study)
                reread(study, case_ids=cases)

    def _record(self, batch: int, along: Callable[[], None] | None) -> None:
        """Run `along`, and give the study's history an entry if that or the rows have changed what it can put back."""
        study, news = self._stage.study, self._news()
        tables = (*AUDIT_TABLES, *PACKET_TABLES, "excluded_raters", *["revisions"] * self._from_copy) if along else ()
        before = snapshot(study, tables)
        if along:
            along()
        changes = list(differences(before, snapshot(study, tables)))
        arranged = any(change.table != "revisions" for change in changes)
        if self.is_recorded and (news or arranged or entries.stored(study, "uuid = ?", [self.operation.uuid])):
            added = {noun: tally.added for noun, tally in news.items()}
            added["audit case"] = sum(each.table == "plan_cases" and each.was is None for each in changes)
            changed = {noun: tally.changed for noun, tally in news.items()}
            changed["packet"] = sum(each.table == "packets" for each in changes)
            entry = entries.add_batch(study, self.operation, batch, added, changed)
            if changes:
                keep_changes(study, entry, changes)


@contextmanager
def intake(
    study: Study,
    *,
    replace: bool = False,
    live: bool = False,
    from_copy: bool = False,
    tier_roles: Mapping[str, str] | None = None,
    progress: Progress = lambda what, done, total: None,
    operation: Operation | None = None,
) -> Iterator[Intake]:
    """Open an intake. It waits for any other that is running.

    With `replace`, a new value wins over a different one in the study. `live` is for a few fresh results from an
    endpoint: they go in one transaction, and each replaces an earlier response or verdict whole. So does each row
    that comes `from_copy`, since a merge has already decided that it is the later.
    """
    study.refuse_packet()
    with content_lock(study.path, lambda: progress("waiting for another import to finish", 0, 0)):
        sweep(study)
        if study.draft:  # an earlier intake that was only checked has left its texts
            study.execute("DELETE FROM texts WHERE id > (SELECT last_text FROM study)")
        if live:
            stage = Stage(study, ":memory:")
        else:
            # Beside the study, since a temporary folder may be small or shared; unlinked, so a crash leaves nothing.
            descriptor, name = tempfile.mkstemp(dir=study.path.parent, prefix=f".{study.path.name}.")
            os.close(descriptor)
            try:
                stage = Stage(study, name)
            finally:
                Path(name).unlink()
        try:
            names = Names(stage, Problems(), replace or live or from_copy, tier_roles or {})
            yield Intake(names, live, from_copy, progress, operation or Operation("import"))
        finally:
            with suppress(sqlite3.Error):
                study.execute("DETACH stage")
