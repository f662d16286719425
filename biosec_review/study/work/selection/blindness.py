"""Which cases a list must hold back from a rater, and recording that they have seen the rest."""

import json

from biosec_review.study.records import events
from biosec_review.study.records.cases import Case, load_case
from biosec_review.study.records.identical_texts import same_text, with_same_text
from biosec_review.study.records.votes_seen import IN_OWN_PACKET, has_seen_votes, reveal_event
from biosec_review.study.storage.database import Study
from biosec_review.study.work.queues import AWAITS_AUDIT

_TO_LABEL = f"""SELECT case_id FROM plan_cases p WHERE case_id IN (SELECT case_id FROM plan_raters WHERE rater = :rater)
    OR NOT EXISTS (SELECT 1 FROM labels WHERE case_id IN {same_text("p.case_id")} AND compliance IS NOT NULL)"""
_DRAWN = f"c.id IN {with_same_text(_TO_LABEL)}"
"""Whether case `c` is in this rater's share of an audit, or could still come to them."""
WITHHELD = f"({_DRAWN} AND {AWAITS_AUDIT} OR {IN_OWN_PACKET})"
"""Whether case `c` must stay blind to this rater. A label given in a packet could not record that it was seen."""


def withholds_any(study: Study, rater: str) -> bool:
    """Whether selections may be incomplete for this rater. To say so of one selection would give labels away."""
    spoken_for = "c.id IN (SELECT case_id FROM plan_cases UNION ALL SELECT case_id FROM holds)"
    return bool(study.value(f"SELECT 1 FROM cases c WHERE {spoken_for} AND {WITHHELD} LIMIT 1", {"rater": rater}))


def not_withheld(study: Study, rater: str, case_ids: list[int]) -> list[int]:
    """These cases, in their order, without those that must stay blind to the rater."""
    return study.column(
        f"SELECT c.id FROM json_each(:ids) j CROSS JOIN cases c ON c.id = j.value WHERE NOT {WITHHELD} ORDER BY j.key",
        {"ids": json.dumps(case_ids), "rater": rater},
    )


def reveal(study: Study, rater: str, case_ids: list[int]) -> list[Case | None]:
    """Load cases, and record in one transaction that the rater is about to see their labels.

    None stands for a case that has come to be withheld since it was selected.
    """
    with study.writing():
        free = set(not_withheld(study, rater, case_ids))
        cases = [load_case(study, case_id) if case_id in free else None for case_id in case_ids]
        for case in filter(None, cases):
            if not has_seen_votes(study, rater, case.id):
                events.record(study, reveal_event(study, rater, case))
    return cases
