"""Recording that a person has seen a case's votes or labels."""

from typing import Any

from biosec_review.study import events
from biosec_review.study.cases import Case
from biosec_review.study.database import Study
from biosec_review.study.rules import Label
from biosec_review.study.twins import same_text, with_twins

IN_OWN_PACKET = f"c.id IN {with_twins('SELECT case_id FROM holds WHERE seat = :rater AND expires IS NULL')}"
PRACTISED = f"c.id IN {with_twins('SELECT case_id FROM practice WHERE rater = :rater AND case_id IS NOT NULL')}"
"""Whether the rater has been shown the ruling on case `c` in practice."""


def has_looked(study: Study, rater: str, case_id: int) -> bool:
    texts = same_text(":case")
    seen = f"""SELECT 1 FROM events WHERE case_id IN {texts} AND +rater = :rater AND (action = 'reveal' OR votes_shown)
        UNION ALL SELECT 1 FROM practice WHERE rater = :rater AND case_id IN {texts}"""
    return bool(study.value(seen, {"case": case_id, "rater": rater}))


def look(study: Study, rater: str, case: Case) -> dict[str, Any]:
    """An event states its seat's whole label, so this one repeats the last. A stale label stays stale."""
    own = [event for event in events.history(study, case.id) if event["seat"] == rater]
    label, facts = Label(), {"text_hash": case.response.hash, "prompt_hash": case.prompt.hash}
    if own:
        label, facts = events.to_label(own[-1]), {name: own[-1][name] for name in facts}
    if study.value(f"SELECT 1 FROM cases c WHERE c.id = :case AND {IN_OWN_PACKET}", {"case": case.id, "rater": rater}):
        facts["clock"] = own[-1]["clock"] if own else 0  # the label that the packet brings back must come after it
    return events.new_event(case.id, rater, False, "reveal", label) | facts
