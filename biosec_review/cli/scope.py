"""The options that choose a queue's cases."""

from collections.abc import Callable, Mapping
from difflib import get_close_matches
from typing import Any, TypeVar

import click

from biosec_review.cli.common import say
from biosec_review.errors import ReviewError
from biosec_review.study.records import catalog, raters
from biosec_review.study.storage.database import Study
from biosec_review.study.work import doubts
from biosec_review.study.work.queues import FILTERS, Scope, has_plan
from biosec_review.text import one_line

Command = TypeVar("Command", bound=Callable[..., Any])

_HELP = {"ending": "Only cases that ended so: answered, cut_off or seems_cut_off."}


def filter_options(command: Command) -> Command:
    for name in reversed(FILTERS):
        command = click.option(f"--{name}", help=_HELP.get(name, f"Only cases of this {name}."))(command)
    return command


def checked_scope(study: Study, rater: str, queue: str, filters: Mapping[str, str | None]) -> Scope:
    """Refuse a filter that matches nothing, which would otherwise look like a finished queue."""
    scope = Scope(queue, **filters)
    if queue == "plan":
        raters.stand_in(study, [rater])
    if queue == "plan" and not has_plan(study, rater):
        raise ReviewError(f"{one_line(rater)} has no share in an audit. `status` lists who has; `plan` draws one.")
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

            say("Ranking the doubts.")
            rank_doubts(study)
    return scope
