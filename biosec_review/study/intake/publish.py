"""Writing a reconciled intake into the study, and clearing away what an intake left behind."""

import json
import time
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import chain

from biosec_review.study.intake.names import Names, Thing
from biosec_review.study.intake.overwritten import overwritten
from biosec_review.study.intake.records import PROMPT_FIELDS
from biosec_review.study.intake.staging import CASE_FIELDS, CASE_KEY, VERDICT_COLUMNS
from biosec_review.study.records import derived_columns, identical_texts, totals
from biosec_review.study.records.endings.length_limits import find_length_limits, store_length_limits
from biosec_review.study.records.events import EVENT_COLUMNS
from biosec_review.study.records.journal import versions
from biosec_review.study.records.journal.catalog_values import keep_values
from biosec_review.study.storage.database import Study

BATCH_SECONDS = 0.04
"""How long one batch should keep raters waiting."""

Progress = Callable[[str, int, int], None]
"""Told what is being done, how much of it is done, and how much there is."""


def spans(
    study: Study, table: str, key: str = "id", least: int = 100, low: int = -1
) -> Iterator[tuple[dict[str, int], int]]:
    """Cut a table, above `low`, into ranges `key > :low AND key <= :high`, sized by how long the last took.

    None has fewer than `least` rows: where a commit itself is slow, ever smaller batches would only add commits.
    """
    size = least
    while True:
        high, found = study.execute(
            f"SELECT max(k), count(*) FROM (SELECT {key} AS k FROM {table} WHERE {key} > ? ORDER BY 1 LIMIT ?)",
            [low, size],
        ).fetchall()[0]
        if not found:
            return
        started = time.monotonic()
        yield {"low": low, "high": high}, found
        scale = BATCH_SECONDS / max(time.monotonic() - started, 1e-4)
        low, size = high, max(least, min(int(size * scale), size * 2, 20_000))


class Publisher:
    def __init__(self, names: Names, progress: Progress, from_copy: bool) -> None:
        self.names, self.progress, self.from_copy = names, progress, from_copy
        self.study = names.study
        self.batch: int = self.study.value("SELECT batch + 1 FROM study")
        self._derive = derived_columns.deriver(names.judges)
        self._difference: Counter[str] = Counter()
        self._length_limits: dict[int, int] | None = None
        self._identical_texts: set[tuple[int, int]] | None = None
        self.supersedes = False
        """Whether some row got a newer version. An old one that differs only in derived columns is left to sweep."""

    def write_hidden(self) -> None:
        study = self.study
        prompts = [(name, thing) for name, thing in self.names.prompts.items() if thing.changed]
        with study.reading():
            study.execute("CREATE TABLE stage.overwritten (kind, name, part)")
            if not self.from_copy:  # a copy brings its own revisions
                study.connection.executemany("INSERT INTO stage.overwritten VALUES (?, ?, ?)", overwritten(self.names))
            study.execute(
                """INSERT INTO wanted_texts SELECT text_id FROM new_cases
                WHERE text_id > (SELECT last_text FROM study) ORDER BY 1"""
            )
            fresh = [(thing.text_id,) for _, thing in prompts if thing.has_new_text]
            study.connection.executemany("INSERT INTO wanted_texts VALUES (?)", fresh)
        with study.writing():
            study.execute("UPDATE study SET unswept = 1")
        for start in range(0, len(prompts), 2000):
            with study.writing_politely():
                for name, thing in prompts[start : start + 2000]:
                    self._write_prompt(name, thing)
        if not study.draft:
            self._in_batches("texts", "wanted_texts", "id", self._write_texts)
        else:  # they are in place, along with any repeats
            study.connection.executemany("DELETE FROM main.texts WHERE id = ?", self._unwanted_texts())
        self._in_batches("verdicts", "new_verdicts", "id", self._write_verdicts)
        self._in_batches("responses", "new_cases", "id", self._write_cases)
        self._in_batches("labels", "new_events", "rowid", self._write_events)
        if study.value("SELECT EXISTS (SELECT 1 FROM raw_cases WHERE shape IS NOT NULL AND finish_reason IS NULL)"):
            self._length_limits = find_length_limits(study, self.batch)
        if study.settings.same_text == identical_texts.SHARE and study.value("SELECT EXISTS (SELECT 1 FROM raw_cases)"):
            self._identical_texts = identical_texts.find_identical_texts(study, self.batch)

    def reveal(self) -> None:
        """The last commit: the small tables, and the number that makes everything else visible."""
        study, names = self.study, self.names
        with study.writing():
            totals.add(study, self._difference)
            if self._length_limits is not None:
                store_length_limits(study, self._length_limits)
            if self._identical_texts is not None:
                identical_texts.store_identical_texts(study, self._identical_texts)
            study.execute("INSERT INTO revised SELECT * FROM stage.overwritten")
            many = study.connection.executemany
            arrival = study.value("SELECT coalesce(max(arrival), 0) + 1 FROM runs")
            new_runs = {config.run for config in names.configs} - set(study.column("SELECT run FROM configs"))
            many("INSERT OR REPLACE INTO runs VALUES (?, ?)", [(run, arrival) for run in new_runs])
            many("INSERT OR REPLACE INTO tiers VALUES (?, ?)", names.roles.items())
            many("REPLACE INTO config_rows VALUES (?, ?, ?, ?, 1)", [(n, *key) for key, n in names.configs.items()])
            self._renumber_judges_aside()
            many("REPLACE INTO judge_rows VALUES (?, ?, ?, ?, 1)", [(n, *j) for n, j in names.judges.items()])
            keep_values(study, self.batch, names.new_values(), names.amended)
            models = [(name, json.dumps(thing.values, sort_keys=True)) for name, thing in names.models.items()]
            many("INSERT OR REPLACE INTO models VALUES (?, ?)", models)
            study.execute(
                "UPDATE study SET batch = ?, last_text = ?, unswept = ?",
                [self.batch, names.stage.last_text, self.supersedes],
            )
            if names.amended.tiers:
                versions.move_tiers(study, names.amended)

    def _renumber_judges_aside(self) -> None:
        """A judge who was taken back and comes again is a new one, and its earlier verdicts follow its new number."""
        numbers = {judge[:2]: number for number, judge in self.names.judges.items()}
        aside = self.study.tuples("SELECT id, name, prompt_version FROM judge_rows WHERE NOT shown").fetchall()
        for old, name, version in aside:
            if new := numbers.get((name, version)):
                self.study.execute("UPDATE verdict_rows SET judge = ? WHERE judge = ?", [new, old])

    def drop_superseded(self) -> None:
        """`sweep`, for just the rows that this intake is known to have replaced."""
        study = self.study
        if not self.supersedes:
            return
        for span, _ in spans(study, "new_cases"):
            with study.writing_politely():
                _drop_repeats(study, "id IN (SELECT id FROM new_cases WHERE id > :low AND id <= :high)", span)
        with study.writing():
            study.execute("UPDATE study SET unswept = 0")

    def _in_batches(self, what: str, table: str, key: str, write: Callable[[dict[str, int]], None]) -> None:
        total, done = self.study.value(f"SELECT count(*) FROM {table}"), 0
        for span, size in spans(self.study, table, key):
            with self.study.writing_politely():
                write(span | {"batch": self.batch})
            done += size
            self.progress(f"saving {what}", done, total)

    def _retire(self, table: str, which: str, parameters: dict[str, int]) -> None:
        if self.batch > 1:
            sql = f"UPDATE {table} SET died = :batch WHERE {which} AND born < :batch AND died IS NULL"
            self.supersedes |= self.study.execute(sql, parameters).rowcount > 0

    def _write_prompt(self, prompt_id: str, thing: Thing) -> None:
        attributes = dict(thing.values)
        row = {name: attributes.pop(name, None) for name in PROMPT_FIELDS}
        digest = attributes.pop("prompt_text", None)
        row.update(text_id=thing.text_id, text_hash=digest, first_hash=thing.first_hash or digest)
        row.update(id=thing.number, born=self.batch, prompt_id=prompt_id)
        self._retire("prompt_rows", "id = :id", {"id": thing.number, "batch": self.batch})
        self.study.insert("prompt_rows", row | {"attributes": json.dumps(attributes, sort_keys=True)})

    def _unwanted_texts(self) -> Iterator[tuple[int]]:
        previous: int = self.study.value("SELECT last_text FROM study")
        for (wanted,) in chain(self.study.tuples("SELECT id FROM wanted_texts"), [(self.names.stage.last_text + 1,)]):
            yield from ((gap,) for gap in range(previous + 1, wanted))
            previous = wanted

    def _write_texts(self, span: dict[str, int]) -> None:
        self.study.execute(
            """INSERT INTO main.texts SELECT t.* FROM wanted_texts w CROSS JOIN stage.texts t ON t.id = w.id
            WHERE w.id > :low AND w.id <= :high""",
            span,
        )

    def _write_verdicts(self, span: dict[str, int]) -> None:
        chosen = "FROM new_verdicts WHERE id > :low AND id <= :high"
        self._retire("verdict_rows", f"(id, judge) IN (SELECT id, judge {chosen})", span)
        columns = ", ".join(("id", "judge", *VERDICT_COLUMNS))
        self.study.execute(f"INSERT INTO verdict_rows (born, {columns}) SELECT :batch, {columns} {chosen}", span)

    def _write_cases(self, span: dict[str, int]) -> None:
        chosen = "FROM new_cases a WHERE id > :low AND id <= :high"
        self._retire("case_rows", f"id IN (SELECT id {chosen})", span)
        facts = self.study.tuples(
            f"""SELECT c.id, {derived_columns.FACTS} FROM new_cases c CROSS JOIN new_prompts p ON p.id = c.prompt
            WHERE c.id > :low AND c.id <= :high""",
            span,
        )
        given, worked_out = ", ".join(("id", "first_hash", *CASE_KEY, *CASE_FIELDS)), derived_columns.Derived._fields
        origin = "NULL"
        if self.supersedes:  # a case that is written again only for its council is no new version
            same = " AND ".join(f"a.{name} IS b.{name}" for name in CASE_FIELDS)
            retired = f"case_rows b WHERE b.id = a.id AND b.died = {self.batch}"
            origin = f"(SELECT {versions.origin('b')} FROM {retired} AND {same})"
        self.study.connection.executemany(
            f"""INSERT INTO case_rows (born, origin, {given}, {", ".join(worked_out)})
            SELECT {self.batch}, {origin}, {given}, {", ".join("?" * len(worked_out))} FROM new_cases a WHERE id = ?""",
            [(*self._derive(row[1:]), row[0]) for row in facts.fetchall()],
        )
        written = f"case_rows WHERE id IN (SELECT id {chosen})"
        self._difference.update(totals.count(self.study, f"{written} AND born = :batch", span))
        if self.supersedes:
            self._difference.subtract(totals.count(self.study, f"{written} AND died = :batch", span))

    def _write_events(self, span: dict[str, int]) -> None:
        columns = ", ".join(("case_id", *EVENT_COLUMNS))
        self.study.execute(
            f"""INSERT INTO event_rows (born, {columns}) SELECT :batch, {columns}
            FROM new_events WHERE rowid > :low AND rowid <= :high ON CONFLICT (uuid) DO NOTHING""",
            span,
        )


def sweep(study: Study) -> None:
    """Remove what a dead import wrote, and the repeats that a finished one had no time to. Needs the content lock."""
    if not study.value("SELECT unswept FROM study"):
        return
    for span, _ in spans(study, "event_rows", "seq"):
        with study.writing_politely():
            study.execute(
                f"""DELETE FROM event_rows WHERE seq > :low AND seq <= :high
                AND born > (SELECT batch FROM study) AND born < {versions.ASIDE}""",
                span,
            )
    for table in ("verdict_rows", "case_rows", "prompt_rows"):
        _sweep_table(study, table)
    for span, _ in spans(study, "main.texts", low=study.value("SELECT last_text FROM study")):
        with study.writing_politely():
            study.execute("DELETE FROM main.texts WHERE id > :low AND id <= :high", span)
    with study.writing():
        study.execute("UPDATE study SET unswept = 0")


def _sweep_table(study: Study, table: str) -> None:
    within, batch = "id > :low AND id <= :high", "(SELECT batch FROM study)"
    for span, _ in spans(study, table):
        with study.writing_politely():
            study.execute(f"DELETE FROM {table} WHERE {within} AND born > {batch}", span)
            study.execute(f"UPDATE {table} SET died = NULL WHERE {within} AND died > {batch}", span)
            if table == "case_rows":
                _drop_repeats(study, within, span)


def _drop_repeats(study: Study, which: str, span: dict[str, int]) -> None:
    study.execute(f"DELETE FROM case_rows AS r WHERE {which} AND died IS NOT NULL AND {versions.IS_REPEATED}", span)
