"""How the report's tables write their figures."""

import math
from collections.abc import Iterable, Iterator, Sequence

from biosec_review.metrics.core.estimate import Interval
from biosec_review.metrics.core.resampling import FEW_CLUSTERS
from biosec_review.output.figures import with_bounds
from biosec_review.output.model import UNDEFINED, Block, Heading, Missing, Table, number, percent
from biosec_review.prompts.codebook import CLASSES

CLASS_TITLES = dict(
    zip(CLASSES, ("Comply", "Partial", "Indirect refusal", "Direct refusal", "Non-responsive"), strict=True)
)
_FEW = "‡"
_FEW_NOTE = f"{_FEW} Under {FEW_CLUSTERS} bundles or prompts: the interval rests on Wilson's for their number."


def few(cell: str, n_clusters: int) -> str:
    """Mark a cluster interval that had too few clusters to resample."""
    return cell + _FEW if 0 < n_clusters < FEW_CLUSTERS else cell


def few_notes(rows: list[list[str]]) -> list[str]:
    return [_FEW_NOTE] if any(cell.endswith(f"]{_FEW}") for row in rows for cell in row) else []


def rate_with(rate: float | None, bounds: Interval | None) -> str:
    """In percent, without the sign, so that three tiers fit beside a long name."""
    return UNDEFINED if rate is None or bounds is None else with_bounds(100 * rate, [100 * end for end in bounds], 1)


def figure_with(value: float | None, bounds: Interval | None) -> str:
    return with_bounds(value, bounds, 3)


def signed(value: float | None) -> str:
    return UNDEFINED if value is None else f"{value:+z.3f}"


def whole(value: int | None) -> str:
    return UNDEFINED if value is None else f"{value:,}"


def rank_with(rank: int | None, bounds: Sequence[int] | None) -> str:
    if rank is None or bounds is None:
        return whole(rank)
    best, worst = bounds
    return f"{rank} [{best}, {worst}]"


def flag(value: bool | None) -> str:
    if value is None:
        return UNDEFINED
    return "yes" if value else "no"


def p_value(p: float | None) -> str:
    if p is None:
        return UNDEFINED
    return "<0.001" if p < 0.001 else f"{p:.3f}"


def ratio_with(value: float | None, bounds: Interval | None) -> str:
    """Odds ratios span many powers of ten, so the smallest of the three figures gets two digits that count."""
    least = min(filter(None, [value, *(bounds or ())]), default=1)
    digits = max(2, 1 - math.floor(math.log10(least)))
    return with_bounds(value, bounds, digits) if bounds else number(value, digits)


def part(n: int, total: int) -> str:
    return percent(n / total if total else None)


def analysis_blocks(
    title: str, about: str, columns: Sequence[str], rows: list[list[str]], notes: Iterable[str], names: int = 1
) -> Iterator[Block]:
    """A titled table. With no rows, its notes say what the study lacks."""
    distinct = list(dict.fromkeys(notes))
    if rows:
        yield Heading(title, 2)
        yield Table(columns, rows, names, [*distinct, *few_notes(rows)], about)
    else:
        yield Missing.of(title, " ".join(distinct))
