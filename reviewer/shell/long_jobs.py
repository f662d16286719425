"""Work that goes on whichever screen shows: an import, a judging run, a report."""

import asyncio
import logging
import sys
from collections.abc import Callable, Sequence
from logging.handlers import BufferingHandler
from typing import TYPE_CHECKING

from textual.worker import Worker

from biosec_review.errors import ReviewError

from .type_ahead import InOrderApp, Step
from .worker_process import Headway, in_process

if TYPE_CHECKING:
    from biosec_review.output.model import Block


class Job:
    def __init__(self, title: str, work: "Callable[[], Sequence[Block]]") -> None:
        """The title names the work as a sentence's subject: "The import"."""
        self.title, self._work = title, work
        self.headway = Headway()
        self.outcome: Sequence[Block] = ()
        self.running, self.succeeded = True, False
        self._worker: Worker[None] | None = None

    @property
    def state(self) -> str:
        what, done, total = self.headway
        if not self.running:
            return "done" if self.succeeded else "not done"
        return (what or "running") + (f", {done / total:.0%}" if total else "")

    def start(self, app: InOrderApp, ended: Step) -> None:
        self._worker = app.run_worker(self._run(lambda: app.before_next_key(ended)))

    def cancel(self) -> None:
        if self._worker and not self._worker.is_cancelled:
            self._worker.cancel()

    async def _run(self, ended: Callable[[], None]) -> None:
        try:
            self.outcome = await in_process(
                _with_notices, self._work, heard=lambda headway: setattr(self, "headway", headway)
            )
            self.succeeded = True
        except ReviewError as error:
            self.outcome = f"{self.title} failed: {error}".splitlines()
        except asyncio.CancelledError:
            self.outcome = [f"{self.title} was stopped.", "What it had saved is kept, and nothing is half written."]
            raise
        finally:
            self.running = False
            ended()


def _with_notices(work: "Callable[[], Sequence[Block]]") -> "list[Block]":
    """The warnings that a command would print on its way follow the job's outcome."""
    logger, notices = logging.getLogger("biosec_review"), BufferingHandler(sys.maxsize)
    notices.setLevel(logging.WARNING)
    logger.addHandler(notices)
    try:
        return [*work(), *dict.fromkeys(record.getMessage() for record in notices.buffer)]
    finally:
        logger.removeHandler(notices)
