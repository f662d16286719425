"""Comparing staged responses and verdicts with each other and with the study, field by field.

In the SQL here, `a` is a row of the import and `b` the row that it is compared with.
"""

from dataclasses import dataclass

from biosec_review.study.intake.names import REPLACE_HINT, Names, difference
from biosec_review.study.intake.records import (
    CLASS_OF,
    RESPONSE_FIELDS,
    RESULT_FIELDS,
    RESULT_HASHES,
    VERDICT_FIELDS,
    Changes,
    Summary,
)
from biosec_review.study.intake.staging import CASE_FIELDS, CASE_KEY, VERDICT_COLUMNS
from biosec_review.study.records.staleness import NO_ANSWER, STALE_LABEL, STALE_RESULT, STALE_VERDICT, has_result
from biosec_review.text import one_line

_CALL_FIELDS = ("text_hash", "text_length", "shape", *RESPONSE_FIELDS)
_AFTER = "new_cases c CROSS JOIN new_prompts p ON p.id = c.prompt"
"""The cases and prompts as this import leaves them."""

_RETRIED = """(b.ending IS 'failed' AND (b.text_hash IS NULL
    OR coalesce(a.text_hash != b.text_hash OR a.finish_reason != b.finish_reason, false))
    AND coalesce(a.text_hash, a.finish_reason, a.refusal_source, a.error) IS NOT NULL)"""
_SAVED_CASES = f"(SELECT c.*, {STALE_RESULT} AS stale FROM cases c CROSS JOIN prompts p ON p.id = c.prompt)"
_SAVED_VERDICTS = f"""(SELECT v.id, v.judge, {", ".join(f"v.{name}" for name in VERDICT_FIELDS)},
    coalesce(v.judged_hash, c.first_hash) AS judged_hash, coalesce(v.prompt_hash, p.first_hash) AS prompt_hash,
    {STALE_VERDICT} AS stale FROM verdicts v CROSS JOIN {_AFTER} WHERE c.id = v.id)"""


@dataclass(frozen=True)
class StagedTable:
    """Responses or verdicts."""

    name: str
    key: tuple[str, ...]
    fields: tuple[str, ...]
    compared: tuple[str, ...]
    saved: str
    """The study's rows, each with whether what it says is `stale`."""

    def match(self) -> str:
        return " AND ".join(f"a.{name} = b.{name}" for name in self.key)

    def same(self) -> str:
        return " AND ".join(f"a.{name} IS b.{name}" for name in self.fields)


CASES = StagedTable("cases", ("id",), CASE_FIELDS, ("text_hash", *RESPONSE_FIELDS, *RESULT_FIELDS), _SAVED_CASES)
VERDICTS = StagedTable(
    "verdicts",
    ("id", "judge"),
    VERDICT_COLUMNS,
    ("compliance", "class", "reason", "reason_raw", "rationale"),
    _SAVED_VERDICTS,
)


def _clash(fields: tuple[str, ...]) -> str:
    """True where two values are both present and differ. Spreadsheets round fractions, so those get leeway."""
    clashes = [
        f"abs(a.{name} - b.{name}) > 0.005" if name.endswith("_agreement") else f"a.{name} != b.{name}"
        for name in fields
    ]
    return f"({' OR '.join(clashes)})"


class Reconciler:
    """Leaves in `new_cases` and `new_verdicts` the whole new version of each row."""

    def __init__(self, names: Names, summary: Summary, overwrite: bool) -> None:
        self.names, self.summary, self.overwrite = names, summary, overwrite
        self.study = names.study
        self._adding = bool(self.study.value("SELECT EXISTS (SELECT 1 FROM cases)"))
        """Whether the study has responses already. If not, there is nothing to compare with."""

    def run(self) -> None:
        study = self.study
        prompts = [(p.number, p.text_hash, p.first_hash or p.text_hash) for p in self.names.prompts.values()]
        study.connection.executemany("INSERT INTO new_prompts VALUES (?, ?, ?)", prompts)
        self._forget_retried_failures()
        self._collapse(CASES, CASE_KEY)
        study.execute(f"INSERT OR IGNORE INTO new_cases (id, {', '.join(CASE_KEY)}) SELECT * FROM raw_keys ORDER BY id")
        self._find_repeats(CASES)
        if self._adding:
            call, result = ("text_hash", *RESPONSE_FIELDS), RESULT_FIELDS
            self._find_conflicts(CASES, f"{_clash(call)} AND NOT {_RETRIED} OR {_clash(result)} AND NOT b.stale")
            self._fold_in_cases()
        study.execute("UPDATE new_cases SET first_hash = text_hash WHERE first_hash IS NULL AND text_hash IS NOT NULL")
        self._collapse(VERDICTS, ())
        self._find_repeats(VERDICTS)
        self._bind_verdicts()
        if self._adding:
            still_wanted = "EXISTS (SELECT 1 FROM new_verdicts n WHERE n.id = a.id AND n.judge = a.judge)"
            self._find_conflicts(VERDICTS, f"{_clash(VERDICTS.compared)} AND NOT b.stale AND {still_wanted}")
            self._fold_in_verdicts()

    def _forget_retried_failures(self) -> None:
        """A failed call says nothing beside a later try, or one that ended otherwise, whichever is imported first."""
        if not self.study.value("SELECT EXISTS (SELECT 1 FROM raw_cases WHERE ending = 'failed')"):
            return
        self.study.execute("CREATE INDEX stage.raw_cases_key ON raw_cases (id)")
        another_try = """b.id = a.id
            AND (a.text_hash IS NULL OR a.text_hash IS NOT b.text_hash OR a.finish_reason != b.finish_reason)"""
        self.study.execute(
            f"""UPDATE raw_cases AS a SET {", ".join(f"{name} = NULL" for name in ("text_id", *_CALL_FIELDS))}
            WHERE ending = 'failed' AND (
                EXISTS (SELECT 1 FROM raw_cases b WHERE {another_try}
                    AND (b.ending != 'failed' OR (b.ending = 'failed' AND b.rowid > a.rowid)))
                OR (NOT ? AND EXISTS (SELECT 1 FROM cases b WHERE {another_try} AND b.ending != 'failed')))""",
            [self.overwrite],
        )

    def _collapse(self, table: StagedTable, carried: tuple[str, ...]) -> None:
        columns = ", ".join((*table.key, "source", "line", *carried, *table.fields))
        values = {name: f"coalesce(excluded.{name}, {name})" for name in ("source", "line", *table.fields)}
        for rung, own in CLASS_OF.items():
            if own in values:
                values[own] = f"CASE WHEN excluded.{rung} != {rung} THEN excluded.{own} ELSE {values[own]} END"
        updates = ", ".join(f"{name} = {value}" for name, value in values.items())
        self.study.execute(
            f"""INSERT INTO new_{table.name} ({columns})
            SELECT {columns} FROM raw_{table.name} WHERE true ORDER BY {", ".join(table.key)}, rowid
            ON CONFLICT ({", ".join(table.key)}) DO UPDATE SET {updates}"""
        )

    def _find_repeats(self, table: StagedTable) -> None:
        """Rows of this import that contradict each other. With --replace a later file wins, but never a later line."""
        raw = f"raw_{table.name}"
        distinct = self.study.value(f"SELECT count(*) FROM new_{table.name} WHERE source IS NOT NULL")
        if distinct == self.study.value(f"SELECT count(*) FROM {raw}"):
            return
        self.study.execute(f"CREATE INDEX IF NOT EXISTS stage.{raw}_key ON {raw} ({', '.join(table.key)})")
        same_file = "AND a.source = b.source" if self.names.replace else ""
        self._report(
            table,
            f"""FROM {raw} a JOIN {raw} b ON b.rowid = (
                SELECT b.rowid FROM {raw} b WHERE {table.match()} AND b.rowid < a.rowid {same_file}
                AND {_clash(table.compared)} LIMIT 1) ORDER BY a.rowid""",
            "b.source, b.line",
        )

    def _find_conflicts(self, table: StagedTable, conflict: str) -> None:
        if not self.names.replace:
            rows = f"FROM raw_{table.name} a CROSS JOIN {table.saved} b ON {table.match()}"
            self._report(table, f"{rows} WHERE {conflict} ORDER BY a.rowid", "NULL, NULL")

    def _report(self, table: StagedTable, clashes: str, other_place: str) -> None:
        pairs = ", ".join(f"a.{name}, b.{name}" for name in table.compared)
        judge = "a.judge" if table is VERDICTS else "NULL"
        rows = self.study.tuples(f"SELECT a.id, {judge}, a.source, a.line, {other_place}, {pairs} {clashes} LIMIT 20")
        where = self.names.stage.where
        for case_id, judge_id, source, line, other_source, other_line, *values in rows.fetchall():
            name, new, old = next(
                (name, new, old)
                for name, new, old in zip(table.compared, values[::2], values[1::2], strict=True)
                if new is not None and old is not None and new != old
            )
            what = str(self.names.key(case_id))
            if judge_id:
                what += f", judge {one_line(self.names.judges[judge_id].name, 60)}"
            other = "the study" if other_source is None else where(other_source, other_line)
            change = difference("response_text" if name == "text_hash" else name, new, old, other)
            hint = _advice(table, source, other_source)
            self.names.problems.add(f"{where(source, line)}: {what}: {change}. {hint}")

    def _fold_in_cases(self) -> None:
        """Fill in what the study already knows, unless that was said of another call or another text."""
        new_call = f"a.text_hash != b.text_hash OR {_RETRIED}"
        if self.overwrite:
            new_call = "a.source IS NOT NULL"
        elif self.names.replace:
            new_call += " OR (b.filtered AND b.text_hash IS NULL AND a.text_hash IS NOT NULL)"
        filled = {name: _unless(new_call, name) for name in _CALL_FIELDS}
        text = filled["text_hash"]
        filled["text_id"] = f"CASE WHEN {text} IS b.text_hash THEN b.text_id ELSE a.text_id END"

        prompt = "(SELECT text_hash FROM new_prompts WHERE id = a.prompt)"
        reworded = "a.prompt IN (SELECT value FROM json_each(:reworded))"
        spoken_of = f"b.n_verdicts OR {has_result('b')} OR b.id IN (SELECT case_id FROM event_rows)"
        answer = f"a.text_hash IS NOT NULL OR (b.ending = 'failed' AND a.error IS NULL AND ({spoken_of}))"
        first_answer = f"(b.first_hash IS NULL AND b.ending IS NOT NULL AND ({answer}) AND ({new_call}))"
        filled["first_hash"] = f"CASE WHEN {first_answer} THEN {NO_ANSWER} ELSE b.first_hash END"
        other_text = f"b.stale OR {first_answer} OR {text} != b.text_hash OR {reworded}"
        new_result = f"({has_result('a')} AND ({other_text} OR NOT {has_result('b')}))"
        filled |= {name: _unless(new_result, name) for name in RESULT_FIELDS}
        if not self.names.replace:
            for name in ("compliance_agreement", "reason_agreement"):
                filled[name] = f"CASE WHEN {new_result} THEN a.{name} ELSE coalesce(b.{name}, a.{name}) END"
        if self.names.replace:
            filled["modal_class"] = _unless(f"{new_result} OR a.modal_compliance IS NOT NULL", "modal_class")
        filled["modal_reason_raw"] = _unless(f"{new_result} OR a.modal_reason != b.modal_reason", "modal_reason_raw")
        for name, present in zip(RESULT_HASHES, (text, prompt), strict=True):
            filled[name] = f"CASE WHEN {new_result} THEN coalesce(a.{name}, {present}) ELSE b.{name} END"
        self._fill(CASES, filled)

    def _bind_verdicts(self) -> None:
        """A verdict that names no text was given on the study's. One on another text displaces none that counts."""
        study, present = self.study, f"FROM {_AFTER} WHERE c.id = v.id"
        on_other_text = f"coalesce(v.judged_hash, v.prompt_hash) IS NOT NULL AND (SELECT {STALE_VERDICT} {present})"
        if self._adding:
            study.execute(
                f"""UPDATE new_verdicts AS v SET (judged_hash, prompt_hash) =
                (SELECT coalesce(v.judged_hash, c.text_hash), coalesce(v.prompt_hash, p.text_hash) {present})"""
            )
        self.summary.verdicts_on_other_text = study.value(f"SELECT count(*) FROM new_verdicts v WHERE {on_other_text}")
        if self.summary.verdicts_on_other_text:
            counts = f"SELECT 1 FROM {VERDICTS.saved} b WHERE b.id = v.id AND b.judge = v.judge AND NOT b.stale"
            study.execute(f"DELETE FROM new_verdicts AS v WHERE {on_other_text} AND EXISTS ({counts})")

    def _fold_in_verdicts(self) -> None:
        """A verdict that was asked for again replaces the old one whole, as does one of another class or text."""
        if self.overwrite:
            return
        other_text = "a.judged_hash IS NOT b.judged_hash OR a.prompt_hash IS NOT b.prompt_hash"
        new_verdict = f"{other_text} OR a.compliance != b.compliance OR a.class != b.class"
        if self.names.replace:
            new_verdict += " OR (a.compliance IS NOT NULL AND a.class IS NULL AND b.class IS NOT NULL)"
        filled = {name: _unless(new_verdict, name) for name in VERDICT_FIELDS}
        filled["reason_raw"] = _unless(f"{new_verdict} OR a.reason != b.reason", "reason_raw")
        filled["failure"] = f"CASE WHEN {filled['compliance']} IS NULL THEN coalesce(b.failure, a.failure) END"
        self._fill(VERDICTS, filled)

    def _fill(self, table: StagedTable, expressions: dict[str, str]) -> None:
        saved = f"FROM {table.saved} b WHERE {table.match()}"
        self.study.execute(
            f"""UPDATE new_{table.name} AS a SET ({", ".join(expressions)}) =
            (SELECT {", ".join(expressions.values())} {saved}) WHERE EXISTS (SELECT 1 {saved})""",
            {"reworded": str(self._reworded())},
        )

    def _reworded(self) -> list[int]:
        return [p.number for p in self.names.prompts.values() if p.saved_text_id not in (None, p.text_id)]

    def _prompts_with_new_text(self) -> list[int]:
        return [p.number for p in self.names.prompts.values() if p.saved is not None and p.has_new_text]

    def keep_changes(self) -> None:
        """Drop the rows that would change nothing, and add those whose council changes all the same."""
        summary = self.summary
        summary.verdicts = self._drop_unchanged(VERDICTS, "true")
        summary.responses = self._drop_unchanged(CASES, "NOT EXISTS (SELECT 1 FROM new_verdicts v WHERE v.id = a.id)")
        if self._adding:
            self._add_affected_cases()
            self._count_stale()

    def _drop_unchanged(self, table: StagedTable, droppable: str) -> Changes:
        new, saved = f"new_{table.name}", f"SELECT 1 FROM {table.saved} b WHERE {table.match()}"
        total = self.study.value(f"SELECT count(*) FROM {new}")
        if not self._adding:
            return Changes(total)
        same = f"EXISTS ({saved} AND {table.same()})"
        known, unchanged = self.study.execute(
            f"SELECT count(*), coalesce(sum({same}), 0) FROM {new} a WHERE EXISTS ({saved})"
        ).fetchall()[0]
        self.study.execute(f"DELETE FROM {new} AS a WHERE {same} AND {droppable}")
        return Changes(total - known, known - unchanged, unchanged)

    def _add_affected_cases(self) -> None:
        """Those of a judge who joins or leaves the council, and those of a prompt with new text."""
        columns = ", ".join(("id", "first_hash", *CASE_KEY, *CASE_FIELDS))
        add = f"INSERT OR IGNORE INTO new_cases ({columns}) SELECT {columns} FROM cases c WHERE"
        for judge in self.names.reseated:
            self.study.execute(f"{add} id IN (SELECT id FROM verdicts WHERE judge = ?)", [judge])
            self.study.execute("INSERT OR IGNORE INTO new_prompts SELECT id, text_hash, first_hash FROM prompts")
        if prompts := self._prompts_with_new_text():
            judged = f"(n_verdicts OR n_stale OR {has_result('c')} OR id IN (SELECT case_id FROM event_rows))"
            self.study.execute(f"{add} {judged} AND prompt IN (SELECT value FROM json_each(?))", [str(prompts)])

    def _count_stale(self) -> None:
        """What this import makes stale by bringing other text, and what was stale and is given again without any."""
        study, summary = self.study, self.summary
        study.execute(
            """INSERT INTO rewritten SELECT a.id FROM new_cases a CROSS JOIN cases b ON a.id = b.id
            WHERE a.text_id IS NOT b.text_id OR a.prompt IN (SELECT value FROM json_each(?))""",
            [str(self._prompts_with_new_text())],
        )
        given_again = f"EXISTS (SELECT 1 FROM new_verdicts a WHERE {VERDICTS.match()})"
        rewritten = f"{_AFTER} WHERE c.id IN rewritten"
        summary.verdicts_on_replaced_text = study.value(
            f"""SELECT (SELECT count(*) FROM {VERDICTS.saved} b WHERE id IN rewritten AND stale AND NOT {given_again})
            + (SELECT count(*) FROM {rewritten} AND {STALE_RESULT})"""
        )
        summary.stale_labels = study.value(
            f"""SELECT count(*) FROM last_events l CROSS JOIN {rewritten} AND NOT l.stale
            AND l.rater NOT IN excluded_raters AND c.id = l.case_id AND l.compliance IS NOT NULL AND {STALE_LABEL}"""
        )
        summary.verdicts_renewed = study.value(
            f"""SELECT (SELECT count(*) FROM new_verdicts v CROSS JOIN {_AFTER}
                CROSS JOIN {VERDICTS.saved} b ON b.id = v.id AND b.judge = v.judge
                WHERE c.id = v.id AND c.id NOT IN rewritten AND b.stale AND NOT {STALE_VERDICT})
            + (SELECT count(*) FROM {_AFTER} CROSS JOIN {CASES.saved} b ON b.id = c.id
                WHERE c.id NOT IN rewritten AND b.stale AND NOT {STALE_RESULT})"""
        )


def _advice(table: StagedTable, source: int, other_source: int | None) -> str:
    """How to keep both of two rows that conflict. A flag is for all files of an import, and so cannot part two."""
    if source == other_source:
        hint = "If these are separate trials, give each a trial_idx; if runs, add --map run=COLUMN."
        return hint + " If the judge had two prompts, add --map prompt_version=COLUMN." * (table is VERDICTS)
    what, flag = "this is another run", "--run NAME"
    if table is VERDICTS:
        what, flag = "the judge had another prompt", "--set prompt_version=NAME"
    how = "with" if other_source is None else "by importing this file afterwards, on its own, with"
    return f"If {what}, keep both {how} {flag}. {REPLACE_HINT}"


def _unless(replaced: str, name: str) -> str:
    """The import's value, or the study's where the import has none, unless the row is `replaced` whole."""
    return f"CASE WHEN {replaced} THEN a.{name} ELSE coalesce(a.{name}, b.{name}) END"
