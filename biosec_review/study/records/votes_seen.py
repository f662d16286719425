"""Recording that a person has seen a case's votes or labels."""

from typing import Any

from biosec_review.study.records import events, label_history
from biosec_review.study.records.cases import Case
from biosec_review.study.records.identical_texts import same_text, with_same_text
from biosec_review.study.records.label_rules import Label
from biosec_review.study.storage.database import Study

IN_OWN_PACKET = f"c.id IN {with_same_text('SELECT case_id FROM holds WHERE seat = :rater AND expires IS NULL')}"
PRACTISED = f"c.id IN {with_same_text('SELECT case_id FROM practice WHERE rater = :rater AND case_id IS NOT NULL')}"
"""Whether the rater has been shown the ruling on case `c` in practice."""
SIGHTED = """({0}.votes_shown OR CASE WHEN {0}.codebook_version THEN coalesce({0}.codebook_version
    >= json_extract(:examples, printf('$."%010x"', {0}.case_id & 0xFFFFFFFFFF)), false) ELSE false END)"""
"""Whether a label was given with the votes in sight, or after its case had become a worked example."""
LAST_BLIND = f"""CASE WHEN NOT {SIGHTED.format("l")} THEN l.seq ELSE (
    SELECT b.seq FROM events b WHERE b.case_id = l.case_id AND b.seat = l.seat AND NOT {SIGHTED.format("b")}
    AND coalesce(b.text_hash, l.text_hash) IS l.text_hash
    AND coalesce(b.prompt_hash, l.prompt_hash) IS l.prompt_hash
    ORDER BY b.clock DESC, b.uuid DESC LIMIT 1) END"""
"""The `seq` of the event that has label `l` as it last stood before that."""


def has_seen_votes(study: Study, rater: str, case_id: int) -> bool:
    texts = same_text(":case")
    seen = f"""SELECT 1 FROM events WHERE case_id IN {texts} AND +rater = :rater AND (action = 'reveal' OR votes_shown)
        UNION ALL SELECT 1 FROM practice WHERE rater = :rater AND case_id IN {texts}"""
    return bool(study.value(seen, {"case": case_id, "rater": rater}))


def reveal_event(study: Study, rater: str, case: Case) -> dict[str, Any]:
    """An event states its seat's whole label, so this one repeats the last. A stale label stays stale."""
    own = label_history.of_seat(study, case.id, rater)
    label, facts = Label(), {"text_hash": case.response.hash, "prompt_hash": case.prompt.hash}
    if own:
        label, facts = events.to_label(own[-1]), label_history.text_of(own[-1])
    if study.value(f"SELECT 1 FROM cases c WHERE c.id = :case AND {IN_OWN_PACKET}", {"case": case.id, "rater": rater}):
        facts["clock"] = own[-1]["clock"] if own else 0  # the label that the packet brings back must come after it
    return events.new_event(case.id, rater, False, "reveal", label) | facts
