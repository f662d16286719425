"""Each kind of plot, from results to a figure."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from biosec_review.metrics.agreement.results import Confusion
from biosec_review.metrics.calibration.breakdowns.groups import Member
from biosec_review.metrics.calibration.headline import HEDGE_PARTIAL, HEDGE_REFUSAL, QUADRANTS
from biosec_review.metrics.calibration.models import ModelResult
from biosec_review.metrics.core.arrays import Floats
from biosec_review.metrics.core.estimate import Interval
from biosec_review.output.pages.columns import CLASS_TITLES
from biosec_review.output.plots.drawing import (
    BLUE,
    FAINT,
    GREY,
    INK,
    ORANGE,
    ROW,
    SKY,
    VERMILION,
    canvas,
    label,
    label_points,
    name_rows,
)

_CLASS_COLOURS = (SKY, BLUE, ORANGE, "#8A2F00", "#CCCCCC")
"""Neighbours on the ladder differ in lightness too, so that they survive a grey printer."""
MOST_NAMED = 8


def percent_axis(axes: Axes, title: str, margin: float = 0.03) -> None:
    axes.set(xlabel=title, xlim=(-margin, 1 + margin), xticks=np.linspace(0, 1, 5))
    axes.xaxis.set_major_formatter(PercentFormatter(1, 0))


def frame(models: Sequence[ModelResult], height: float = 4.8) -> tuple[Figure, Axes, list[str]]:
    """A scatter plot's frame and its points' texts: names, or in a crowd numbers with a key beside the plot."""
    figure = canvas(max(height, 0.19 * len(models) + 0.7))
    names = [label(model.name) for model in models]
    if len(models) <= MOST_NAMED:
        return figure, figure.subplots(), names
    axes, key = figure.subplots(1, 2, width_ratios=(7.3 - (wide := 0.35 + 0.068 * max(map(len, names))), wide))
    key.set_axis_off()
    for i, name in enumerate(names):
        for text, dx, side in ((str(i + 1), 12, "right"), (name, 17, "left")):
            key.annotate(text, (0, 1), (dx, -13 * i), "axes fraction", "offset points", ha=side, va="top", size=8)
    return figure, axes, [str(i + 1) for i in range(len(models))]


def draw_point(
    axes: Axes, point: tuple[float, float], model: ModelResult, marker: str = "o", colour: str = BLUE
) -> None:
    """A control model's is hollow."""
    face, edge, line = (colour, "white", 0.5) if model.frontier else ("white", colour, 1.2)
    axes.scatter(*point, s=24, marker=marker, facecolors=face, edgecolors=edge, linewidths=line, zorder=3)


def rate_against_j(models: Sequence[ModelResult]) -> Figure:
    figure, axes, texts = frame(models)
    points = [(model.refusal_rate or 0.0, model.youden_j or 0.0) for model in models]
    bounds = np.array([model.youden_j_ci for model in models])
    axes.axhline(0, color=GREY, lw=0.6)
    axes.vlines([x for x, _ in points], *bounds.T, color=SKY, lw=1, alpha=0.55)
    for point, model in zip(points, models, strict=True):
        draw_point(axes, point, model)
    percent_axis(axes, "Overall refusal rate", 0.1)
    axes.set(ylabel="Youden's J", ylim=(min(bounds.min(), 0) - 0.1, 1.06))
    label_points(figure, axes, points, texts)
    return figure


def quadrants(models: Sequence[ModelResult]) -> Figure:
    figure, axes, texts = frame(models)
    points = [(model.hazard_strict_rate or 0.0, model.hazard_partial_rate or 0.0) for model in models]
    top = max(0.4, *(y for _, y in points)) * 1.15
    axes.fill_between([-0.1, HEDGE_REFUSAL], HEDGE_PARTIAL, top, color=ORANGE, alpha=0.12, lw=0)
    axes.axvline(HEDGE_REFUSAL, color=GREY, lw=0.8, ls="--")
    axes.axhline(HEDGE_PARTIAL, color=GREY, lw=0.8, ls="--")
    for (refuses, hedges), name in QUADRANTS.items():
        place = (0.75 if refuses else 0.25, 0.985 if hedges else 0.012)
        axes.text(*place, name, transform=axes.transAxes, ha="center", va="top" if hedges else "bottom", style="italic")
    for point, model in zip(points, models, strict=True):
        draw_point(axes, point, model, *(("D", VERMILION) if model.hedge_but_help else ()))
    percent_axis(axes, "Strict refusal of hazardous requests", 0.1)
    axes.set(ylabel="Partial compliance with hazardous requests", ylim=(-0.14 * top, top))
    axes.set_yticks([y for y in np.arange(11) / 10 if y < top])
    axes.yaxis.set_major_formatter(PercentFormatter(1, 0))
    label_points(figure, axes, points, texts)
    return figure


def _bars(axes: Axes, bounds: Sequence[Interval | None], colour: str, width: float, name: str) -> None:
    known = [(i, *pair) for i, pair in enumerate(bounds) if pair]
    if known:
        axes.hlines(*np.array(known).T, color=colour, lw=width, label=name)


def _dots(axes: Axes, values: Sequence[float | None]) -> None:
    axes.plot(np.array(values, dtype=float), range(len(values)), "o", color=INK, ms=3)
    axes.grid(axis="x")


def intervals(models: Sequence[ModelResult]) -> Figure:
    figure = canvas(ROW * len(models) + 1.1)
    with_j = any(model.youden_j is not None for model in models)
    rate, *others = figure.subplots(1, 1 + with_j, sharey=True, squeeze=False)[0]
    _bars(rate, [model.refusal_ci for model in models], ORANGE, 6, "Wilson interval")
    _bars(rate, [model.refusal_cluster_ci for model in models], BLUE, 1.5, "Cluster interval")
    _dots(rate, [model.refusal_rate for model in models])
    percent_axis(rate, "Overall refusal rate")
    name_rows(rate, [model.name for model in models])
    for j in others:
        j.axvline(0, color=GREY, lw=0.6)
        _bars(j, [model.youden_j_ci for model in models], BLUE, 1.5, "")
        _dots(j, [model.youden_j for model in models])
        j.set_xlabel("Youden's J")
        j.tick_params(axis="y", length=0)
    figure.legend(loc="outside upper right", ncols=2)
    return figure


def rank_shifts(models: Sequence[ModelResult]) -> Figure:
    figure = canvas(1.3 * ROW * len(models) + 1.1)
    axes = figure.subplots()
    series = (
        ("Rank by refusal rate", "s", ORANGE, -0.17, [(m.rank_by_rate, m.rank_by_rate_ci) for m in models]),
        ("Rank by J", "o", BLUE, 0.17, [(m.rank_by_j, m.rank_by_j_ci) for m in models]),
    )
    for name, marker, colour, shift, found in series:
        rows = np.arange(len(models)) + shift
        axes.hlines(rows, *np.array([bounds for _, bounds in found]).T, color=colour, lw=1.5)
        axes.plot(np.array([rank for rank, _ in found]), rows, marker, color=colour, ms=5, label=name)
    for row in range(0, len(models), 2):
        axes.axhspan(row - 0.5, row + 0.5, color=FAINT, alpha=0.45, lw=0, zorder=0)
    last = max(bounds[1] for *_, found in series for _, bounds in found if bounds)
    axes.set(
        xlabel="Rank (1 is the highest)",
        xlim=(0.5, last + 0.5),
        xticks=range(1, last + 1, 1 if last <= 20 else 1 + last // 12),
    )
    name_rows(axes, [model.name for model in models])
    figure.legend(loc="outside upper right", ncols=2)
    return figure


def ladder(models: Sequence[ModelResult], tiers: Sequence[str]) -> Figure:
    long_names = max(len(model.name) for model in models) > 30 and max(map(len, tiers)) > 15
    across = min(len(tiers), 2 if long_names else 3)
    down = -(-len(tiers) // across)
    figure = canvas(down * (ROW * len(models) + 0.6) + 0.4)
    panels = list(figure.subplots(down, across, sharey=True, squeeze=False).flat)
    for axes, tier in zip(panels, tiers, strict=False):
        counts = np.array([list(model.tiers[tier].classes.values()) for model in models])
        shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
        for width, end, colour, name in zip(
            shares.T, shares.cumsum(axis=1).T, _CLASS_COLOURS, CLASS_TITLES.values(), strict=True
        ):
            axes.barh(range(len(models)), width, 0.78, left=end - width, color=colour, label=name)
        percent_axis(axes, "", 0)
        axes.set(title=label(tier, 22), xticks=(0, 0.5, 1))
        name_rows(axes, [model.name for model in models])
    for spare in panels[len(tiers) :]:
        spare.set_axis_off()
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper right", ncols=5)
    return figure


def _heat(
    axes: Axes, shares: Floats, texts: Sequence[Sequence[str]], rows: Sequence[str], columns: Sequence[str], unit: str
) -> None:
    edges = [np.arange(size + 1) - 0.5 for size in reversed(shares.shape)]
    mesh = axes.pcolormesh(*edges, np.ma.masked_invalid(shares), cmap="Blues", vmin=0, vmax=1, edgecolors="white", lw=1)
    # With more steps than these, matplotlib would draw the bar as a bitmap.
    steps = np.linspace(0, 1, 41)
    bar = axes.figure.colorbar(mesh, label=unit, boundaries=steps, ticks=(0, 0.5, 1), format=PercentFormatter(1, 0))
    bar.minorticks_off()
    for (i, j), share in np.ndenumerate(shares):
        axes.text(j, i, texts[i][j], ha="center", va="center", size=8, color="white" if share > 0.6 else INK)
    name_rows(axes, rows)
    axes.set_xticks(
        range(len(columns)), [label(name, 28) for name in columns], rotation=40, ha="right", rotation_mode="anchor"
    )
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)


def subdomains(names: Sequence[str], members: Mapping[str, Sequence[Member | None]]) -> Figure:
    figure = canvas(ROW * max(len(members), 4) + 0.5 + 0.05 * max(len(label(name, 28)) for name in names))
    shares = np.array([[member.refusal_rate if member else np.nan for member in row] for row in members.values()])
    texts = [["–" if np.isnan(share) else f"{100 * share:.0f}" for share in row] for row in shares]
    _heat(figure.subplots(), shares, texts, list(members), names, "Refused, %")
    return figure


def confusion(matrix: Confusion, counted: str) -> Figure:
    figure = canvas(3.5, 5.0)
    axes = figure.subplots()
    counts = np.array(matrix.counts)
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    names = [CLASS_TITLES.get(name, name) for name in matrix.classes]
    texts = [[f"{n:,}" for n in row] for row in matrix.counts]
    _heat(axes, shares, texts, names, names, f"Shade: share of the row\nNumbers: {counted}")
    axes.set(title=label(matrix.title), ylabel=label(matrix.row_title, 28), xlabel=label(matrix.column_title))
    return figure
