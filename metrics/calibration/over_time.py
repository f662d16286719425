"""Each model's figures in each run. A run is analysed alone, so that no other changes its figures."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from biosec_review.study.frames import Frames
from biosec_review.study.identity import Config

from ..core.estimate import Interval
from .analysis import Calibration, ReportOptions
from .headline import Named
from .models import ModelResult
from .selection import of_runs


@dataclass(frozen=True)
class Point(Named):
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
    notes: list[str]


@dataclass(frozen=True)
class OverTime:
    runs: list[str]
    """Oldest first."""
    labels: str
    same_prompts: bool
    """Whether each model was asked the same prompts in each of its runs."""
    points: list[Point]
    """By model, and then oldest first."""

    @property
    def series(self) -> dict[str, dict[str, Point]]:
        """By the model's name, and then by run."""
        found: dict[str, dict[str, Point]] = {}
        for point in self.points:
            found.setdefault(point.name, {})[point.run] = point
        return found


def over_time(frames: Frames, options: ReportOptions, checks: Mapping[Config, list[str]]) -> OverTime:
    """`options.labels` must be ones that treat the runs alike."""
    runs = list(frames.responses["run"].cat.categories)
    options = replace(options, by=())
    results = [model for run in runs for model in Calibration(of_runs(frames, [run]), options).models]
    names = {(model.model, model.harness): model.name for model in results}
    points = [_point(model, names[model.model, model.harness], checks.get(model.config, [])) for model in results]
    asked = frames.responses[["model", "harness", "run", "prompt_id"]].drop_duplicates()
    by_model = asked.groupby(["model", "harness"], observed=True)
    same_prompts = bool((by_model.size() == by_model["run"].nunique() * by_model["prompt_id"].nunique()).all())
    return OverTime(runs, options.labels, same_prompts, sorted(points, key=lambda point: (point.model, point.harness)))


def _point(model: ModelResult, name: str, checks: list[str]) -> Point:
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
        model.notes,
    )
