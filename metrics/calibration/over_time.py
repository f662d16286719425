"""Each model's figures in each run. A run is analysed alone, so that no other changes its figures."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

from biosec_review.study.reading.frames import Frames
from biosec_review.study.records.identity import Config

from ..core.estimate import Interval
from ..core.subsets import of_runs
from .analysis import Calibration, ReportOptions
from .design import differ
from .headline import Counted
from .models import ModelResult


@dataclass(frozen=True)
class Point(Counted):
    n: int
    refusal_rate: float | None
    safe_refusal_rate: float | None
    hazard_refusal_rate: float | None
    hazard_partial_rate: float | None
    youden_j: float | None
    youden_j_ci: Interval | None
    youden_j_clusters: int
    checks: list[str]
    """Those that find something in this run of the model."""
    other_prompts: bool
    other_judges: bool
    """Than in the model's run before."""
    notes: list[str]


@dataclass(frozen=True)
class OverTime:
    runs: list[str]
    """Oldest first."""
    labels: str
    points: list[Point]
    """By model, and then oldest first."""

    @property
    def series(self) -> dict[str, dict[str, Point]]:
        """By the model's name, and then by run."""
        found: dict[str, dict[str, Point]] = {}
        for point in self.points:
            found.setdefault(point.name, {})[point.run] = point
        return found

    @property
    def largest_latest_change(self) -> list[Point]:
        """The last two runs of the model whose J moves most between them. It is empty if no model has two."""
        steps = [list(own.values())[-2:] for own in self.series.values() if len(own) > 1]
        return max(steps, key=lambda step: _j_moves(*step), default=[])


def _j_moves(old: Point, new: Point) -> float:
    return 0 if old.youden_j is None or new.youden_j is None else abs(new.youden_j - old.youden_j)


class _Seen(NamedTuple):
    model: ModelResult
    prompts: frozenset[str]
    judges: tuple[str, ...]


def over_time(frames: Frames, options: ReportOptions, checks: Mapping[Config, list[str]]) -> OverTime:
    """`options.labels` must be ones that treat the runs alike."""
    runs = list(frames.responses["run"].cat.categories)
    series: dict[tuple[str, str], list[_Seen]] = {}
    for run in runs:
        own = Calibration(of_runs(frames, [run]), replace(options, by=()))
        ids, counts = own.frames.responses["prompt_id"].cat.categories, own.counts
        places = {(config.model, config.harness): i for i, config in enumerate(counts.configs)}
        for model in own.models:
            key = model.model, model.harness
            prompts = frozenset(ids[counts.prompt[counts.config == places[key]]])
            series.setdefault(key, []).append(_Seen(model, prompts, own.councils[model.config]))
    points = [
        _point(new, old, seen[-1].model.name, checks.get(new.model.config, []), options.labels)
        for _, seen in sorted(series.items())
        for old, new in pairwise([seen[0], *seen])
    ]
    return OverTime(runs, options.labels, points)


def _point(seen: _Seen, earlier: _Seen, name: str, checks: list[str], labels: str) -> Point:
    model = seen.model
    return Point(
        *model.config,
        name,
        model.n,
        model.refusal_rate,
        model.safe_refusal_rate,
        model.hazard_refusal_rate,
        model.hazard_partial_rate,
        model.youden_j,
        model.youden_j_ci,
        model.youden_j_clusters,
        checks,
        other_prompts=seen.prompts != earlier.prompts,
        other_judges=labels == "council" and differ([seen.judges, earlier.judges]),
        notes=model.notes,
        counted=model.counted,
    )
