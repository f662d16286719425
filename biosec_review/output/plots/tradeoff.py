"""The main plot: refusal of safe requests against refusal of hazardous ones."""

from collections.abc import Mapping, Sequence
from itertools import compress

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter

from biosec_review.figures import number
from biosec_review.metrics.calibration.best_estimate import BestEstimate
from biosec_review.output.plots.drawing import FAINT, GREY, INK, LINE, SKY, percent_axis
from biosec_review.output.plots.points import ModelPoint, draw_dots, in_pixels, number_points
from biosec_review.output.plots.sheet import Sheet

_LEVELS = (0, 0.25, 0.5, 0.75)
_NEAR, _CROWD = 0.1, 6
"""Where this many models are this near to one of them on both rates, that part is drawn again, enlarged."""


def _points(models: Mapping[int, BestEstimate]) -> list[ModelPoint]:
    return [
        ModelPoint(n, (model.safe.value or 0.0, model.hazard.value or 0.0), not model.frontier)
        for n, model in models.items()
    ]


def _draw(axes: Axes, models: Mapping[int, BestEstimate]) -> None:
    axes.fill([0, 1, 1], [0, 1, 0], color=FAINT, alpha=0.45, lw=0, zorder=0)
    for j in _LEVELS:
        axes.plot([0, 1 - j], [j, 1], color=GREY, lw=0.6 if j else 0.9, ls="--" if j else "-", zorder=1)
    points = _points(models)
    x, y = np.array([point.place for point in points]).T
    across = np.array([model.safe.ci or (np.nan, np.nan) for model in models.values()])
    up = np.array([model.hazard.ci or (np.nan, np.nan) for model in models.values()])
    strength = 1 if len(models) < _CROWD else 0.55
    axes.hlines(y, *across.T, color=SKY, lw=1.6, alpha=strength, zorder=2)
    axes.vlines(x, *up.T, color=SKY, lw=1.6, alpha=strength, zorder=2)
    draw_dots(axes, points)


def _crowd(points: Sequence[ModelPoint]) -> list[ModelPoint]:
    """The models to enlarge. There are none if they all have the same rates, which no enlargement would part."""
    places = np.array([point.place for point in points])
    near = abs(places[:, None] - places).max(axis=2) <= _NEAR
    crowd = list(compress(points, near[near.sum(axis=1).argmax()]))
    return crowd if len(crowd) >= _CROWD and len({point.place for point in crowd}) > 1 else []


def _enlarge(whole: Axes, part: Axes, crowd: Sequence[ModelPoint]) -> None:
    places = np.array([point.place for point in crowd])
    margin = np.maximum(0.2 * np.ptp(places, axis=0), 0.015)
    (left, low), (right, high) = places.min(axis=0) - margin, places.max(axis=0) + margin
    whole.fill([left, right, right, left], [low, low, high, high], fill=False, color=INK, lw=0.9, zorder=3)
    for axis, start, end in ((part.xaxis, left, right), (part.yaxis, low, high)):
        percents = MaxNLocator(4, steps=[1, 2, 5, 10], integer=True).tick_values(100 * start, 100 * end)
        axis.set_ticks([tick / 100 for tick in percents if max(start, 0) <= tick / 100 <= min(end, 1)])
        axis.set_major_formatter(PercentFormatter(1, 0))
    part.set(xlim=(left, right), ylim=(low, high))
    part.spines[:].set(visible=True, color=INK)


def safe_against_hazard(sheet: Sheet, models: Mapping[int, BestEstimate]) -> None:
    """`models` are by their numbers in the key."""
    points = _points(models)
    crowd = _crowd(points)
    titles = ["Hazardous requests refused (more is better)", *(["The boxed part, enlarged"] if crowd else [])]
    whole, *parts = sheet.panels(
        titles,
        250 if sheet.narrow else 290,
        across=1 if sheet.narrow else len(titles),
        x_title="Safe requests refused (fewer is better)",
        above=LINE,
    )
    _draw(whole, models)
    percent_axis(whole, 0.07)
    whole.set(ylim=(-0.07, 1.06), yticks=np.linspace(0, 1, 5))
    whole.yaxis.set_major_formatter(PercentFormatter(1, 0))
    # Each line is named above its end, outside the frame, so that no name meets a model's number.
    for j, (x, y) in zip(_LEVELS, in_pixels(sheet, whole, [(1 - j, 1.06) for j in _LEVELS]), strict=True):
        sheet.write([f"J {number(j)}"], x, y - LINE, ha="center")
    for part in parts:
        _enlarge(whole, part, crowd)
        (left, right), (low, high) = part.get_xlim(), part.get_ylim()
        crowd = [point for point in points if left < point.place[0] < right and low < point.place[1] < high]
        _draw(part, {point.number: models[point.number] for point in crowd})
        number_points(sheet, part, crowd)
    boxed = [(x, y, 10.0, 10.0) for x, y in in_pixels(sheet, whole, [point.place for point in crowd])] if crowd else []
    number_points(sheet, whole, [point for point in points if point not in crowd], boxed)
