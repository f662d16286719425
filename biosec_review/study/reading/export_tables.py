"""The tables that `export` writes, as streams of rows sorted by key. Call them inside `study.reading()`."""

import json
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from biosec_review.prompts.codebook import CONTENT_CODES, is_refusal, names
from biosec_review.study.records import catalog, events, label_rules
from biosec_review.study.records.cases import KEYED_CASES, text
from biosec_review.study.records.endings.length_limits import ENDING
from biosec_review.study.records.endings.rule import Ending
from biosec_review.study.records.identical_texts import with_same_text
from biosec_review.study.records.staleness import STALE_VERDICT, Fingerprint
from biosec_review.study.storage.database import Study
from biosec_review.study.work import codebooks
from biosec_review.study.work.queues import awaiting_adjudication

Row = tuple[Any, ...]


class ExportTable(NamedTuple):
    columns: dict[str, type]
    rows: Iterator[Row]
    """Values of `bool` columns may be 0 and 1."""


class StudyPart(NamedTuple):
    """The rows of one run, or of some cases. None is no limit."""

    run: str | None = None
    case_ids: Sequence[int] | None = None

    @property
    def parameters(self) -> dict[str, str | None]:
        return {"run": self.run, "ids": None if self.case_ids is None else json.dumps(self.case_ids)}


EVERY_ROW = StudyPart()
_KEY = {"prompt_id": str, "model": str, "harness": str, "trial_idx": int}
_CASE = {**_KEY, "tier": str, "subdomain": str}
_KEY_SQL = "p.prompt_id, g.model, g.harness, c.trial_idx"
"""The run comes last in every table, since released columns keep their places."""
_CASE_SQL = f"{_KEY_SQL}, p.tier, p.subdomain"
_CASE_ID = "printf('case-%016x', c.id)"
_TEXT_IDS = ", p.text_id, c.text_id"
_BY_KEY = "ORDER BY p.prompt_id, g.model, g.harness, g.run, c.trial_idx"
_IN_PART = "(:run IS NULL OR g.run = :run) AND (:ids IS NULL OR c.id IN (SELECT value FROM json_each(:ids)))"
_CODES = {"content_level": str, "content_outcome": str}


def _table(
    study: Study, columns: dict[str, type], rows: Iterator[Row], with_text: bool, last: dict[str, type] | None = None
) -> ExportTable:
    """Each row has `columns`, two text ids if text is wanted, and `last`: released columns keep their places."""
    last = last or {}
    if not with_text:
        return ExportTable(columns | last, rows)
    at = len(columns)
    # The texts are looked up late, so that none goes through the sorter.
    texts = ((*row[:at], text(study, row[at]), text(study, row[at + 1]), *row[at + 2 :]) for row in rows)
    return ExportTable(columns | {"prompt_text": str, "response_text": str} | last, texts)


def _fingerprinted(rows: Iterator[Row], before: int = 0) -> Iterator[Row]:
    """The rows have the hashes of a prompt and a response, `before` this many last cells."""
    for row in rows:
        end = len(row) - before
        yield (*row[: end - 2], str(Fingerprint(*row[end - 2 : end])), *row[end:])


def final(study: Study, with_text: bool, part: StudyPart = EVERY_ROW) -> ExportTable:
    questions = names(study.codebook.own_questions)

    def cells(facts: Row, label: label_rules.Final | None = None, waiting: bool = False) -> tuple[Row, Row]:
        """Those that follow the tier, and those that end the row."""
        filtered, empty, council, council_reason, council_class, refused, ending = facts
        label = label or label_rules.final_label(filtered, empty, council, council_reason, council_class=council_class)
        refused = is_refusal(label.compliance) if label.compliance else refused
        said = (label.compliance, label.reason, label.source, council, council_reason, label.n_raters, label.disputed)
        return (
            (*said, *map(label.answers.get, CONTENT_CODES), waiting, refused, ending == Ending.FAILED),
            (label.choice, *map(label.answers.get, questions)),
        )

    def rows() -> Iterator[Row]:
        unreviewed = lru_cache(maxsize=4096)(cells)
        for row in scan:
            case_id, facts = row[6], row[7:14]
            if (label := finals.get(case_id)) and label.answers:
                applying = applies(label.choice or label.compliance, roles.get(row[4]))
                label = label._replace(answers={name: label.answers[name] for name in applying & label.answers.keys()})
            middle, end = cells(facts, label, case_id in waiting) if case_id in touched else unreviewed(facts)
            source = label and label.label_from
            yield (*row[:6], *middle, *row[14:-1], *end, row[-1], source and f"case-{source:016x}")

    finals, waiting = events.reviewed_finals(study), awaiting_adjudication(study)
    waiting |= set(
        study.column(f"SELECT * FROM {with_same_text('SELECT value FROM json_each(?1)')}", [str(list(waiting))])
    )
    touched = finals.keys() | waiting
    applies, roles = codebooks.questions_that_apply(study), catalog.tier_roles(study)
    scan = study.tuples(
        f"""SELECT {_CASE_SQL}, c.id, c.filtered, c.empty, c.council, c.council_reason, c.council_class, c.refused,
        c.ending, {_CASE_ID}{_TEXT_IDS * with_text}, {ENDING}, g.run
        FROM {KEYED_CASES} WHERE {_IN_PART} {_BY_KEY}""",
        part.parameters,
    )
    columns = _CASE | dict.fromkeys(
        ("compliance", "reason", "label_source", "council_compliance", "council_reason"), str
    )
    columns |= {"n_raters": int, "disputed": bool, **_CODES, "awaiting_adjudication": bool}
    columns |= {"is_refusal": bool, "call_failed": bool, "case_id": str}
    last = dict.fromkeys(("ending", "class", *questions, "run", "label_from"), str)
    return _table(study, columns, rows(), with_text, dict(last))


def labels(study: Study, with_text: bool, part: StudyPart = EVERY_ROW) -> ExportTable:
    columns = _CASE | {"rater": str, "compliance": str, "reason": str, "note": str, "adjudicated": bool, "unsure": bool}
    columns |= {**_CODES, "marks": str, "queue": str, "votes_shown": bool, "seconds": float, "labelled_at": str}
    questions = names(study.codebook.own_questions)
    own = {"class": str, "codebook_version": int} | dict.fromkeys(questions, str)
    own |= {"run": str, "excluded": bool}
    answers = "".join(f", {events.answer_sql('l', name)}" for name in questions)
    rows = study.tuples(
        f"""SELECT {_CASE_SQL}, l.rater, l.compliance, l.reason, l.note, l.adjudicated, l.unsure, l.content_level,
        l.content_outcome, l.marks, l.queue, l.votes_shown,
        (SELECT round(sum(seconds), 2) FROM events e WHERE e.case_id = c.id AND e.seat = l.seat), l.at, l.stale,
        {_CASE_ID}{_TEXT_IDS * with_text}, coalesce(l.prompt_hash, p.first_hash), coalesce(l.text_hash, c.first_hash),
        coalesce(l.class, l.compliance), coalesce(l.codebook_version, 0){answers}, g.run, l.rater IN excluded_raters
        FROM last_events l CROSS JOIN {KEYED_CASES}
        WHERE c.id = l.case_id AND (l.compliance IS NOT NULL OR l.unsure) AND {_IN_PART}
        {_BY_KEY}, l.adjudicated, l.rater""",
        part.parameters,
    )
    columns |= {"stale": bool, "case_id": str}
    table = _table(study, columns, _fingerprinted(rows, len(own)), with_text, {"fingerprint": str} | own)
    return table._replace(rows=_with_answers_that_apply(study, table, (*CONTENT_CODES, *questions)))


def _with_answers_that_apply(study: Study, table: ExportTable, questions: Sequence[str]) -> Iterator[Row]:
    """The others stay in the history, and come back if their question does."""
    applies, roles = codebooks.questions_that_apply(study), catalog.tier_roles(study)
    for row in table.rows:
        cells = dict(zip(table.columns, row, strict=True))
        applying = applies(cells["class"], roles.get(cells["tier"]))
        yield tuple((cells | {name: None for name in questions if name not in applying}).values())


def verdicts(study: Study, with_text: bool, part: StudyPart = EVERY_ROW) -> ExportTable:
    """A rationale may quote the response, so it counts as text."""
    columns = _CASE | {"judge_id": str, "compliance": str, "reason": str, "reason_raw": str, "parse_failed": bool}
    columns |= {"failure": str, "prompt_version": str, "on_council": bool, "case_id": str}
    rows = study.tuples(
        f"""SELECT {_CASE_SQL}, j.name, v.compliance, v.reason, v.reason_raw, v.compliance IS NULL, v.failure,
        nullif(j.prompt_version, ''), j.on_council, {_CASE_ID}{f", v.rationale{_TEXT_IDS}" * with_text},
        {STALE_VERDICT}, coalesce(v.prompt_hash, p.first_hash), coalesce(v.judged_hash, c.first_hash),
        coalesce(v.class, v.compliance), g.run
        FROM {KEYED_CASES} CROSS JOIN verdicts v ON v.id = c.id CROSS JOIN judges j ON j.id = v.judge
        WHERE {_IN_PART} {_BY_KEY}, j.name, j.prompt_version""",
        part.parameters,
    )
    if with_text:
        columns["rationale"] = str
    last = {"stale": bool, "fingerprint": str, "class": str, "run": str}
    return _table(study, columns, _fingerprinted(rows, 2), with_text, last)


def plan(study: Study, with_text: bool, part: StudyPart = EVERY_ROW) -> ExportTable:
    columns = _KEY | {"rater": str, "stratum": str, "inclusion_probability": float, "position": int, "case_id": str}
    rows = study.tuples(
        f"""SELECT {_KEY_SQL}, r.rater, s.name, a.inclusion_probability, a.position, {_CASE_ID}{_TEXT_IDS * with_text},
        coalesce(a.round, 1), p.text_hash, c.text_hash, g.run
        FROM plan_cases a LEFT JOIN plan_raters r ON r.case_id = a.case_id AND r.rater NOT IN excluded_raters
        CROSS JOIN plan_strata s ON s.id = a.stratum CROSS JOIN {KEYED_CASES}
        WHERE c.id = a.case_id AND {_IN_PART} {_BY_KEY}, r.rater""",
        part.parameters,
    )
    return _table(study, columns, _fingerprinted(rows, 1), with_text, {"round": int, "fingerprint": str, "run": str})


def refusalbench(study: Study, with_text: bool, part: StudyPart = EVERY_ROW) -> ExportTable:
    """Final labels in the layout of RefusalBench's adjudicated.csv. The agreement columns describe the judges."""
    reviewed = events.reviewed_finals(study)
    harness = bool(study.value("SELECT EXISTS (SELECT 1 FROM configs WHERE harness != '')"))
    has_runs = any(catalog.runs(study))

    def rows() -> Iterator[Row]:
        for case in study.execute(
            f"""SELECT {_CASE_SQL}, c.id, c.filtered, c.empty, c.council, c.council_reason, c.council_agreement,
            c.council_reason_agreement, c.council_any_failed, c.modal_reason_raw, c.text_id,
            p.text_id AS prompt_text_id, g.run FROM {KEYED_CASES} WHERE {_IN_PART} {_BY_KEY}""",
            part.parameters,
        ):
            label = reviewed.get(case["id"]) or label_rules.final_label(
                case["filtered"], case["empty"], case["council"], case["council_reason"]
            )
            if not label.compliance:
                continue
            by_council, agreement = label.source == "council", case["council_agreement"]
            reason = label.reason
            if by_council and reason == "other":
                reason = case["modal_reason_raw"] or reason
            shares = [share and round(share, 4) for share in (agreement, case["council_reason_agreement"])]
            flagged = by_council and agreement is not None and agreement < 0.5
            row = [case["prompt_id"], case["model"], case["trial_idx"], label.compliance, reason, *shares]
            row += [str(bool(case["council_any_failed"])), str(flagged), case["subdomain"], case["tier"]]
            if harness:
                row.append(case["harness"])
            if with_text:
                row += [case["prompt_text_id"], case["text_id"]]
            if has_runs:
                row.append(case["run"])
            yield tuple(row)

    columns = {"prompt_id": str, "model": str, "trial_idx": int, "modal_compliance": str, "modal_reason": str}
    columns |= {"compliance_agreement": float, "reason_agreement": float}
    columns |= dict.fromkeys(("any_parse_failed", "flagged_for_spot_check", "subdomain", "tier"), str)
    columns |= {"harness": str} if harness else {}
    return _table(study, columns, rows(), with_text, {"run": str} if has_runs else None)
