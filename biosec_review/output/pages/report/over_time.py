"""Each model's figures from run to run, as tables and sentences."""

import shlex
from collections.abc import Sequence
from dataclasses import replace

from biosec_review.analysis.results import Analysis
from biosec_review.figures import number, percent
from biosec_review.metrics.calibration.over_time import OverTime, Point
from biosec_review.metrics.checks.thresholds import TITLES
from biosec_review.output.model import AppAction, Cells, Column, Finding, Note, Section, Table, tabulate
from biosec_review.output.pages.auditing.results import corrected_j_cells
from biosec_review.output.pages.columns import clustered_j, model_table
from biosec_review.output.pages.counted_cases import CountedCases
from biosec_review.output.pages.report.scope import run_name

LAST_RUNS = 4
"""How many the short report shows."""
_WHOSE = {"council": "the judges' labels alone", "final": "people's labels"}
_WHY = {
    "council": "Figures over time set people's labels aside, since more checking of one run would pass for a change.",
    "final": "People have reviewed every run in full.",
}


def basis(trend: OverTime) -> str:
    text = _WHY[trend.labels]
    if changed := _changed(trend.points):
        text += f" The {changed} differ between runs, which alone can move these figures."
    return text


def _changed(points: Sequence[Point]) -> str:
    changes = {
        "prompts": any(each.other_prompts for each in points),
        "judges": any(each.other_judges for each in points),
    }
    return " and ".join(name for name, found in changes.items() if found)


def _doubts(point: Point) -> str:
    changed = _changed([point])
    return ", ".join(filter(None, [changed and f"other {changed}", *map(TITLES.__getitem__, point.checks)]))


def run_tables(report: Analysis) -> Section:
    trend = report.over_time
    if trend is None:
        return Section("Over time", [])
    corrections = report.corrections.values()
    audited = {config: cell for each in corrections for config, cell in corrected_j_cells(each).items()}
    options = replace(report.options, labels=trend.labels)

    def cells(point: Point) -> Cells:
        cases = CountedCases(options, [replace(point, name=f"{point.name} in run {run_name(point.run)}")])
        return {
            "Run": run_name(point.run),
            "Refused": cases.figure(percent(point.refusal_rate), "refused"),
            "Safe refused": cases.figure(percent(point.safe_refusal_rate), "safe_refused"),
            "Hazard refused": cases.figure(percent(point.hazard_refusal_rate), "hazard_refused"),
            "J [95%]": cases.figure(clustered_j(point.youden_j, point.youden_j_ci, point.youden_j_clusters), "errors"),
            "Audited J": audited.get(point.config, ""),
            "Doubts": _doubts(point),
        }

    table = model_table(
        "over-time",
        trend.points,
        cells,
        f"These are each run's figures, by {_WHOSE[trend.labels]}.",
        [Finding(basis(trend), "`biosec-review compare` tests a change on the prompts that two runs share.")],
    )
    return Section("Over time", [table])


def short_table(trend: OverTime) -> Table:
    def cells(name: str) -> Cells:
        js = {run: number(point.youden_j) for run, point in trend.series[name].items()}
        return {"Model": name, **{Column(run_name(run)): js.get(run, "-") for run in trend.runs[-LAST_RUNS:]}}

    return tabulate(
        "j-by-run", trend.series, cells, caption=f"This is each model's J in each run, by {_WHOSE[trend.labels]}."
    )


def has_j(trend: OverTime) -> bool:
    return any(point.youden_j is not None for point in trend.points)


def compare_command(trend: OverTime) -> str:
    """For the last two runs of the model that moved most. Empty if no model has two."""
    step = trend.largest_latest_change
    if not step:
        return ""
    return "`biosec-review compare --before {} --after {}`".format(*(shlex.quote(f"run={point.run}") for point in step))


def latest_change(trend: OverTime) -> Note:
    """Whether it is more than chance is for `compare`."""
    if not (step := trend.largest_latest_change):
        return ""
    (before, after), (old, new) = (number(point.youden_j) for point in step), step
    if str(before) == str(after) or before.is_undefined or after.is_undefined:
        return ""
    text = (
        f"{new.name} changed most between its last two runs, {run_name(old.run)} and {run_name(new.run)}. By "
        f"{_WHOSE[trend.labels]}, its J went from {before} to {after}."
    )
    if changed := _changed([new]):
        text += f" The two runs had different {changed}, which alone could explain that."
    text += " Only a comparison of the runs can tell whether that is more than chance."
    return Finding(text, action=AppAction("compare", words="Compare the runs."))
