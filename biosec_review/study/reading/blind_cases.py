"""The cases that a person is still to label blind, and of which a screen must therefore say nothing unasked."""

import json
from collections.abc import Set

from biosec_review.study.records import raters
from biosec_review.study.records.identical_texts import with_same_text
from biosec_review.study.records.votes_seen import has_seen_votes
from biosec_review.study.storage.database import Study
from biosec_review.study.work.desk import saved_scope
from biosec_review.study.work.queues import Queue, Scope
from biosec_review.study.work.selection import not_withheld

_FEW = 30_000
"""Up to this many cases are looked up one by one. For more, it is quicker to read the whole queue."""
_SPOKEN_FOR = with_same_text("SELECT case_id FROM plan_cases UNION ALL SELECT case_id FROM holds")
_TOUCHED = with_same_text(
    "SELECT case_id FROM event_rows UNION ALL SELECT case_id FROM holds UNION ALL SELECT case_id FROM practice"
)


def held_back(study: Study, rater: str) -> frozenset[int]:
    """Every case that awaits the rater's label in an audit or a packet."""
    with study.reading():
        spoken_for = study.column(f"SELECT * FROM {_SPOKEN_FOR}")
        return frozenset(spoken_for).difference(not_withheld(study, rater, spoken_for))


def waiting(study: Study, rater: str, among: Set[int]) -> frozenset[int]:
    """Those that could still be handed to the rater blind: in their own queue, or in the one that `review` opens."""
    if not among or rater in raters.excluded(study):
        return frozenset()
    with study.reading():
        scopes = {Scope(), saved_scope(study, rater) or Scope()} - {Scope("plan")}
        queues = [Queue(study, scope, rater) for scope in scopes]
        return frozenset().union(*(_open_and_unseen(queue, among) for queue in queues if not queue.tells_model))


def _open_and_unseen(queue: Queue, among: Set[int]) -> set[int]:
    """A case that nobody has labelled, held or looked at is open, which spares most of them the full question."""
    study = queue.study
    few = list(among) if len(among) <= _FEW else None
    worth_asking = "c.reviewable" + f" AND c.id IN {with_same_text('SELECT value FROM json_each(:few)')}" * bool(few)
    sources = (f"SELECT c.id FROM {each.tables} WHERE {each.where} AND {worth_asking}" for each in queue.sources())
    members = f"WITH members AS MATERIALIZED ({' UNION ALL '.join(sources)})"
    with_twins = f"{members} SELECT * FROM {with_same_text('SELECT id FROM members')}"
    every = study.column(with_twins, queue.parameters(few=json.dumps(few)))
    found = {case_id for case_id in every if case_id in among}
    touched = found.intersection(study.column(f"SELECT * FROM {_TOUCHED}"))
    in_hand = f"EXISTS (SELECT 1 {queue.holds} AND h.seat = :seat) AND NOT {queue.own('l.compliance IS NOT NULL')}"
    wanted = study.column(
        f"SELECT c.id FROM json_each(:ids) j CROSS JOIN cases c ON c.id = j.value WHERE {queue.wanted} OR {in_hand}",
        queue.parameters(ids=json.dumps(list(touched))),
    )
    return found - touched | {case_id for case_id in wanted if not has_seen_votes(study, queue.rater, case_id)}
