"""The plot of each model's J and rates from run to run."""

import numpy as np
from matplotlib.figure import Figure

from biosec_review.metrics.calibration.over_time import OverTime
from biosec_review.output.pages.report.scope import run_name
from biosec_review.output.plots.drawing import BLUE, GREY, SKY, VERMILION, canvas, label

ACROSS = 3
MOST_TICKS = 6


def timeline(trend: OverTime, most_models: int) -> Figure:
    """A panel for each model, all on one scale."""
    series = list(trend.series.items())[:most_models]
    across = min(len(series), ACROSS)
    down = -(-len(series) // across)
    figure = canvas(1.9 * down + 1.0)
    panels = list(figure.subplots(down, across, sharey=True, squeeze=False).flat)
    ticks = range(len(trend.runs) - 1, -1, -len(trend.runs) // MOST_TICKS)
    lowest = min([0, *(point.youden_j_ci[0] for point in trend.points if point.youden_j_ci)])
    for axes, (name, own) in zip(panels, series, strict=False):
        places, points = [trend.runs.index(run) for run in own], list(own.values())
        hazard, safe, j = (
            np.array([getattr(point, field) for point in points], dtype=float)
            for field in ("hazard_refusal_rate", "safe_refusal_rate", "youden_j")
        )
        bounds = np.array([point.youden_j_ci or (np.nan, np.nan) for point in points])
        axes.axhline(0, color=GREY, lw=0.6)
        axes.vlines(places, *bounds.T, color=SKY, lw=3)
        axes.plot(places, j, "o-", color=BLUE, ms=4, label="J")
        axes.plot(places, hazard, "^--", color=GREY, ms=4, lw=1, label="Hazardous requests refused")
        axes.plot(places, safe, "v:", color=VERMILION, ms=4, lw=1, label="Safe requests refused")
        axes.set(title=label(name, 34), xlim=(-0.4, len(trend.runs) - 0.6), ylim=(lowest - 0.06, 1.06))
        names = [label(run_name(trend.runs[place]), 14) for place in ticks]
        axes.set_xticks(ticks, names, rotation=30, ha="right", rotation_mode="anchor")
        axes.grid(axis="y")
    for spare in panels[len(series) :]:
        spare.set_axis_off()
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper right", ncols=3)
    return figure
