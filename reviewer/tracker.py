"""Keeps the progress figures, the rater's holds and the study's file fresh, away from the keyboard's thread."""

import asyncio
import sqlite3
import time
from collections.abc import Callable
from contextlib import suppress

from biosec_review.errors import StudyError
from biosec_review.reviewer.background import in_background
from biosec_review.study import holds
from biosec_review.study.database import Study
from biosec_review.study.desk import LONGEST_LOOK, Desk
from biosec_review.study.queues import Queue
from biosec_review.study.status import Progress, progress

HEARTBEAT = holds.LEASE / 6
TICK = 0.25
IDLE = 1.0
"""Seconds without a key after which the log is moved into the main file."""


class Tracker:
    def __init__(self, desk: Desk, on_change: Callable[[], None]) -> None:
        self._desk, self._on_change = desk, on_change
        self._latest: Progress | None = None
        self._counted: tuple[Queue, int] | None = None
        self._wake = asyncio.Event()
        self._renewed = self.last_key = time.monotonic()

    @property
    def progress(self) -> Progress | None:
        """The latest figures for this queue. They may be a moment behind."""
        return self._latest if self._counted and self._counted[0] is self._desk.queue else None

    @property
    def fresh(self) -> Progress | None:
        return self._latest if self._counted == self._state() else None

    def _state(self) -> tuple[Queue, int]:
        return self._desk.queue, self._desk.steps

    def notice(self) -> None:
        if self._counted != self._state():
            self._wake.set()

    async def run(self) -> None:
        await asyncio.gather(self._keep_counting(), self._keep_tending())

    async def _keep_tending(self) -> None:
        study, emptied = self._desk.study, time.monotonic()
        while True:
            await asyncio.sleep(TICK)
            try:
                await asyncio.to_thread(study.tend)
                moment = time.monotonic()
                due = moment - max(self.last_key, emptied) > IDLE or moment - emptied > HEARTBEAT
                if due and study.guard and study.guard.place.behind:
                    emptied = moment
                    await in_background(study.path, Study.checkpoint)
            except (StudyError, sqlite3.Error):  # the next save tells the rater, and so does quitting
                await asyncio.sleep(IDLE)

    async def _keep_counting(self) -> None:
        while True:
            self._wake.clear()
            state, started = self._state(), time.monotonic()
            with suppress(StudyError):  # the next save tells the rater
                self._latest = await in_background(self._desk.study.path, self._count)
                self._counted = state
                self._on_change()
            rest = 3 * (time.monotonic() - started)
            with suppress(TimeoutError):
                await asyncio.wait_for(self._wake.wait(), HEARTBEAT)
            await asyncio.sleep(min(rest, 2) + 0.1 if self._desk.case else 0)  # the new case is painted first

    def _count(self, study: Study) -> Progress:
        queue, moment = self._desk.queue, time.monotonic()
        if moment - self._renewed > HEARTBEAT:
            self._renewed = moment
            if moment - self.last_key < LONGEST_LOOK:  # someone who has walked away lets their case go
                holds.renew(study, queue.owner)
        return progress(Queue(study, queue.scope, queue.rater, queue.owner))
