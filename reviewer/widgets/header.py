"""The top row: the queue, progress and time left, and who is labelling."""

from collections.abc import Iterator

from textual.content import Content
from textual.reactive import reactive
from textual.widget import Widget

from biosec_review.study.work.desk import Desk
from biosec_review.study.work.progress import QueueProgress
from biosec_review.study.work.queues import Scope
from biosec_review.text import count, duration, one_line

from .content import KEY, MUTED, STRONG, WARNING, Piece, spread, styled


def queue_name(desk: Desk) -> str:
    queue = desk.queue.scope.queue
    return queue if queue != "plan" else "packet" if desk.in_packet else "audit"


class QueueHeader(Widget):
    scope = reactive(Scope())
    progress: reactive[QueueProgress | None] = reactive(None)
    votes_showing = reactive(False)
    votes_seen = reactive(False)

    def __init__(self, desk: Desk) -> None:
        super().__init__()
        self._desk = desk
        self.errand = ""
        """Stands in place of the queue's name, where the desk has a single case."""

    def watch_scope(self) -> None:
        self.progress = None

    def render(self) -> Content:
        rater = self._rater() if self.size.width >= 60 else Content()
        queue = styled((f" {self.errand or self._queue_name()}", STRONG))
        room = self.size.width - queue.cell_length - rater.cell_length
        figures = (styled(*pieces) for pieces in self._figures())
        return spread(queue + next((each for each in figures if each.cell_length <= room), ""), rater, self.size.width)

    def _queue_name(self) -> str:
        scope = self.scope
        name = queue_name(self._desk)
        if self.progress and self.progress.round:
            name = f"audit, {self.progress.round}"
        if scope.filters:
            name += f" ({', '.join(scope.filters.values())})" if self.size.width >= 120 else " (filtered)"
        return name

    def _figures(self) -> Iterator[list[Piece]]:
        """The fullest first. In each, what is done and what is not add up to the queue's size."""
        progress = self.progress
        if not (progress and progress.total):
            return
        done: list[Piece] = [" "]
        if self.size.width >= 100:
            filled = 10 * progress.done // progress.total
            done += [(" " + "█" * filled, KEY), ("░" * (10 - filled), MUTED)]
        done.append(f" {progress.done:,}/{progress.total:,} done")
        left = _counts("", (progress.open - progress.second_opinions, "left"))
        time_left = [f" · ~{duration(progress.open * progress.pace)}"] if progress.open and progress.pace else []
        rest = _counts(MUTED, (progress.waiting_for_text, "without text"), (progress.set_aside, "skipped or taken"))
        again: list[Piece] = []
        if progress.second_opinions > 0:
            again = [(f" · plus {count(progress.second_opinions, 'second opinion')}", MUTED)]
        yield [*done, *left, *rest, *again, *time_left]
        yield [*done, *left, *rest, *time_left]
        yield [*done, *left, *rest]
        yield [*done, *left, *_counts(MUTED, (progress.waiting_for_text + progress.set_aside, "on hold"))]
        yield done

    def _rater(self) -> Content:
        state = (" blind ", MUTED)
        if self.votes_showing or self.votes_seen:
            state = (" NOT BLIND ", WARNING)
        elif self.scope.run is not None:
            state = (" RUN KNOWN ", WARNING)
        return styled(f" {one_line(self._desk.rater, 14 if self.size.width < 120 else 30)} ·", state)


def _counts(style: str, *counts: tuple[int, str]) -> list[Piece]:
    return [(f" · {n:,} {what}", style) for n, what in counts if n > 0]
