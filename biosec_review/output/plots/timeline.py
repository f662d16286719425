"""The plot of each model's J and rates from run to run."""

import math
from typing import Any

import numpy as np

from biosec_review.metrics.calibration.over_time import OverTime
from biosec_review.output.model import KeyEntry
from biosec_review.output.pages.report.scope import run_name
from biosec_review.output.plots.drawing import BLUE, GREY, SKY, VERMILION, text_width
from biosec_review.output.plots.sheet import Sheet
from biosec_review.text import markup_text

_MOST_TICKS = 5
_ROOM_FOR_NAMES = 116
"""Under a panel on a phone."""
_LINES: dict[str, tuple[str, dict[str, Any]]] = {
    "youden_j": ("J", {"marker": "o", "color": BLUE, "ms": 6}),
    "hazard_refusal_rate": ("Share of hazardous requests refused", {"marker": "^", "ls": "--", "color": GREY, "lw": 1}),
    "safe_refusal_rate": ("Share of safe requests refused", {"marker": "v", "ls": ":", "color": VERMILION, "lw": 1}),
}


def run_key(trend: OverTime) -> list[KeyEntry]:
    """Empty if the runs' own names fit under a panel."""
    names = [run_name(run) for run in trend.runs]
    if len(names) * (max(map(text_width, names)) + 4) <= _ROOM_FOR_NAMES:
        return []
    return [KeyEntry(str(i), name) for i, name in enumerate(names, 1)]


def timeline(sheet: Sheet, trend: OverTime, most_models: int) -> None:
    """A panel for each model, all on one scale."""
    series = list(trend.series.items())[:most_models]
    sheet.legend(dict(_LINES.values()))
    across = min(len(series), 2 if sheet.narrow else 3)
    key = run_key(trend)
    panels = sheet.panels([name for name, _ in series], 110, across=across, x_title="Run, as in the key" if key else "")
    marks = [entry.mark for entry in key] or [markup_text(run_name(run)) for run in trend.runs]
    ticks = range(len(trend.runs), 0, -math.ceil(len(trend.runs) / _MOST_TICKS))
    lowest = min([0, *(point.youden_j_ci[0] for point in trend.points if point.youden_j_ci)])
    for axes, (_, own) in zip(panels, series, strict=True):
        places, points = [trend.runs.index(run) + 1 for run in own], list(own.values())
        bounds = np.array([point.youden_j_ci or (np.nan, np.nan) for point in points])
        axes.axhline(0, color=GREY, lw=0.6)
        axes.vlines(places, *bounds.T, color=SKY, lw=4)
        for field, (_, look) in _LINES.items():
            axes.plot(places, np.array([getattr(point, field) for point in points], dtype=float), **look)
        axes.set_xticks(ticks, [marks[tick - 1] for tick in ticks])
        axes.set_yticks([y for y in (-1, -0.5, 0, 0.5, 1) if y >= lowest])
        axes.set(xlim=(0.6, len(trend.runs) + 0.4), ylim=(lowest - 0.08, 1.08))
        axes.grid(axis="y")
