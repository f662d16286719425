"""Which runs and models a plan is for. It keeps to those, so a later run neither enters nor changes its audit."""

from collections.abc import Collection, Mapping
from typing import Any

from biosec_review.study.reading.frames import Frames
from biosec_review.study.records.identity import Config
from biosec_review.study.work.plans import Audit

from ..core.arrays import Mask

_UNNAMED = [""]


def runs_of(plan: Mapping[str, Any]) -> list[str]:
    return list(plan.get("runs", _UNNAMED))


def with_runs(plan: dict[str, Any], runs: list[str]) -> dict[str, Any]:
    return plan if runs == _UNNAMED else plan | {"runs": runs}


def covers(plan: Mapping[str, Any], config: Config) -> bool:
    """A plan that names no model is for all."""
    return config.run in runs_of(plan) and config.model in (plan.get("models") or [config.model])


def in_plan(frames: Frames, plan: Mapping[str, Any]) -> Mask:
    """`covers` for each response."""
    responses, models = frames.responses, plan.get("models")
    found: Mask = (
        responses["run"].isin(runs_of(plan)) & (responses["model"].isin(models) if models else True)
    ).to_numpy()
    return found


def plans_for(audit: Audit, configs: Collection[Config]) -> list[dict[str, Any]]:
    return [plan for plan in audit.plans if any(covers(plan, config) for config in configs)]


def in_rounds(plans: Collection[Mapping[str, Any]]) -> bool:
    """Whether any of these was split into rounds, so that its predictor could learn from the audit itself."""
    return any(plan.get("rounds") for plan in plans)


def to_come_for(audit: Audit, configs: Collection[Config]) -> int:
    """The cases that later rounds will draw from the runs of these, if they draw alike from each run of their plan."""
    plan = audit.plans[-1]
    return round(audit.to_come * len({config.run for config in configs if covers(plan, config)}) / len(runs_of(plan)))
