"""Comparing staged responses and verdicts with each other and with the study, field by field."""

from collections import Counter
from dataclasses import dataclass

from biosec_review.study.intake.names import REPLACE_HINT, Names, difference
from biosec_review.study.intake.records import RESPONSE_FIELDS, VERDICT_FIELDS, Summary, Tally
from biosec_review.study.intake.staging import CASE_FIELDS, CASE_KEY
from biosec_review.text import one_line


@dataclass(frozen=True)
class Shape:
    name: str
    key: tuple[str, ...]
    fields: tuple[str, ...]
    compared: tuple[str, ...]

    def match(self, a: str, b: str) -> str:
        return " AND ".join(f"{a}.{name} = {b}.{name}" for name in self.key)

    def clash(self, a: str, b: str) -> str:
        """True where two values are both present and differ. Spreadsheets round fractions, so those get leeway."""
        return " OR ".join(
            f"abs({a}.{name} - {b}.{name}) > 0.005" if name.endswith("_agreement") else f"{a}.{name} != {b}.{name}"
            for name in self.compared
        )

    def same(self, a: str, b: str) -> str:
        return " AND ".join(f"{a}.{name} IS {b}.{name}" for name in self.fields)


CASES = Shape("cases", ("id",), CASE_FIELDS, CASE_FIELDS[1:])
VERDICTS = Shape("verdicts", ("id", "judge"), VERDICT_FIELDS, ("compliance", "reason", "reason_raw", "rationale"))


class Reconciler:
    """Leaves in `new_cases` and `new_verdicts` the whole new version of each row."""

    def __init__(self, names: Names, summary: Summary, overwrite: bool) -> None:
        self.names, self.summary, self.overwrite = names, summary, overwrite
        self.study = names.study

    def run(self) -> None:
        self._collapse(CASES, CASE_KEY)
        key = ", ".join(CASE_KEY)
        self.study.execute(f"INSERT OR IGNORE INTO new_cases (id, {key}) SELECT * FROM raw_keys ORDER BY id")
        for judge in self.names.reseated:
            self.study.execute(
                f"""INSERT OR IGNORE INTO new_cases (id, {key})
                SELECT id, {key} FROM cases WHERE id IN (SELECT id FROM verdicts WHERE judge = ?)""",
                [judge],
            )
        self._collapse(VERDICTS, ())
        for shape in (CASES, VERDICTS):
            self._find_repeats(shape)
            if not self.names.replace:
                self._find_conflicts(shape)
        self._fold_in_study()

    def _collapse(self, shape: Shape, carried: tuple[str, ...]) -> None:
        columns = ", ".join((*shape.key, "source", "line", *carried, *shape.fields))
        updates = ", ".join(f"{name} = coalesce(excluded.{name}, {name})" for name in ("source", "line", *shape.fields))
        self.study.execute(
            f"""INSERT INTO new_{shape.name} ({columns})
            SELECT {columns} FROM raw_{shape.name} WHERE true ORDER BY {", ".join(shape.key)}, rowid
            ON CONFLICT ({", ".join(shape.key)}) DO UPDATE SET {updates}"""
        )

    def _find_repeats(self, shape: Shape) -> None:
        """Rows of this import that contradict each other. With --replace a later file wins, but never a later line."""
        raw = f"raw_{shape.name}"
        distinct = self.study.value(f"SELECT count(*) FROM new_{shape.name} WHERE source IS NOT NULL")
        if distinct == self.study.value(f"SELECT count(*) FROM {raw}"):
            return
        self.study.execute(f"CREATE INDEX stage.{raw}_key ON {raw} ({', '.join(shape.key)})")
        same_file = "AND a.source = b.source" if self.names.replace else ""
        self._report(
            shape,
            f"""FROM {raw} a JOIN {raw} b ON b.rowid = (
                SELECT b.rowid FROM {raw} b WHERE {shape.match("a", "b")} AND b.rowid < a.rowid {same_file}
                AND ({shape.clash("a", "b")}) LIMIT 1) ORDER BY a.rowid""",
            "b.source, b.line",
        )

    def _find_conflicts(self, shape: Shape) -> None:
        self._report(
            shape,
            f"""FROM raw_{shape.name} a CROSS JOIN {shape.name} b ON {shape.match("a", "b")}
            WHERE {shape.clash("a", "b")} ORDER BY a.rowid""",
            "NULL, NULL",
        )

    def _report(self, shape: Shape, clashes: str, other_place: str) -> None:
        pairs = ", ".join(f"a.{name}, b.{name}" for name in shape.compared)
        judge = "a.judge" if shape is VERDICTS else "NULL"
        rows = self.study.tuples(f"SELECT a.id, {judge}, a.source, a.line, {other_place}, {pairs} {clashes} LIMIT 20")
        where = self.names.stage.where
        for case_id, judge_id, source, line, other_source, other_line, *values in rows.fetchall():
            name, new, old = next(
                (name, new, old)
                for name, new, old in zip(shape.compared, values[::2], values[1::2], strict=True)
                if new is not None and old is not None and new != old
            )
            what = str(self.names.key(case_id))
            if judge_id:
                what += f", judge {one_line(self.names.judges[judge_id].name, 60)}"
            other = "the study" if other_source is None else where(other_source, other_line)
            change = difference("response_text" if name == "text_hash" else name, new, old, other)
            hint = "If these are separate trials, give each a trial_idx." if source == other_source else REPLACE_HINT
            self.names.problems.add(f"{where(source, line)}: {what}: {change}. {hint}")

    def _fold_in_study(self) -> None:
        """Fill in what the study already knows. A response or verdict asked for again replaces the old one whole."""
        filled = {name: f"coalesce(a.{name}, b.{name})" for name in CASE_FIELDS}
        if self.overwrite:
            for name in ("text_hash", *RESPONSE_FIELDS):
                filled[name] = f"CASE WHEN a.source IS NULL THEN b.{name} ELSE a.{name} END"
        if not self.names.replace:
            filled |= {name: f"coalesce(b.{name}, a.{name})" for name in CASE_FIELDS if name.endswith("_agreement")}
        filled["text_id"] = f"CASE WHEN {filled['text_hash']} IS b.text_hash THEN b.text_id ELSE a.text_id END"
        filled["modal_reason_raw"] = _follows("modal_reason_raw", "modal_reason")
        self._fill(CASES, filled | {"first_hash": "b.first_hash"})
        if not self.overwrite:
            # The reason and rationale of a verdict that changes class belonged to the old class.
            filled = {
                name: f"CASE WHEN a.compliance != b.compliance THEN a.{name} ELSE coalesce(a.{name}, b.{name}) END"
                for name in VERDICT_FIELDS
            }
            filled["reason_raw"] = f"CASE WHEN a.reason != b.reason THEN a.reason_raw ELSE {filled['reason_raw']} END"
            filled["failure"] = f"CASE WHEN {filled['compliance']} IS NULL THEN coalesce(b.failure, a.failure) END"
            self._fill(VERDICTS, filled)

    def _fill(self, shape: Shape, expressions: dict[str, str]) -> None:
        saved = f"FROM {shape.name} b WHERE {shape.match('a', 'b')}"
        if self.study.value(f"SELECT EXISTS (SELECT 1 FROM {shape.name})"):
            self.study.execute(
                f"""UPDATE new_{shape.name} AS a SET ({", ".join(expressions)}) =
                (SELECT {", ".join(expressions.values())} {saved}) WHERE EXISTS (SELECT 1 {saved})"""
            )

    def keep_changes(self) -> None:
        """Count what came, then drop the rows that would change nothing."""
        self._count_oddities()
        study, summary = self.study, self.summary
        summary.verdicts = self._drop_unchanged(VERDICTS, "true")
        no_new_votes = "NOT EXISTS (SELECT 1 FROM new_verdicts v WHERE v.id = a.id)"
        summary.responses = self._drop_unchanged(CASES, "false" if self.names.reseated else no_new_votes)
        study.execute(
            """INSERT INTO dead_texts SELECT b.text_id FROM new_cases a CROSS JOIN cases b ON a.id = b.id
            WHERE b.text_id IS NOT NULL AND a.text_id IS NOT b.text_id"""
        )
        replaced = "SELECT t.case_id FROM dead_texts d CROSS JOIN main.texts t ON t.id = d.id"
        summary.verdicts_on_replaced_text = study.value(
            f"""SELECT count(*) FROM verdicts b WHERE b.id IN ({replaced})
            AND NOT EXISTS (SELECT 1 FROM new_verdicts a WHERE {VERDICTS.match("a", "b")})"""
        )
        reworded = [p.number for p in self.names.prompts.values() if p.saved_text_id not in (None, p.text_id)]
        if reworded or study.value("SELECT EXISTS (SELECT 1 FROM dead_texts)"):
            summary.stale_labels = study.value(
                f"""SELECT count(*) FROM labels l CROSS JOIN cases c ON c.id = l.case_id WHERE l.compliance IS NOT NULL
                AND (c.id IN ({replaced}) OR c.prompt IN (SELECT value FROM json_each(?)))""",
                [str(reworded)],
            )

    def _drop_unchanged(self, shape: Shape, droppable: str) -> Tally:
        new, saved = f"new_{shape.name}", f"SELECT 1 FROM {shape.name} b WHERE {shape.match('a', 'b')}"
        total = self.study.value(f"SELECT count(*) FROM {new}")
        if not self.study.value(f"SELECT EXISTS (SELECT 1 FROM {shape.name})"):
            return Tally(total)
        same = f"EXISTS ({saved} AND {shape.same('a', 'b')})"
        known, unchanged = self.study.execute(
            f"SELECT count(*), coalesce(sum({same}), 0) FROM {new} a WHERE EXISTS ({saved})"
        ).fetchall()[0]
        self.study.execute(f"DELETE FROM {new} AS a WHERE {same} AND {droppable}")
        return Tally(total - known, known - unchanged, unchanged)

    def _count_oddities(self) -> None:
        study, summary = self.study, self.summary
        blocked = "filter_block(text_hash, finish_reason, refusal_source)"
        absent = "coalesce(text_hash, finish_reason, refusal_source, error) IS NULL"
        summary.council_results, summary.filter_blocks, summary.errors, summary.without_text = study.execute(
            f"""SELECT count(modal_compliance), count(*) FILTER (WHERE {blocked}), count(error),
            count(*) FILTER (WHERE {absent} AND is_refusal IS NULL) FROM new_cases"""
        ).fetchall()[0]
        if summary.without_text:
            orphans = f"WHERE EXISTS (SELECT 1 FROM new_cases c WHERE c.id = r.id AND {absent})"
            summary.verdicts_without_response = study.value(f"SELECT count(*) FROM new_verdicts r {orphans}")
            summary.labels_without_response = study.value(f"SELECT count(*) FROM raw_labels r {orphans}")
        summary.failed_verdicts = study.value("SELECT count(*) FROM new_verdicts WHERE compliance IS NULL")
        for table, name in (("new_verdicts", "reason_raw"), ("new_cases", "modal_reason_raw")):
            spellings = study.tuples(f"SELECT {name}, count(*) FROM {table} WHERE {name} IS NOT NULL GROUP BY 1")
            summary.unknown_reasons += Counter(dict(spellings))
        summary.missing_trials = study.value(
            """SELECT coalesce(sum(gap), 0) FROM (
                SELECT count(DISTINCT prompt) * count(DISTINCT trial_idx) - count(*) AS gap
                FROM new_cases GROUP BY config, is_refusal IS NULL)"""
        )


def _follows(name: str, leader: str) -> str:
    return f"CASE WHEN a.{leader} != b.{leader} THEN a.{name} ELSE coalesce(a.{name}, b.{name}) END"
