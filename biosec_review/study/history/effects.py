"""Making the study follow its history, and telling what that does to the rest of it."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from biosec_review.study.history.listing import counted
from biosec_review.study.intake.publish import Progress, sweep
from biosec_review.study.intake.rereading import reread
from biosec_review.study.records import catalog, raters, totals
from biosec_review.study.records.journal import versions
from biosec_review.study.records.journal.amendments import Amendment, amended, standing_amendments
from biosec_review.study.records.journal.catalog_values import rebuild_catalog
from biosec_review.study.storage.database import Study
from biosec_review.study.storage.filesystem import content_lock
from biosec_review.text import count, listing, one_line


@dataclass(frozen=True)
class HistoryChange:
    """What an undo or an amendment does. Its sentences are in the present tense, so they serve a preview too."""

    entry: int
    """The id of its new entry. In a preview, the id that it would get."""
    summary: str
    """What the history says of the entry that is taken back or brought back, or of the amendment."""
    brings_back: bool
    """It undoes an undo."""
    effects: list[str]
    """What the study loses and gains."""
    dependents: list[str]
    """What else rests on it, and what becomes of that."""


class _RollBack(Exception):
    """Ends a preview."""


@contextmanager
def changing(study: Study, *, keep: bool, progress: Progress) -> Iterator[None]:
    """One transaction, at a time when no import is running. It is rolled back unless `keep` is true."""
    study.refuse_packet()
    with content_lock(study.path, lambda: progress("waiting for an import to finish", 0, 0)):
        sweep(study)
        progress("working out what changes", 0, 0)
        with suppress(_RollBack), study.writing():
            yield
            if not keep:
                raise _RollBack


def follow_history(study: Study, *, every_council: bool = False) -> None:
    """Show the rows that the standing entries give, and work out all that follows from them."""
    now = amended(study)
    cases = versions.settle(study, now)
    reseated = rebuild_catalog(study, now)
    reread(study, case_ids=None if every_council or reseated else cases)


def names_in(study: Study, field: str) -> list[str]:
    """The prompts, models, runs, judges or raters that the study shows."""
    if field == "judge":
        return sorted({judge.name for judge in catalog.judges(study).values()})
    readers = {"prompt": catalog.prompt_ids, "model": catalog.models, "run": catalog.runs, "rater": raters.known}
    return list(readers[field](study))


class Holdings:
    """What counts in a study at one moment. Take it before a change, and ask it afterwards."""

    def __init__(self, study: Study) -> None:
        self._study = study
        self._labels = set(study.column("SELECT seq FROM labels WHERE compliance IS NOT NULL"))
        self._drawn = set(study.column("SELECT case_id FROM plan_cases"))
        self._audited = set(study.column("SELECT case_id FROM plan_cases CROSS JOIN cases c ON c.id = case_id"))
        self._reserved = set(
            study.tuples("SELECT seat, case_id FROM holds CROSS JOIN cases c ON c.id = case_id WHERE expires IS NULL")
        )
        stored = totals.stored(study)
        self._stale = stored["stale_verdicts"]
        self._counts = Counter(
            {
                "prompt": study.value("SELECT count(*) FROM prompts"),
                "model": study.value("SELECT count(*) FROM models"),
                "response": stored["responses"],
                "verdict": stored["verdicts"],
                "label": len(self._labels),
                "audit case": len(self._audited),
            }
        )
        self._in_force = self._amendments_in_force()
        self._settings, self._excluded = study.settings._asdict(), set(raters.excluded(study))

    def _amendments_in_force(self) -> set[int]:
        """The renames and moves whose subject is in the study."""
        study, found = self._study, set()
        now, standing = amended(study), {entry.id: Amendment.of(entry) for entry in standing_amendments(study)}
        shown = {field: set(names_in(study, field)) for field in {each.field for each in standing.values()}}
        for entry, each in standing.items():
            if now.former.get(each.field, {}).get(each.name, each.name) in shown[each.field]:
                found.add(entry)
        return found

    def since(self) -> tuple[list[str], list[str]]:
        """The effects and the dependents of a `HistoryChange`."""
        after = Holdings(self._study)
        differences = {"fewer": self._counts - after._counts, "more": after._counts - self._counts}
        effects = [
            f"The study counts {counted(found)} {way} than before." for way, found in differences.items() if found
        ]
        effects += [
            f"The setting {name.replace('_', '-')} goes from {old} to {new}."
            for name, old in self._settings.items()
            if (new := after._settings[name]) != old
        ]
        for names, change in (
            (after._excluded - self._excluded, "are set aside"),
            (self._excluded - after._excluded, "count again"),
        ):
            effects += [f"The labels of {_people(sorted(names))} {change}."] if names else []
        return effects, list(self._dependents(after))

    def _dependents(self, after: "Holdings") -> Iterator[str]:
        study = self._study
        hanging = study.value(
            f"""SELECT count(*) FROM verdict_rows r WHERE died = (SELECT batch FROM study) AND {versions.stands("r")}
            AND NOT EXISTS (SELECT 1 FROM cases c WHERE c.id = r.id)"""
        )
        if hanging:
            yield f"The study sets aside {count(hanging, 'verdict')} until the responses that were judged return."
        if after._stale > self._stale:
            yield f"That leaves {count(after._stale - self._stale, 'verdict')} stale, as the judged text goes."
        people = study.tuples(
            """SELECT rater, count(*) FROM events e WHERE seq IN (SELECT value FROM json_each(?))
            AND NOT EXISTS (SELECT 1 FROM labels l WHERE l.case_id = e.case_id AND l.seat = e.seat) GROUP BY 1""",
            [str(list(self._labels - after._labels))],
        ).fetchall()
        if people:
            yield (
                f"The study keeps {count(sum(n for _, n in people), 'label')} by "
                f"{_people([rater for rater, _ in people])}. Such a label does not count until its response returns."
            )
        if lost := (self._audited - after._audited) & after._drawn:
            yield f"The audit goes on without {count(len(lost), 'drawn case')}. A case that returns rejoins it."
        undrawn = self._drawn - after._drawn
        if labelled := study.value(
            """SELECT count(*) FROM labels WHERE compliance IS NOT NULL AND queue = 'plan'
            AND case_id IN (SELECT value FROM json_each(?))""",
            [str(list(undrawn))],
        ):
            yield f"The audit loses {count(labelled, 'label')}, which the study still counts among people's labels."
        still_held = set(study.tuples("SELECT seat, case_id FROM holds WHERE expires IS NULL"))
        out = {each for each in self._reserved & still_held if each not in after._reserved or each[1] in undrawn}
        if out:
            yield (
                f"This touches {count(len(out), 'case')} in the packets of {_people(sorted({who for who, _ in out}))}. "
                "Those packets can still be merged, and their labels are kept."
            )
        standing = {entry.id for entry in standing_amendments(study)}
        if idle := sorted((self._in_force - after._in_force) & standing):
            numbers = listing([str(entry) for entry in idle])
            yield f"That leaves {count(len(idle), 'amendment')} (entry {numbers}) idle until what was amended returns."


def _people(names: list[str]) -> str:
    return listing([one_line(name, 60) for name in names])
