"""The columns of a case that follow from its other data: how the call ended, and what the council says.

They are worked out here whenever a case is written, and everything else reads them as stored.
"""

import json
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from biosec_review.study.records import label_rules
from biosec_review.study.records.endings.rule import NO_ANSWER, Ending, ending_of
from biosec_review.study.records.endings.text_ends import ANSWERS
from biosec_review.study.records.staleness import STALE_RESULT, STALE_VERDICT


class Facts(NamedTuple):
    votes: str | None
    """As `label_rules.read_votes` takes them, with `stale` in the place of each stale one."""
    text_end: str | None
    finish_reason: str | None
    refusal_source: str | None
    error: str | None
    stale_result: bool
    is_refusal: bool | None
    modal_compliance: str | None
    modal_reason: str | None
    compliance_agreement: float | None
    reason_agreement: float | None
    any_parse_failed: bool | None
    modal_class: str | None
    stop_reasons: str
    """The study's setting of that name."""


FACTS = f"""(
    SELECT group_concat(CASE WHEN {STALE_VERDICT} THEN 'stale'
        ELSE v.judge || ':' || coalesce(v.compliance, '') || ':' || coalesce(v.reason, '')
            || coalesce(':' || v.class, '') END)
    FROM verdict_rows v WHERE v.id = c.id AND v.born <= :batch AND (v.died IS NULL OR v.died > :batch)),
    c.shape, c.finish_reason, c.refusal_source, c.error, {STALE_RESULT}, c.is_refusal,
    c.modal_compliance, c.modal_reason, c.compliance_agreement, c.reason_agreement, c.any_parse_failed, c.modal_class,
    (SELECT stop_reasons FROM study)"""
"""SQL for the `Facts` of case `c` with prompt `p`, as of `:batch`."""


class Derived(NamedTuple):
    ending: str | None
    reviewable: int
    filtered: int
    empty: int
    """The call came to an end with no answer."""
    differ: int
    council: str | None
    council_reason: str | None
    council_class: str | None
    council_tie: int
    council_other_way: str | None
    council_agreement: float | None
    council_reason_agreement: float | None
    council_any_failed: int
    refused: bool | None
    n_verdicts: int
    n_stale: int
    votes: str
    """Every judge's verdict that counts, so that statistics never scan the verdicts themselves."""


def derive(facts: Facts, judges: Mapping[int, label_rules.Judge]) -> Derived:
    spelled = facts.votes.split(",") if facts.votes else []
    current = ",".join(vote for vote in spelled if vote != "stale")
    votes = label_rules.read_votes(current)
    imported = None
    if not facts.stale_result:
        imported = label_rules.ImportedResult(*(getattr(facts, name) for name in label_rules.ImportedResult._fields))
    ending = ending_of(
        facts.text_end, facts.finish_reason, facts.refusal_source, facts.error, meanings=json.loads(facts.stop_reasons)
    )
    counts = ending not in NO_ANSWER
    council = label_rules.council_of(label_rules.seated(votes, judges), imported) if counts else label_rules.Council()
    blocked, has_answer = ending is Ending.BLOCKED, facts.text_end in ANSWERS
    return Derived(
        ending=ending and ending.value,
        reviewable=int(counts and has_answer and not blocked),
        filtered=int(blocked),
        empty=int(not has_answer and ending in (Ending.EMPTY, Ending.CUT_OFF)),
        differ=int(council.differ and not blocked),
        council=council.compliance,
        council_reason=council.reason,
        council_class=council.choice,
        council_tie=int(council.tie),
        council_other_way=council.other_way,
        council_agreement=council.agreement,
        council_reason_agreement=council.reason_agreement,
        council_any_failed=int(council.any_failed),
        refused=facts.is_refusal if counts and not facts.stale_result else None,
        n_verdicts=len(votes),
        n_stale=spelled.count("stale") + facts.stale_result,
        votes=current if counts else "",
    )


def deriver(judges: Mapping[int, label_rules.Judge]) -> Callable[[tuple[Any, ...]], Derived]:
    """`derive` for rows of `FACTS`. Few cases differ in them, so each answer is remembered."""
    return lru_cache(maxsize=100_000)(lambda row: derive(Facts(*row), judges))
