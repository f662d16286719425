"""Keeps the progress figures and the rater's holds fresh, away from the keyboard's thread."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress

from biosec_review.errors import StudyError
from biosec_review.study.storage.database import Study
from biosec_review.study.work import holds
from biosec_review.study.work.desk import LONGEST_ON_A_CASE, Desk
from biosec_review.study.work.progress import QueueProgress, progress

from ..shell.background import in_background
from ..shell.tending import HEARTBEAT


class Tracker:
    """Each `keep_` method is a loop for a worker. Most errors are left for the next save to report."""

    def __init__(self, desk: Desk) -> None:
        self._desk = desk
        self._wake = asyncio.Event()
        self.last_key = time.monotonic()

    def recount(self) -> None:
        self._wake.set()

    async def keep_counting(self, report: Callable[[QueueProgress, bool], None]) -> None:
        """Reports the present queue's figures, and whether they take in the desk's latest step."""
        desk = self._desk
        while True:
            self._wake.clear()
            queue, steps, started = desk.queue, desk.steps, time.monotonic()
            with suppress(StudyError):
                counted = await in_background(desk.study.path, self._count)
                if queue is desk.queue:
                    report(counted, steps == desk.steps)
            rest = 3 * (time.monotonic() - started)
            with suppress(TimeoutError):
                await asyncio.wait_for(self._wake.wait(), HEARTBEAT)
            await asyncio.sleep(min(rest, 2) + 0.1 if desk.case else 0)  # the new case is painted first

    def _count(self, study: Study) -> QueueProgress:
        return progress(self._desk.queue.on(study))

    async def keep_holding(self) -> None:
        while True:
            await asyncio.sleep(HEARTBEAT)
            if time.monotonic() - self.last_key < LONGEST_ON_A_CASE:  # someone who has walked away lets their case go
                with suppress(StudyError):
                    await in_background(self._desk.study.path, lambda study: holds.renew(study, self._desk.owner))
