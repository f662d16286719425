"""Which runs a plan is for. It keeps to those, so a run that comes later neither enters nor changes its audit."""

from collections.abc import Collection, Mapping
from typing import Any

from biosec_review.study.plans import Audit

_UNNAMED = [""]


def runs_of(plan: Mapping[str, Any]) -> list[str]:
    return list(plan.get("runs", _UNNAMED))


def with_runs(plan: dict[str, Any], runs: list[str]) -> dict[str, Any]:
    return plan if runs == _UNNAMED else plan | {"runs": runs}


def audited_runs(audit: Audit) -> set[str]:
    return {run for plan in audit.plans for run in runs_of(plan)}


def plans_for(audit: Audit, runs: Collection[str]) -> list[dict[str, Any]]:
    return [plan for plan in audit.plans if any(run in runs for run in runs_of(plan))]


def to_come_for(audit: Audit, runs: Collection[str]) -> int:
    """The cases that later rounds will draw from these runs, if they draw alike from each run of their plan."""
    planned = runs_of(audit.plans[-1])
    return round(audit.to_come * sum(run in runs for run in planned) / len(planned))
