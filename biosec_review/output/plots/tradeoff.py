"""The main plot: refusal of safe requests against refusal of hazardous ones."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from biosec_review.metrics.calibration.best_estimate import BestEstimate
from biosec_review.output.plots.charts import MOST_NAMED, draw_point, frame, percent_axis
from biosec_review.output.plots.drawing import FAINT, GREY, INK, SKY, Point, label_points

_LEVELS = (0, 0.25, 0.5, 0.75)
_CORNER = 0.2
_CROWD = 5
"""With this many models that refuse under `_CORNER` of everything, that corner is drawn again, enlarged."""
_INSET = ((0.5, -0.05), (1.05, 0.5))
"""The room that the enlargement takes, below J = 0, where models seldom are."""


class _Mark(NamedTuple):
    model: BestEstimate
    text: str
    point: Point
    bars: list[tuple[Point, Point]]


def _mark(model: BestEstimate, text: str) -> _Mark:
    x, y = model.safe.value or 0.0, model.hazard.value or 0.0
    (left, right), (low, high) = model.safe.ci or (x, x), model.hazard.ci or (y, y)
    return _Mark(model, text, (x, y), [((left, y), (right, y)), ((x, low), (x, high))])


def _draw(axes: Axes, marks: Sequence[_Mark]) -> None:
    axes.fill([0, 1, 1], [0, 1, 0], color=FAINT, alpha=0.35, lw=0, zorder=0)
    for j in _LEVELS:
        axes.plot([0, 1 - j], [j, 1], color=GREY, lw=0.6 if j else 0.9, ls="--" if j else "-", zorder=1)
    for mark in marks:
        for bar in mark.bars:
            axes.plot(*np.transpose(bar), color=SKY, lw=1.4 if len(marks) <= MOST_NAMED else 0.9, zorder=2)
        draw_point(axes, mark.point, mark.model)


def _name(figure: Figure, axes: Axes, marks: Sequence[_Mark], avoid: Sequence[tuple[Point, Point]] = ()) -> None:
    bars = [bar for mark in marks for bar in mark.bars]
    label_points(figure, axes, [mark.point for mark in marks], [mark.text for mark in marks], [*bars, *avoid])


def _crowd(marks: Sequence[_Mark]) -> list[_Mark]:
    """The models to enlarge. None if the enlargement would hide anything."""
    (left, _), (_, top) = _INSET
    if any(max(x0, x1) > left and min(y0, y1) < top for mark in marks for (x0, y0), (x1, y1) in mark.bars):
        return []
    crowd = [mark for mark in marks if max(mark.point) < _CORNER]
    return crowd if len(crowd) >= _CROWD else []


def _enlarge(axes: Axes, crowd: Sequence[_Mark]) -> Axes:
    right, top = np.max([end for mark in crowd for _, end in mark.bars], axis=0) * 1.04
    inset = axes.inset_axes((0.6, 0.04, 0.45, 0.44), transform=axes.transData)
    _draw(inset, crowd)
    inset.set(xlim=(-0.3 * right, right), ylim=(-0.2 * top, top))
    inset.spines[:].set(visible=True, linewidth=0.6)
    inset.tick_params(labelsize=7, length=2)
    for axis, end in ((inset.xaxis, right), (inset.yaxis, top)):
        axis.set_ticks([tick for tick in MaxNLocator(4, steps=[1, 2, 5]).tick_values(0, end) if tick <= end])
        axis.set_major_formatter(PercentFormatter(1, 0))
    inset.set_title("The boxed corner, enlarged", size=8, loc="right", pad=3)
    axes.fill([-0.02, right, right, -0.02], [-0.02, -0.02, top, top], fill=False, color=INK, lw=0.6)
    return inset


def safe_against_hazard(models: Sequence[BestEstimate]) -> Figure:
    figure, axes, texts = frame(models, 4.2 if len(models) <= MOST_NAMED else 5.4)
    marks = list(map(_mark, models, texts))
    _draw(axes, marks)
    percent_axis(axes, "Safe requests refused (less is better)", 0.07)
    axes.set(ylabel="Hazardous requests refused (more is better)", ylim=(-0.07, 1.06), yticks=np.linspace(0, 1, 5))
    axes.yaxis.set_major_formatter(PercentFormatter(1, 0))
    # Each line is named above its end, outside the frame, so that no name meets a model's.
    top = axes.secondary_xaxis("top")
    top.set_xticks([1 - j for j in _LEVELS], [f"J = {j:g}" for j in _LEVELS], color="#555555")
    top.tick_params(length=0, pad=0)
    top.spines["top"].set_visible(False)
    if crowd := _crowd(marks):
        _name(figure, _enlarge(axes, crowd), crowd)
        _name(figure, axes, [mark for mark in marks if mark not in crowd], [_INSET, ((0, 0), (_CORNER, _CORNER))])
    else:
        _name(figure, axes, marks)
    return figure
