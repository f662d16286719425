"""People's labels in the order of their work, with the time that each took."""

import json
from typing import NamedTuple

from biosec_review.study.label_order import in_order_given
from biosec_review.study.records.votes_seen import LAST_BLIND
from biosec_review.study.storage.database import Study
from biosec_review.study.work import codebooks


class Said(NamedTuple):
    """A current label or ruling."""

    case: object
    """Equal for cases that count as one."""
    rater: str
    adjudicated: bool
    compliance: str
    blind: bool
    """`compliance` is then the class as it was last given blind."""
    seconds: float | None = None
    length: int = 0
    queue: str | None = None
    council: str | None = None
    text: object = None
    """Equal for cases with the same prompt and response."""


def read_given_labels(study: Study) -> list[Said]:
    """In the order of the work. Time counts only where the label was given here, and not imported."""
    rows = study.tuples(
        f"""SELECT coalesce((SELECT first FROM twins WHERE case_id = c.id), c.id),
            l.rater, l.adjudicated, l.compliance,
            CASE WHEN NOT l.adjudicated THEN (SELECT compliance FROM event_rows WHERE seq = {LAST_BLIND}) END,
            (SELECT CASE WHEN max(action = 'label') THEN sum(seconds) END FROM events t
                WHERE t.case_id = l.case_id AND t.seat = l.seat AND +t.rater = l.rater),
            coalesce(c.text_length, 0), l.queue, CASE WHEN NOT c.council_tie THEN c.council END,
            c.prompt || ' ' || nullif(hex(c.text_hash), '')
        FROM last_events l CROSS JOIN cases c ON c.id = l.case_id
        WHERE NOT l.stale AND NOT l.no_answer AND l.compliance IS NOT NULL ORDER BY {in_order_given("l")}""",
        {"examples": json.dumps(codebooks.example_cases(study))},
    )
    return [
        Said(case, rater, bool(ruled), blind or present, blind is not None, *rest)
        for case, rater, ruled, present, blind, *rest in rows
    ]
