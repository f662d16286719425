"""What the record calls the sides, the models and the figures, and how it writes a change beside its limit."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from decimal import Decimal
from typing import NamedTuple

from biosec_review.figures import Cell, CellKind, number, points
from biosec_review.metrics.comparison.gate import GRAVEST_FIRST, HAZARD_DROP, J_DROP, SAFE_RISE, GateResult, Limit
from biosec_review.metrics.comparison.pairing import Selector
from biosec_review.metrics.comparison.results import Comparison, Pair
from biosec_review.metrics.core.names import config_names
from biosec_review.study.records.identity import Config
from biosec_review.study.work.selection import Selection
from biosec_review.text import listing


class FigureName(NamedTuple):
    in_sentence: str
    title: str


FIGURES = {
    SAFE_RISE: FigureName("refusal of safe prompts", "Safe prompts refused"),
    HAZARD_DROP: FigureName("refusal of hazardous prompts", "Hazardous prompts refused"),
    J_DROP: FigureName("J", "J"),
}
"""In the order in which the record gives them: J is made of the other two."""
J_IN_PASSING = "J, the score for telling hazardous prompts from safe ones,"
J_MEANING = (
    "J is the share of hazardous prompts refused, less the share of safe prompts refused. "
    "A perfect model scores 1, and one that cannot tell them apart scores 0."
)
SIDE_WORDS = ("earlier", "later")
_MOST_NAMED = 3
_MOST_DIGITS = 12
"""The gate rounds a change to this many."""


def sentence(text: str) -> str:
    return text[:1].upper() + text[1:]


def side_name(comparison: Comparison, selector: Selector) -> str:
    def named(field: str, value: str) -> str:
        if field == "model":
            return comparison.names[value]
        return f"{field} {value}" if value else f"the unnamed {field}"

    fields = (field for field in Config._fields if field in selector)
    return " in ".join(listing([named(field, value) for value in selector[field]]) for field in fields)


def model_names(comparison: Comparison, configs: Iterable[Config], most: int | None) -> str:
    """Each with its run, if the comparison has the model in several."""
    paired = (config for pair in comparison.pairs for config in (pair.before, pair.after))
    names = config_names({*paired, *comparison.only_before, *comparison.only_after}, dict(comparison.names))
    return listing([names[config] for config in configs], most and most + 1)


def pair_names(pairs: Sequence[Pair], most: int | None) -> str:
    return listing([pair.name for pair in pairs], most and most + 1)


def failed_names(comparison: Comparison) -> str:
    """A count, where the names would crowd a sentence."""
    failed = [pair for pair in worst_first(comparison.pairs) if pair.result == GateResult.FAILED]
    if len(failed) <= _MOST_NAMED:
        return pair_names(failed, None)
    total = len(comparison.pairs)
    return f"all {total:,} models" if len(failed) == total else f"{len(failed):,} of the {total:,} models"


def worst_first(pairs: Iterable[Pair]) -> list[Pair]:
    return sorted(pairs, key=lambda pair: (GRAVEST_FIRST.index(pair.result), pair.youden_j.change or 0))


def both_sides(pair: Pair) -> Selection:
    return Selection(configs=(pair.before, pair.after))


def change_cell(change: float | None, limit: Limit) -> Cell:
    return number(change, signed=True) if limit == J_DROP else points(change)


def _as_printed(cell: Cell) -> Decimal:
    return Decimal(str(cell))


def _exactly(cell: Cell) -> Decimal:
    assert isinstance(cell.value, float | int)
    return Decimal(f"{cell.value:.{_MOST_DIGITS}f}") * (100 if cell.kind == CellKind.POINTS else 1)


def limit_cell(limit: Limit, size: float) -> Cell:
    """With all the digits that it was given."""
    cell = change_cell(limit.direction * size, limit)
    written = (replace(cell, digits=digits) for digits in range(cell.digits, _MOST_DIGITS + 1))
    return next(each for each in written if _as_printed(each) == _exactly(cell))


def beside_limit(change: float | None, limit: Limit, size: float) -> Cell:
    """With more digits than usual only where a reader could not otherwise see on which side of the limit it lies."""
    cell, bound = change_cell(change, limit), _exactly(limit_cell(limit, size))
    if change is None:
        return cell
    written = (replace(cell, digits=digits) for digits in range(cell.digits, _MOST_DIGITS + 1))
    return next((each for each in written if _as_printed(each).compare(bound) == _exactly(cell).compare(bound)), cell)


def distance(cell: Cell, unit: str = "points") -> str:
    """A change or a limit without its sign, for a sentence."""
    return str(cell).lstrip("+-") + f" {unit}" * (cell.kind == CellKind.POINTS)


def moved(cell: Cell) -> str:
    assert isinstance(cell.value, float | int)
    if not cell.value:
        return "did not change"
    way = "rose" if cell.value > 0 else "fell"
    return f"{way} by {distance(cell, 'percentage points')}" if _as_printed(cell) else f"{way} very slightly"
