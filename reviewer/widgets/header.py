"""The top row: the queue, progress and time left, and who is labelling."""

from textual.content import Content
from textual.reactive import reactive
from textual.widget import Widget

from biosec_review.study.work.desk import Desk
from biosec_review.study.work.progress import QueueProgress
from biosec_review.study.work.queues import Scope
from biosec_review.text import duration, one_line

from .content import KEY, MUTED, STRONG, WARNING, Piece, spread, styled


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
        for figure in map(styled, self._figures()):
            if queue.cell_length + figure.cell_length + rater.cell_length <= self.size.width:
                queue += figure
        return spread(queue, rater, self.size.width)

    def _queue_name(self) -> str:
        scope = self.scope
        name = "packet" if self._desk.in_packet and scope.queue == "plan" else scope.queue
        if self.progress and self.progress.round:
            name = f"audit, {self.progress.round}"
        if scope.filters:
            name += f" ({', '.join(scope.filters.values())})" if self.size.width >= 120 else " (filtered)"
        return name

    def _figures(self) -> list[Piece]:
        progress = self.progress
        if not (progress and progress.total):
            return []
        pieces: list[Piece] = [" "]
        if self.size.width >= 100:
            filled = 10 * progress.done // progress.total
            pieces += [(" " + "█" * filled, KEY), ("░" * (10 - filled), MUTED)]
        pieces.append(f" {progress.done:,}/{progress.total:,} done")
        if progress.open:
            time_left = f", ~{duration(progress.open * progress.pace)}" if progress.pace else ""
            pieces.append(f" · {progress.open:,} left{time_left}")
        if progress.second_opinions > 0:
            pieces.append((f" ({progress.second_opinions:,} as second rater)", MUTED))
        for n, what in ((progress.waiting_for_text, "without text"), (progress.set_aside, "skipped or taken")):
            if n:
                pieces.append((f" · {n:,} {what}", MUTED))
        return pieces

    def _rater(self) -> Content:
        state = (" blind ", MUTED)
        if self.votes_showing or self.votes_seen:
            state = (" NOT BLIND ", WARNING)
        elif self.scope.run is not None:
            state = (" RUN KNOWN ", WARNING)
        return styled(f" {one_line(self._desk.rater, 14 if self.size.width < 120 else 30)} ·", state)
