"""Work that may take a while runs on a thread with a connection of its own, so that the keyboard never waits."""

import asyncio
import threading
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from biosec_review.study.storage.database import Study
from biosec_review.study.storage.opening import open_study

Result = TypeVar("Result")


async def in_background(path: Path, job: Callable[[Study], Result]) -> Result:
    """Cancelling the caller interrupts the job's query, or its wait for a lock.

    Raises `Displaced` if `path` is no longer the app's study.
    """
    cancelled = threading.Event()
    opened: list[Study] = []

    def run() -> Result:
        with open_study(path, verify=False) as study:
            opened.append(study)
            if cancelled.is_set():
                raise asyncio.CancelledError
            study.stop_queries_when(cancelled.is_set)
            return job(study)

    try:
        return await asyncio.to_thread(run)
    finally:
        cancelled.set()
        for study in opened:
            study.patience = 0
