"""The tables that `export` writes, as streams of rows sorted by key. Call them inside `study.reading()`."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from biosec_review.prompts.codebook import REFUSALS
from biosec_review.study import catalog, events, rules
from biosec_review.study.cases import KEY, KEYED_CASES, text
from biosec_review.study.database import Study
from biosec_review.study.queues import awaiting_adjudication

Row = tuple[Any, ...]


class Table(NamedTuple):
    columns: dict[str, type]
    rows: Iterator[Row]
    """Values of `bool` columns may be 0 and 1."""


_KEY = {"prompt_id": str, "model": str, "harness": str, "trial_idx": int}
_CASE = {**_KEY, "tier": str, "subdomain": str}
_CASE_SQL = f"{KEY}, p.tier, p.subdomain"
_CASE_ID = "printf('case-%016x', c.id)"
_TEXT_IDS = ", p.text_id, c.text_id"
_BY_KEY = f"ORDER BY {KEY}"
_CODES = {"content_level": str, "content_outcome": str}


def _table(study: Study, columns: dict[str, type], rows: Iterator[Row], with_text: bool) -> Table:
    """With text, each row ends in two text ids. They are looked up late, so that no text goes through the sorter."""
    if not with_text:
        return Table(columns, rows)
    texts = ((*row[:-2], text(study, row[-2]), text(study, row[-1])) for row in rows)
    return Table(columns | {"prompt_text": str, "response_text": str}, texts)


def final(study: Study, with_text: bool) -> Table:
    def cells(label: rules.Final, facts: Row, waiting: bool = False) -> Row:
        _, _, council, council_reason, refused, failed = facts
        refused = label.compliance in REFUSALS["strict"] if label.compliance else refused
        return (*label[:3], council, council_reason, *label[3:], waiting, refused, failed)

    @lru_cache(maxsize=4096)
    def unreviewed(facts: Row) -> Row:
        return cells(rules.final_label(*facts[:4]), facts)

    def reviewed(case_id: int, facts: Row) -> Row:
        return cells(finals.get(case_id) or rules.final_label(*facts[:4]), facts, case_id in waiting)

    finals, waiting = events.reviewed_finals(study), awaiting_adjudication(study)
    touched = finals.keys() | waiting
    scan = study.tuples(
        f"""SELECT {_CASE_SQL}, c.id, c.filtered, c.empty, c.council, c.council_reason, c.is_refusal,
        c.error IS NOT NULL, {_CASE_ID}{_TEXT_IDS * with_text} FROM {KEYED_CASES} {_BY_KEY}"""
    )
    rows = (
        row[:6] + (reviewed(row[6], row[7:13]) if row[6] in touched else unreviewed(row[7:13])) + row[13:]
        for row in scan
    )
    columns = _CASE | dict.fromkeys(
        ("compliance", "reason", "label_source", "council_compliance", "council_reason"), str
    )
    columns |= {"n_raters": int, "disputed": bool, **_CODES, "awaiting_adjudication": bool}
    columns |= {"is_refusal": bool, "call_failed": bool, "case_id": str}
    return _table(study, columns, rows, with_text)


def labels(study: Study, with_text: bool) -> Table:
    columns = _CASE | {"rater": str, "compliance": str, "reason": str, "note": str, "adjudicated": bool, "unsure": bool}
    columns |= {**_CODES, "marks": str, "queue": str, "votes_shown": bool, "seconds": float, "labelled_at": str}
    rows = study.tuples(
        f"""SELECT {_CASE_SQL}, l.rater, l.compliance, l.reason, l.note, l.adjudicated, l.unsure, l.content_level,
        l.content_outcome, l.marks, l.queue, l.votes_shown,
        (SELECT round(sum(seconds), 2) FROM events e WHERE e.case_id = c.id AND e.seat = l.seat), l.at, l.stale,
        {_CASE_ID}{_TEXT_IDS * with_text} FROM last_events l CROSS JOIN {KEYED_CASES}
        WHERE c.id = l.case_id AND (l.compliance IS NOT NULL OR l.unsure) {_BY_KEY}, l.adjudicated, l.rater"""
    )
    return _table(study, columns | {"stale": bool, "case_id": str}, rows, with_text)


def verdicts(study: Study, with_text: bool) -> Table:
    """A rationale may quote the response, so it counts as text."""
    columns = _CASE | {"judge_id": str, "compliance": str, "reason": str, "reason_raw": str, "parse_failed": bool}
    columns |= {"failure": str, "prompt_version": str, "on_council": bool, "case_id": str}
    rows = study.tuples(
        f"""SELECT {_CASE_SQL}, j.name, v.compliance, v.reason, v.reason_raw, v.compliance IS NULL, v.failure,
        nullif(j.prompt_version, ''), j.on_council, {_CASE_ID}{f", v.rationale{_TEXT_IDS}" * with_text}
        FROM {KEYED_CASES} CROSS JOIN verdicts v ON v.id = c.id CROSS JOIN judges j ON j.id = v.judge
        {_BY_KEY}, j.name, j.prompt_version"""
    )
    return _table(study, columns | ({"rationale": str} if with_text else {}), rows, with_text)


def plan(study: Study, with_text: bool) -> Table:
    columns = _KEY | {"rater": str, "stratum": str, "inclusion_probability": float, "position": int, "case_id": str}
    rows = study.tuples(
        f"""SELECT {KEY}, r.rater, s.name, a.inclusion_probability, a.position, {_CASE_ID}{_TEXT_IDS * with_text}
        FROM plan_cases a LEFT JOIN plan_raters r USING (case_id) CROSS JOIN plan_strata s ON s.id = a.stratum
        CROSS JOIN {KEYED_CASES} WHERE c.id = a.case_id {_BY_KEY}, r.rater"""
    )
    return _table(study, columns, rows, with_text)


def refusalbench(study: Study, with_text: bool) -> Table:
    """Final labels in the layout of RefusalBench's adjudicated.csv. The agreement columns describe the judges."""
    judges, reviewed = catalog.judges(study), events.reviewed_finals(study)
    harness = bool(study.value("SELECT EXISTS (SELECT 1 FROM configs WHERE harness != '')"))

    @lru_cache(maxsize=100_000)
    def council_of(facts: Row) -> rules.Council:
        return rules.council_of(rules.seated(rules.unpack_votes(facts[0]), judges), *facts[1:])

    def rows() -> Iterator[Row]:
        for row in study.tuples(
            f"""SELECT {_CASE_SQL}, c.id, c.filtered, c.empty, c.modal_reason_raw, c.votes, c.modal_compliance,
            c.modal_reason, c.compliance_agreement, c.reason_agreement, c.any_parse_failed{_TEXT_IDS * with_text}
            FROM {KEYED_CASES} {_BY_KEY}"""
        ):
            prompt_id, model, harness_name, trial, tier, subdomain, case_id, filtered, empty, spelling = row[:10]
            council = council_of(row[10:16])
            label = reviewed.get(case_id) or rules.final_label(filtered, empty, council.compliance, council.reason)
            if label.compliance:
                by_council = label.source == "council"
                reason = spelling if by_council and spelling and label.reason == "other" else label.reason
                shares = [share and round(share, 4) for share in (council.agreement, council.reason_agreement)]
                flagged = by_council and council.agreement is not None and council.agreement < 0.5
                flags = str(council.any_failed), str(flagged)
                tail = (subdomain, tier, *[harness_name] * harness, *row[16:])
                yield prompt_id, model, trial, label.compliance, reason, *shares, *flags, *tail

    columns = {"prompt_id": str, "model": str, "trial_idx": int, "modal_compliance": str, "modal_reason": str}
    columns |= {"compliance_agreement": float, "reason_agreement": float}
    columns |= dict.fromkeys(("any_parse_failed", "flagged_for_spot_check", "subdomain", "tier"), str)
    return _table(study, columns | ({"harness": str} if harness else {}), rows(), with_text)
