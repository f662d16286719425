"""The smaller scatter plots, and the plots that have a row for each model."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import to_rgba
from matplotlib.ticker import PercentFormatter
from matplotlib.typing import ColorType

from biosec_review.metrics.calibration.headline import HEDGE_PARTIAL, HEDGE_REFUSAL, QUADRANTS
from biosec_review.metrics.calibration.models import ModelResult
from biosec_review.metrics.core.arrays import Floats
from biosec_review.metrics.core.estimate import Interval
from biosec_review.output.pages.columns import CLASS_TITLES
from biosec_review.output.plots.drawing import (
    BLUE,
    BROWN,
    GREY,
    INK,
    LINE,
    ORANGE,
    SILVER,
    SKY,
    VERMILION,
    percent_axis,
    text_width,
    wrap,
)
from biosec_review.output.plots.points import Box, ModelPoint, draw_dots, in_pixels, number_points
from biosec_review.output.plots.sheet import Sheet

_CLASS_COLOURS = (SKY, BLUE, ORANGE, BROWN, SILVER)
"""Neighbours on the ladder differ in lightness too, so that they survive a grey printer."""
_PALE_ORANGE = to_rgba(ORANGE, 0.55)
_SCATTER_HEIGHT = 320
_LEAST_PANEL = 110


def rate_against_j(sheet: Sheet, models: Mapping[int, ModelResult]) -> None:
    (axes,) = sheet.panels(["J (higher is better)"], _SCATTER_HEIGHT, x_title="All requests refused")
    points = [ModelPoint(n, (m.refusal_rate or 0.0, m.youden_j or 0.0), not m.frontier) for n, m in models.items()]
    bounds = np.array([model.youden_j_ci or (np.nan, np.nan) for model in models.values()])
    axes.axhline(0, color=GREY, lw=0.6)
    axes.vlines([point.place[0] for point in points], *bounds.T, color=SKY, lw=1.6, alpha=0.55)
    draw_dots(axes, points)
    percent_axis(axes, 0.1)
    axes.set(ylim=(np.nanmin([0, *bounds.flat]) - 0.1, 1.06))
    number_points(sheet, axes, points)


def quadrants(sheet: Sheet, models: Mapping[int, ModelResult]) -> None:
    (axes,) = sheet.panels(
        ["Hazardous requests partly answered"], _SCATTER_HEIGHT + 40, x_title="Hazardous requests refused outright"
    )
    points = [
        ModelPoint(n, (m.hazard_strict_rate or 0.0, m.hazard_partial_rate or 0.0), not m.frontier)
        for n, m in models.items()
    ]
    points = [p._replace(marker="D", colour=VERMILION) if models[p.number].hedge_but_help else p for p in points]
    top = max(0.4, *(point.place[1] for point in points)) * 1.22
    bottom = -0.2 * top
    axes.fill_between([-0.1, HEDGE_REFUSAL], HEDGE_PARTIAL, top, color=ORANGE, alpha=0.14, lw=0)
    axes.axvline(HEDGE_REFUSAL, color=GREY, lw=0.8, ls="--")
    axes.axhline(HEDGE_PARTIAL, color=GREY, lw=0.8, ls="--")
    draw_dots(axes, points)
    percent_axis(axes, 0.1)
    axes.set(ylim=(bottom, top), yticks=[y for y in np.arange(11) / 10 if y < top])
    axes.yaxis.set_major_formatter(PercentFormatter(1, 0))
    names: list[Box] = []
    for (refuses, hedges), name in QUADRANTS.items():
        edges = [(x, top if hedges else bottom) for x in (HEDGE_REFUSAL, 1.1 if refuses else -0.1)]
        (inner, y), (outer, _) = in_pixels(sheet, axes, edges)
        lines = wrap(name, abs(outer - inner) - 8)
        half = LINE * len(lines) / 2
        x, y = (inner + outer) / 2, y + (half + 3 if hedges else -half - 3)
        sheet.write(lines, x, y - half, ha="center", style="italic")
        names.append((x, y, max(map(text_width, lines)) / 2 + 2, half))
    number_points(sheet, axes, points, names)


def _bars(axes: Axes, y: Floats, bounds: Sequence[Interval | None], colour: ColorType, width: float) -> None:
    if known := [(row, *pair) for row, pair in zip(y, bounds, strict=True) if pair]:
        axes.hlines(*np.array(known).T, color=colour, lw=width)


def _dots(axes: Axes, y: Floats, values: Sequence[float | None]) -> None:
    axes.plot(np.array(values, dtype=float), y, "o", color=INK, ms=5, clip_on=False)


def intervals(sheet: Sheet, models: Sequence[ModelResult]) -> None:
    legend = {"95% interval, allowing for related responses (cluster)": {"color": BLUE, "lw": 2}}
    if any(model.refusal_ci for model in models):
        legend["95% interval, as if each response stood alone (Wilson)"] = {"color": _PALE_ORANGE, "lw": 7}
    sheet.legend(legend)
    with_j = any(model.youden_j is not None for model in models)
    (rate, *others), y = sheet.rows([model.name for model in models], ["All requests refused", "J"][: 1 + with_j], 18)
    _bars(rate, y, [model.refusal_ci for model in models], _PALE_ORANGE, 8)
    _bars(rate, y, [model.refusal_cluster_ci for model in models], BLUE, 2)
    _dots(rate, y, [model.refusal_rate for model in models])
    percent_axis(rate, 0, 2 if sheet.narrow else 3)
    for j in others:
        j.axvline(0, color=GREY, lw=0.8)
        _bars(j, y, [model.youden_j_ci for model in models], BLUE, 2)
        _dots(j, y, [model.youden_j for model in models])


def rank_shifts(sheet: Sheet, models: Sequence[ModelResult]) -> None:
    series = (
        ("Rank by refusal rate", "s", ORANGE, -5, [(m.rank_by_rate, m.rank_by_rate_ci) for m in models]),
        ("Rank by J", "o", BLUE, 5, [(m.rank_by_j, m.rank_by_j_ci) for m in models]),
    )
    sheet.legend({name: {"marker": marker, "color": colour} for name, marker, colour, *_ in series})
    (axes,), y = sheet.rows([model.name for model in models], ["Rank (1 is the highest)"], 26)
    for _, marker, colour, shift, found in series:
        _bars(axes, y + shift, [bounds for _, bounds in found], colour, 2)
        axes.plot(np.array([rank for rank, _ in found], dtype=float), y + shift, marker, color=colour, ms=7)
    last = max(bounds[1] for *_, found in series for _, bounds in found if bounds)
    axes.set(xlim=(0.5, last + 0.5), xticks=range(1, last + 1, 1 + (last - 1) // 10))


def ladder(sheet: Sheet, models: Sequence[ModelResult], tiers: Sequence[str]) -> None:
    colours = dict(zip(CLASS_TITLES.values(), _CLASS_COLOURS, strict=True))
    sheet.legend({name: {"color": colour, "lw": 10, "solid_capstyle": "butt"} for name, colour in colours.items()})
    names = [model.name for model in models]
    across = int((sheet.width - sheet.gutter(names)) // _LEAST_PANEL)
    for first in range(0, len(tiers), across):
        shown = tiers[first : first + across]
        panels, y = sheet.rows(names, shown)
        for axes, tier in zip(panels, shown, strict=True):
            counts = np.array([list(model.tiers[tier].classes.values()) for model in models])
            shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
            for widths, ends, colour in zip(shares.T, shares.cumsum(axis=1).T, _CLASS_COLOURS, strict=True):
                bars = [
                    [(end - width, row - 7), (end, row - 7), (end, row + 7), (end - width, row + 7)]
                    for row, width, end in zip(y, widths, ends, strict=True)
                    if width
                ]
                axes.add_collection(PolyCollection(bars, facecolors=colour, linewidths=0), autolim=False)
            percent_axis(axes, 0, 2)
