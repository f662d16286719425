"""Keeps the rater in cases: draws an audit's next round, and ranks the doubts afresh, while they work."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from biosec_review.errors import ReviewError, StudyError
from biosec_review.study.records import totals
from biosec_review.study.storage.database import Study
from biosec_review.study.work import doubts, rounds
from biosec_review.study.work.desk import Desk
from biosec_review.text import one_line

from .. import jobs
from ..shell.background import in_background
from ..shell.worker_process import in_process

FEW_LEFT = 2
"""With no more open cases than this, a rater has the next round drawn, however far the others are."""
RESPONSES_PER_CASE = 40_000
"""A draw reads every response, and gets through this many in about the time that a quick rater takes for a case."""
LABELS_PER_RANKING = 10
TICK, IDLE_CHECK, AFTER_FAILURE = 0.25, 2.0, 30.0


class _Supply(NamedTuple):
    state: object
    """Changes whenever anyone draws a round or ranks the doubts."""
    job: Callable[[], None] | None = None
    """What should be run now, if anything."""


def head_start(coming: rounds.Upcoming, responses: int) -> int:
    """The open cases that keep a rater busy during a draw. A round needs labels to learn from, hence the quarter."""
    share = coming.cases // (coming.rounds * len(coming.raters))
    return max(FEW_LEFT, min(responses // RESPONSES_PER_CASE, share // 4))


class Supplier:
    """`keep_supplying` is a loop for a worker."""

    def __init__(self, desk: Desk, cases_came: Callable[[], None], warn: Callable[[str], None]) -> None:
        self._desk, self._cases_came, self._warn = desk, cases_came, warn
        self._state: object = None

    async def keep_supplying(self) -> None:
        desk, steps, queue, checked = self._desk, None, None, 0.0
        while True:
            await asyncio.sleep(TICK)
            waiting = desk.case is None and time.monotonic() - checked > IDLE_CHECK
            if desk.queue.scope.queue in ("plan", "doubts") and (waiting or steps != desk.steps):
                arrived = queue is not desk.queue
                steps, queue, checked = desk.steps, desk.queue, time.monotonic()
                with suppress(StudyError):  # the next save reports it
                    await self._supply(1 if arrived or desk.case is None else LABELS_PER_RANKING)

    async def _supply(self, labels: int) -> None:
        tried = False
        while True:
            supply = await in_background(self._desk.study.path, partial(self._needed, labels=labels))
            if supply.state != self._state:
                self._state = supply.state
                self._cases_came()
            elif tried:  # no round is drawn while the audit's target is reached
                return
            if not supply.job:
                return
            try:
                await in_process(supply.job)
                tried = True
            except ReviewError as error:
                self._warn(f"No new cases could be fetched: {one_line(str(error), 200)}")
                await asyncio.sleep(AFTER_FAILURE)
            labels = LABELS_PER_RANKING

    def _needed(self, study: Study, labels: int) -> _Supply:
        queue = self._desk.queue.on(study)
        with study.reading():
            if queue.scope.queue == "doubts":
                due = doubts.needs_ranking(study, labels)
                return _Supply(doubts.ranked_at(study), partial(jobs.ranking_of_doubts, study.path) if due else None)
            coming = rounds.upcoming(study)
            if queue.scope.queue != "plan" or coming is None or queue.rater not in coming.raters:
                return _Supply(coming)
            few = head_start(coming, totals.stored(study)["responses"])
            left = len(queue.page(queue.open, limit=few + 1))
            return _Supply(
                coming, partial(jobs.next_round, study.path, coming.after, not left) if left <= few else None
            )
