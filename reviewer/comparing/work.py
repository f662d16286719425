"""What the Compare screen asks of the worker. Each function imports its own statistics, which are slow to load."""

from pathlib import Path
from typing import TYPE_CHECKING

from biosec_review.output.model import Block

from .choice import ComparisonChoice

if TYPE_CHECKING:
    from biosec_review.metrics.comparison.results import Comparison


def comparison_page(choice: ComparisonChoice, path: Path) -> list[Block]:
    from biosec_review.output.pages.comparison.record import record
    from biosec_review.output.pages.comparison.room import IN_APP

    return record(_compare(choice, path, with_text=True), IN_APP)


def write_comparison_page(choice: ComparisonChoice, path: Path, output: Path) -> list[Block]:
    """It may be passed on, so it has no words of any prompt or response."""
    from biosec_review.operations.compare import write_comparison

    return [write_comparison(_compare(choice, path, with_text=False), output)]


def _compare(choice: ComparisonChoice, path: Path, *, with_text: bool) -> "Comparison":
    from biosec_review.analysis.compare import compare_in
    from biosec_review.metrics.comparison.analysis import ComparisonOptions
    from biosec_review.metrics.comparison.gate import LIMITS

    limits = {limit: choice.limits[limit.name] for limit in LIMITS if limit.name in choice.limits}
    sides = choice.before, choice.after
    return compare_in(
        path, ComparisonOptions(*sides, limits, choice.refusal, choice.council, choice.excluded, with_text)
    )
