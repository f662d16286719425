"""The plot of a comparison: each model's changes, against the limits if there are any."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from matplotlib.axes import Axes

from biosec_review.metrics.comparison.gate import J_DROP, Limit, LimitVerdict
from biosec_review.metrics.comparison.results import Comparison, Pair
from biosec_review.metrics.core.arrays import Floats
from biosec_review.output.model import Plot
from biosec_review.output.pages.comparison.wording import FIGURES, worst_first
from biosec_review.output.plots.drawing import BLUE, GREY, INK, ORANGE, VERMILION
from biosec_review.output.plots.sheet import Sheet, plot

MOST_PAIRS = 60
_LEAST_REACH = 0.02
"""Of an axis on either side of 0, so that no change at all does not fill it."""
_PAST, _UNDECIDED, _WITHIN, _PLAIN = "Past the limit", "Undecided", "Within the limit", "Change"
_BY_PEOPLE, _BY_JUDGES = "People's estimate, which did not decide", "The judges' figure, where the audit decided"
_LOOKS: dict[str, dict[str, Any]] = {
    _PAST: {"marker": "X", "ms": 10, "color": VERMILION, "mew": 0},
    _UNDECIDED: {"marker": "D", "ms": 7, "color": ORANGE},
    _WITHIN: {"marker": "o", "ms": 7, "color": BLUE},
    _PLAIN: {"marker": "o", "ms": 7, "color": INK},
    _BY_PEOPLE: {"marker": "s", "ms": 7, "color": INK, "mfc": "none"},
    _BY_JUDGES: {"marker": "^", "ms": 7, "color": INK, "mfc": "none"},
}
_LIMIT: dict[str, Any] = {"ls": "--", "lw": 1.2, "color": VERMILION}


class _ChangeMark(NamedTuple):
    row: int
    change: float
    kind: str


def changes_against_limits(comparison: Comparison) -> list[Plot]:
    """The one plot, unless no change is known."""
    pairs = worst_first(comparison.pairs)[:MOST_PAIRS]
    wanted = [limit for limit in FIGURES if limit in comparison.limits or not comparison.limits]
    marks = {limit: own for limit in wanted if (own := list(_marks(pairs, limit)))}
    kinds = {mark.kind for own in marks.values() for mark in own}

    def draw(sheet: Sheet) -> None:
        if comparison.limits:
            sheet.legend(
                {kind: {"ls": "", **look} for kind, look in _LOOKS.items() if kind in kinds} | {"Limit": _LIMIT}
            )
        side_by_side = len(pairs) > 1 and not sheet.narrow
        for group in [list(marks)] if side_by_side else [[limit] for limit in marks]:
            panels, y = sheet.rows([pair.name for pair in pairs], list(map(_title, group)), 20 if pairs[1:] else 30)
            for axes, limit in zip(panels, group, strict=True):
                _panel(axes, y, marks[limit], limit, comparison.limits.get(limit))

    caption = "Each mark shows how far a figure moved from the earlier side to the later one."
    if comparison.limits:
        caption += " The dashed line is its limit, and the shaded side is past that limit."
    if any(len({mark.row for mark in marks.get(limit, ())}) < len(pairs) for limit in wanted):
        caption += " A change that is not known is not drawn."
    if len(pairs) < len(comparison.pairs):
        caption += f" Only the worst {len(pairs)} of the {len(comparison.pairs):,} models are drawn."
    return [plot("changes", caption, draw)] if marks else []


def _title(limit: Limit) -> str:
    worse = "higher" if limit.direction > 0 else "lower"
    return f"Change in {FIGURES[limit].in_sentence}{', in points' * (limit != J_DROP)} ({worse} is worse)"


def _marks(pairs: Sequence[Pair], limit: Limit) -> Iterator[_ChangeMark]:
    """The change that decided gets the mark of the result. Another estimate of it gets a hollow one."""
    for row, pair in enumerate(pairs):
        found = {_PLAIN: pair.change_in(limit).change}
        for outcome in (each for each in pair.gate if each.limit == limit):
            kind = {LimitVerdict.BROKEN: _PAST, LimitVerdict.WITHIN: _WITHIN}.get(outcome.verdict, _UNDECIDED)
            if outcome.labels == "corrected":
                found = {_BY_JUDGES: outcome.change, kind: outcome.audited_change}
            else:
                found = {_BY_PEOPLE: outcome.audited_change, kind: outcome.change}
        yield from (_ChangeMark(row, change, kind) for kind, change in found.items() if change is not None)


def _panel(axes: Axes, y: Floats, marks: Sequence[_ChangeMark], limit: Limit, size: float | None) -> None:
    scale = 1 if limit == J_DROP else 100
    bound = limit.direction * (size or 0)
    ends = [-_LEAST_REACH, _LEAST_REACH, bound, *(mark.change for mark in marks)]
    margin = 0.12 * (max(ends) - min(ends))
    left, right = scale * (min(ends) - margin), scale * (max(ends) + margin)
    axes.set_xlim(left, right)
    axes.axvline(0, color=GREY, lw=0.8)
    if size is not None:
        axes.axvspan(scale * bound, right if limit.direction > 0 else left, color=VERMILION, alpha=0.12, lw=0)
        axes.axvline(scale * bound, **_LIMIT)
    for kind in dict.fromkeys(mark.kind for mark in marks):
        own = [mark for mark in marks if mark.kind == kind]
        axes.plot([scale * mark.change for mark in own], [y[mark.row] for mark in own], ls="", **_LOOKS[kind])
