"""Home's slow figures, which a worker process works out."""

from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from biosec_review.output.pages.start.home import HomeFigures, RaisedCheck
from biosec_review.study.storage.opening import open_study
from biosec_review.study.work.selection.criteria import CHECKS, Selection

if TYPE_CHECKING:
    from biosec_review.metrics.audit.outlook import Outlook


class LateFigures(NamedTuple):
    shown: HomeFigures
    outlook: "Outlook | None"
    pace: float | None


def late_figures(path: Path) -> LateFigures:
    from biosec_review.metrics.checks.thresholds import TITLES
    from biosec_review.operations.status import full_status
    from biosec_review.output.pages.start.next_commands import audit_precision

    with open_study(path, verify=False) as study:
        full = full_status(study)
    checks = [
        RaisedCheck(
            name, TITLES[name], len(models), Selection(configs=tuple(models), check=name) if name in CHECKS else None
        )
        for name, models in full.status.checked_models.items()
    ]
    return LateFigures(HomeFigures(checks, audit_precision(full.outlook)), full.outlook, full.pace)
