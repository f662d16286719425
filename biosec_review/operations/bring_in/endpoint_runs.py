"""What `collect` and `judge` share: planning the calls, making them, and seeing that all was saved."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

from biosec_review.errors import ReviewError
from biosec_review.output.model import Block
from biosec_review.output.pages.start.endpoint_runs import Advice, report_blocks
from biosec_review.study.intake.publish import Progress
from biosec_review.study.storage.database import Study
from biosec_review.study.storage.opening import open_study
from biosec_review.text import count, fault

if TYPE_CHECKING:
    from biosec_review.importer.endpoints.runner import Plan, RunReport

Say = Callable[[str], None]
Planner = Callable[[Study, Progress], "Plan"]
Closing = tuple[list[Block], dict[str, Any]]
"""What a kind of run adds to the summary, and to its JSON."""


class RunRequest:
    command: ClassVar[str]

    def planner(self, say: Say) -> Planner:
        """Read the request's own files, whose faults are told before the study is opened."""
        raise NotImplementedError

    def advice(self) -> Advice:
        raise NotImplementedError

    def closing(self, study: Study, plan: "Plan") -> Closing:
        return [], {}


class FinishedRun(NamedTuple):
    plan: "Plan"
    report: "RunReport"
    summary: list[Block]
    closing: list[Block]
    more_json: dict[str, Any]

    @property
    def is_complete(self) -> bool:
        return not any(account.left for account in self.report.accounts)


def plan_calls(db: Path, request: RunRequest, progress: Progress, say: Say) -> "Plan":
    """Nothing is sent, and nothing is written."""
    planner = request.planner(say)
    with open_study(db) as study:
        return _planned(study, planner, progress, say, dry_run=True)


def make_calls(
    db: Path, request: RunRequest, progress: Progress, say: Say, watch: Callable[["RunReport"], None]
) -> FinishedRun:
    """Each result is saved as it arrives, so that an interruption keeps what has come."""
    from biosec_review.importer.endpoints.runner import execute, sole_run

    planner = request.planner(say)
    with open_study(db, write=True) as study:
        with sole_run(db, request.command):
            plan = _planned(study, planner, progress, say, dry_run=False)
            report = execute(study, plan, say, watch)
        _check_saved(report)
        closing = ([], {}) if report.interrupted else request.closing(study, plan)
    return FinishedRun(plan, report, report_blocks(plan, report, request.advice()), *closing)


def _planned(study: Study, planner: Planner, progress: Progress, say: Say, dry_run: bool) -> "Plan":
    study.refuse_packet()
    plan = planner(study, progress)
    for warning in [*plan.warnings, *_endpoint_warnings(plan, dry_run)]:
        say(f"Warning: {warning}")
    return plan


def _endpoint_warnings(plan: "Plan", dry_run: bool) -> list[str]:
    from biosec_review.importer.endpoints.keys import read_secrets

    warnings = []
    for endpoint in (task.endpoint for task in plan.tasks if task.planned):
        if endpoint.url.scheme == "http" and not endpoint.local:
            warnings.append(f"{endpoint.id}: text and any key go to {endpoint.host} unencrypted, over http.")
        try:
            read_secrets(endpoint)
        except ReviewError as error:
            if not dry_run:
                raise
            warnings.append(str(error))
    return warnings


def _check_saved(report: "RunReport") -> None:
    if error := report.save_error:
        cause = str(error) if isinstance(error, ReviewError) else fault(error)
        lost = f"{count(report.unsaved, 'result')} could not be saved" if report.unsaved else "Every result was saved"
        raise ReviewError(f"saving failed, so no more calls were made. {cause} {lost}.")
    if report.unsaved:
        raise ReviewError(
            f"stopped with {count(report.unsaved, 'result')} not saved. The next run asks for them again."
        )
