"""How the report's tables write their figures."""

from collections.abc import Iterable, Iterator, Sequence

from biosec_review.metrics.core.estimate import Interval
from biosec_review.metrics.core.resampling import FEW_CLUSTERS
from biosec_review.output.document import UNDEFINED, Block, Heading, Paragraph, Table, interval, number, percent

_FEW = "‡"
_FEW_NOTE = f"{_FEW} Under {FEW_CLUSTERS} bundles or prompts: the interval rests on Wilson's for their number."


def few(cell: str, n_clusters: int) -> str:
    """Mark a cluster interval that had too few clusters to resample."""
    return cell + _FEW if 0 < n_clusters < FEW_CLUSTERS else cell


def few_notes(rows: list[list[str]]) -> list[str]:
    return [_FEW_NOTE] if any(cell.endswith(f"]{_FEW}") for row in rows for cell in row) else []


def rate_with(rate: float | None, bounds: Interval | None) -> str:
    """In percent, without the sign, so that three tiers fit beside a long name."""
    return UNDEFINED if rate is None else f"{100 * rate:.1f} {interval(bounds, 0, 100)}"


def figure_with(value: float | None, bounds: Interval | None) -> str:
    return UNDEFINED if value is None else f"{number(value)} {interval(bounds)}"


def signed(value: float | None) -> str:
    return UNDEFINED if value is None else f"{value:+z.3f}"


def whole(value: int | None) -> str:
    return UNDEFINED if value is None else f"{value:,}"


def span(bounds: Sequence[int] | None) -> str:
    if bounds is None:
        return UNDEFINED
    best, worst = bounds
    return str(best) if best == worst else f"{best} to {worst}"


def flag(value: bool | None) -> str:
    if value is None:
        return UNDEFINED
    return "yes" if value else "no"


def p_value(p: float | None) -> str:
    if p is None:
        return UNDEFINED
    return "<0.001" if p < 0.001 else f"{p:.3f}"


def ratio(value: float | None) -> str:
    """Odds ratios span many powers of ten."""
    if value is None:
        return UNDEFINED
    if value < 0.1:
        return f"{value:.2g}"
    return f"{value:.2f}" if value < 100 else f"{value:,.0f}"


def part(n: int, total: int) -> str:
    return percent(n / total if total else None)


def analysis_blocks(
    title: str, about: str, columns: Sequence[str], rows: list[list[str]], notes: Iterable[str], names: int = 1
) -> Iterator[Block]:
    """A titled table. With no rows, its notes say what the study lacks."""
    yield Heading(title, 2)
    distinct = list(dict.fromkeys(notes))
    if rows:
        yield Paragraph(about)
        yield Table(columns, rows, names, [*distinct, *few_notes(rows)])
    else:
        yield Paragraph(" ".join(["Not available.", *distinct]))
