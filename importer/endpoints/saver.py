"""Saving results on a thread of their own, so that no call waits for the disk or for an import."""

import queue
import threading
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from biosec_review.study.intake import Rows, intake
from biosec_review.study.intake.records import Kind
from biosec_review.study.records.journal.entries import Operation
from biosec_review.study.storage.database import Study
from biosec_review.study.storage.opening import open_study

Record = dict[str, Any]
Screen = Callable[[Study, Sequence[Record]], Sequence[Record]]
"""Picks the records to save, at a moment when nobody else can add to the study."""


def save(
    study: Study,
    kind: Kind,
    screen: Callable[[], Sequence[Record]],
    say: Callable[[str], None],
    run: Operation,
) -> None:
    """Put the records that `screen` gives into the study in one transaction, once any running import has ended.

    All that one `run` saves is one entry of the study's history.
    """

    def progress(what: str, done: int, total: int) -> None:
        if what.startswith("waiting"):
            say("Waiting for an import or another run to finish saving.")

    with intake(study, live=True, progress=progress, operation=run) as incoming:
        rows = Rows.of(kind, "this run", screen())
        run.sources = sorted(set(rows.column("judge_id" if kind == "verdicts" else "model")))
        incoming.add(rows)
        incoming.commit()


class Saver(threading.Thread):
    """Whatever has arrived since the last save goes into the next."""

    def __init__(self, path: Path, kind: Kind, screen: Screen, run: Operation) -> None:
        super().__init__(name="saver", daemon=True)
        self.error: Exception | None = None
        self._path, self._kind, self._screen, self._operation = path, kind, screen, run
        self._queue: queue.SimpleQueue[Record | None] = queue.SimpleQueue()
        self._received = self._saved = 0

    @property
    def unsaved(self) -> int:
        return self._received - self._saved

    def put(self, record: Record) -> None:
        self._received += 1
        self._queue.put(record)

    def finish(self) -> None:
        self._queue.put(None)

    def run(self) -> None:
        try:
            with open_study(self._path, write=True, verify=False) as study:
                self._serve(study)
        except Exception as error:
            self.error = error

    def _serve(self, study: Study) -> None:
        held: list[Record] = []
        last = False
        while not last:
            arrived = [self._queue.get()]
            while not self._queue.empty():
                arrived.append(self._queue.get())
            last = arrived[-1] is None
            held += filter(None, arrived)
            if held and self._save(study, held, last):
                self._saved += len(held)
                held = []

    def _save(self, study: Study, records: Sequence[Record], last: bool) -> bool:
        """Records that fail are tried again with the next ones, and at the end: they have been paid for."""
        try:
            save(study, self._kind, lambda: self._screen(study, records), lambda message: None, self._operation)
        except Exception as error:
            self.error = error
            if last:
                raise
            return False
        return True
