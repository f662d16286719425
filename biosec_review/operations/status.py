"""All that `status` and Home say of a study, the slow parts too."""

from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from biosec_review.analysis.standing import mean_pace
from biosec_review.analysis.status import Status, read_status
from biosec_review.study.records.identity import Config
from biosec_review.study.storage.database import Study

if TYPE_CHECKING:
    from biosec_review.metrics.audit.outlook import Outlook


class FullStatus(NamedTuple):
    status: Status
    outlook: "Outlook | None" = None
    finding: str = ""

    @property
    def pace(self) -> float | None:
        """Of the raters whose work looks careful."""
        careful = (each for each in self.status.by_rater if each.n and not (each.concerns or each.excluded))
        return mean_pace(record.seconds_per_case for record in careful)


def full_status(study: Study) -> FullStatus:
    """Figures are slow, and worth it only once an audit has labels."""
    status = read_status(study)
    if status.is_packet or "plan" not in status.queues or not status.queues["plan"].done:
        return FullStatus(status)
    from biosec_review.analysis.results import Analysis
    from biosec_review.metrics.calibration.analysis import ReportOptions
    from biosec_review.output.pages.report.opening.answer import answer

    report = Analysis(study, ReportOptions())
    finding = str(answer(report.calibration, report.brief_agreement)) if report.calibration.models else ""
    models: dict[str, list[Config]] = {}
    for check in report.checks:
        models.setdefault(check.check, []).append(check.config)
    return FullStatus(replace(status, checked_models=models), report.outlook, finding)
