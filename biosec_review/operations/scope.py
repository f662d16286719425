"""Getting a queue ready for a rater, in the app or in a packet."""

import logging
from collections.abc import Mapping
from difflib import get_close_matches

from biosec_review.errors import AdvisedError, ReviewError
from biosec_review.study.records import catalog, raters
from biosec_review.study.storage.database import Study
from biosec_review.study.work import doubts
from biosec_review.study.work.queues import Scope, has_plan
from biosec_review.text import one_line


def checked_scope(study: Study, rater: str, queue: str, filters: Mapping[str, str | None]) -> Scope:
    """Refuse a filter that matches nothing, which would otherwise look like a finished queue."""
    scope = Scope(queue, **filters)
    if queue == "plan":
        raters.stand_in(study, [rater])
    if queue == "plan" and not has_plan(study, rater):
        raise AdvisedError(
            f"{one_line(rater)} has no share in an audit.",
            in_shell="`status` lists who has; `plan` draws one.",
            in_app="The audit's screen lists who has, and draws more cases.",
        )
    if queue == "plan" and scope.filters:
        raise ReviewError("an audit is labelled blind and in its random order, so it takes no filters.")
    known = catalog.filter_values(study) if scope.filters else {}
    for name, value in scope.filters.items():
        if value not in known[name]:
            choices = get_close_matches(value, known[name], n=20, cutoff=0)
            listing = ", ".join(one_line(choice, 80) for choice in choices) or "none"
            raise ReviewError(f"the study has no {name} '{one_line(value)}' to review. It has: {listing}.")
    if queue == "doubts":
        study.refuse_packet()
        if doubts.needs_ranking(study):
            from biosec_review.analysis.audit import rank_doubts

            logging.getLogger(__name__).warning("Ranking the doubts.")
            rank_doubts(study)
    return scope
