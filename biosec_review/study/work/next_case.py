"""The next case for a rater, found in a time that does not grow with the study."""

from biosec_review.study.records import raters
from biosec_review.study.work import doubts, holds
from biosec_review.study.work.queues import Queue

BATCH = 200


class NextCaseFinder:
    """Walks a queue once, a batch at a time, and remembers the cases that may be open.

    A case that it has passed can open again in three ways: it gets a new event, a hold on it ends, or the study's
    data or settings change. Only the last takes a new walk, and that waits until no other case is left. A new
    ranking of the doubts changes their order, and takes one at once.
    """

    def __init__(self, queue: Queue) -> None:
        self._queue, self._study = queue, queue.study
        self._is_held = f"EXISTS (SELECT 1 {queue.holds})"
        self._start_walk()

    def _start_walk(self) -> None:
        self._settings, self._last_event = self._read_settings(), self._read_last_event()
        self._ranking = self._read_ranking()
        self._reached: int | None = -1
        """The position that the walk has come to, or None at the end."""
        self._candidates: set[tuple[int, int]] = set()
        self._held: set[tuple[int, int]] = set()

    def prepare(self, besides: int | None) -> None:
        """Search until an open case other than this one is known. Call it before taking the write lock."""
        with self._study.reading():
            if self._ranking != self._read_ranking():
                self._start_walk()
            self._take_in_events()
            if self.first(besides) is not None:
                return
        holds.release_abandoned(self._study)
        with self._study.reading():
            self._candidates |= self._held
            self._held = set()
            if self._settings != self._read_settings():
                self._start_walk()
            self.first(besides)

    def first(self, besides: int | None = None) -> int | None:
        """The open case that comes first in the queue. After `prepare`, this takes a query or two."""
        queue = self._queue
        while True:
            for candidate in sorted(self._candidates):
                _, case_id = candidate
                if case_id == besides:
                    continue
                if queue.meets(case_id, queue.open):
                    return case_id
                self._candidates.remove(candidate)
                if queue.meets(case_id, self._is_held):
                    self._held.add(candidate)
            if self._reached is None:
                return None
            batch = queue.page(f"({queue.open} OR {self._is_held})", self._reached, BATCH)
            self._candidates.update(batch)
            self._reached = batch[-1][0] if len(batch) == BATCH else None

    def _take_in_events(self) -> None:
        changed = self._study.column("SELECT case_id FROM events WHERE seq > ?", [self._last_event])
        self._last_event = self._read_last_event()
        for case_id in set(changed):
            position = self._queue.position(case_id)
            if position is not None and (self._reached is None or position <= self._reached):
                self._candidates.add((position, case_id))

    def _read_last_event(self) -> int:
        return int(self._study.value("SELECT seq FROM events ORDER BY seq DESC LIMIT 1") or 0)

    def _read_ranking(self) -> tuple[int, int] | None:
        return doubts.ranked_at(self._study) if self._queue.scope.queue == "doubts" else None

    def _read_settings(self) -> tuple[object, ...]:
        study = self._study
        return study.version()[0], study.settings, raters.excluded(study), study.value("SELECT count(*) FROM plans")
