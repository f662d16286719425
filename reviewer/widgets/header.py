"""The top row: the queue, progress and time left, and who is labelling."""

from biosec_review.reviewer.lines import Line, Piece, line, spread
from biosec_review.study.desk import Desk
from biosec_review.study.status import Progress
from biosec_review.text import duration, one_line


def header(desk: Desk, progress: Progress | None, blind: bool, width: int) -> Line:
    scope = desk.queue.scope
    name = "packet" if desk.in_packet and scope.queue == "plan" else scope.queue
    if scope.filters:
        name += f" ({', '.join(scope.filters.values())})" if width >= 120 else " (filtered)"
    pieces: list[Piece] = [(f" {name}", "strong")]
    if progress and progress.total:
        filled = 10 * progress.done // progress.total
        pieces += [("  " + "█" * filled, "key"), ("░" * (10 - filled), "muted")] if width >= 100 else [" "]
        pieces.append(f" {progress.done:,}/{progress.total:,} done")
        if progress.open:
            time_left = f", ~{duration(progress.open * progress.pace)}" if progress.pace else ""
            pieces.append(f" · {progress.open:,} left{time_left}")
    state = (" blind ", "muted") if blind else (" NOT BLIND ", "warning")
    if blind and scope.model:
        state = (" MODEL KNOWN ", "warning")
    who = line(f" {one_line(desk.rater, 14 if width < 120 else 30)} ·", state) if width >= 60 else Line("")
    return spread(line(*pieces), who, width)
