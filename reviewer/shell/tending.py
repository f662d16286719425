"""Keeps the study's file whole and up to date while the app has it open."""

import asyncio
import time
from collections.abc import Callable

from biosec_review.errors import StudyError
from biosec_review.study.storage.database import SQLiteError, Study
from biosec_review.study.storage.open_files import Displaced
from biosec_review.study.work import holds

from .background import in_background

HEARTBEAT = holds.LEASE / 6
TICK = 0.25
IDLE = 1.0
"""Seconds without a key after which the log is moved into the main file."""


async def keep_tending(study: Study, last_key: Callable[[], float], warn: Callable[[Displaced], object]) -> None:
    """A loop for a worker. It warns once if the study's files are taken away, and leaves other errors to a save."""
    emptied, warned = time.monotonic(), False
    while True:
        await asyncio.sleep(TICK)
        try:
            await asyncio.to_thread(study.tend)
            moment = time.monotonic()
            due = moment - max(last_key(), emptied) > IDLE or moment - emptied > HEARTBEAT
            if due and study.guard and study.guard.files.behind:
                emptied = moment
                await in_background(study.path, Study.checkpoint)
        except (StudyError, SQLiteError) as error:
            if isinstance(error, Displaced) and not warned:
                warned = True
                warn(error)
            await asyncio.sleep(IDLE)
