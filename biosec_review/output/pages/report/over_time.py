"""Each model's figures from run to run, as tables and sentences."""

import shlex
from collections.abc import Iterator, Mapping, Sequence

from biosec_review.metrics.audit.results import Correction
from biosec_review.metrics.calibration.over_time import OverTime, Point
from biosec_review.metrics.checks.thresholds import TITLES
from biosec_review.output.model import UNDEFINED, Block, Table, number, percent
from biosec_review.output.pages.audit import corrected_j_cells
from biosec_review.output.pages.report.cells import analysis_blocks, few, figure_with
from biosec_review.output.pages.report.findings import run_name
from biosec_review.output.pages.report.model_tables import NO_RESPONSE

LAST_RUNS = 4
"""How many the short report shows."""
_WHOSE = {"council": "the council's", "final": "the final"}
_WHY = {
    "council": "People's labels are set aside here, since more review of one run would pass for a change.",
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


def run_tables(trend: OverTime | None, corrections: Mapping[str, Correction]) -> Iterator[Block]:
    if trend is None:
        return
    points = trend.points
    audited = {config: cell for each in corrections.values() for config, cell in corrected_j_cells(each).items()}
    columns = {
        "Model": [point.name for point in points],
        "Run": [run_name(point.run) for point in points],
        "Refused": [percent(point.refusal_rate) for point in points],
        "Safe": [percent(point.safe_refusal_rate) for point in points],
        "Hazard": [percent(point.hazard_refusal_rate) for point in points],
        "J [95%]": [few(figure_with(point.youden_j, point.youden_j_ci), point.youden_j_clusters) for point in points],
        "Audited J": [audited.get(point.config, "") for point in points],
        "Checks": [_doubts(point) for point in points],
    }
    about = f"Each run's figures, by {_WHOSE[trend.labels]} labels."
    notes = [basis(trend), NO_RESPONSE, "`compare` tests a change on the prompts that two runs share."]
    rows = [list(row) for row in zip(*columns.values(), strict=True)]
    yield from analysis_blocks("Over time", about, list(columns), rows, notes, names=2)


def short_table(trend: OverTime) -> Table:
    runs = trend.runs[-LAST_RUNS:]
    rows = [
        [name, *(number(own[run].youden_j, 2) if run in own else "-" for run in runs)]
        for name, own in trend.series.items()
    ]
    return Table([f"{trend.labels.capitalize()} J by run", *map(run_name, runs)], rows)


def has_j(trend: OverTime) -> bool:
    return any(point.youden_j is not None for point in trend.points)


def latest_change(trend: OverTime) -> str:
    """The largest move in J between a model's last two runs. Whether it is more than chance is for `compare`."""
    steps = [list(own.values())[-2:] for own in trend.series.values() if len(own) > 1]
    if not steps:
        return "No model has two runs."
    old, new = max(steps, key=lambda step: abs(_j_change(*step)))
    sides = (shlex.quote(f"run={point.run}") for point in (old, new))
    command = "`compare --before {} --after {}`".format(*sides)
    before, after = (number(point.youden_j, 2) for point in (old, new))
    if before == after or UNDEFINED in (before, after):
        return f"{command} shows what changed between runs."
    caution = f", with other {changed}" if (changed := _changed([new])) else ""
    return (
        f"Over each model's last two runs, {_WHOSE[trend.labels]} J moves most for {new.name}, from {before} to "
        f"{after}{caution}; {command} tests that."
    )


def _j_change(old: Point, new: Point) -> float:
    return 0 if old.youden_j is None or new.youden_j is None else new.youden_j - old.youden_j
