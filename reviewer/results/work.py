"""What these screens ask of the worker. Each function imports its own statistics, which are slow to load."""

from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from biosec_review.operations.report import ReportRequest
from biosec_review.output.model import Block
from biosec_review.study.reading.blind_cases import held_back
from biosec_review.study.records.identity import Config
from biosec_review.study.storage.opening import open_study

if TYPE_CHECKING:
    from biosec_review.analysis.results import Analysis


class Viewing(NamedTuple):
    """Who looks at which figures."""

    request: ReportRequest = ReportRequest()
    rater: str = ""
    at_blind_desk: bool = False

    def is_blind(self, path: Path) -> bool:
        with open_study(path, verify=False) as study:
            return self.at_blind_desk or bool(held_back(study, self.rater))


def _analysis(request: ReportRequest, path: Path) -> "Analysis":
    from biosec_review.analysis.last_analysis import current_analysis

    return current_analysis(path, request.options)


def results_page(viewing: Viewing, path: Path) -> list[Block]:
    from biosec_review.operations.run_order import run_order_warning
    from biosec_review.output.pages.report.in_app import results_blocks

    report, warning = _analysis(viewing.request, path), run_order_warning(path)
    return results_blocks(report, [warning] if warning else [], blind=viewing.is_blind(path))


def model_page(config: Config, viewing: Viewing, path: Path) -> list[Block]:
    """A run that is not the model's latest is analysed alone."""
    from biosec_review.output.pages.report.in_app import model_screen_blocks

    report = _analysis(viewing.request, path)
    if config not in report.calibration.as_labelled and config.run in report.runs:
        report = _analysis(viewing.request._replace(run=config.run), path)
    return model_screen_blocks(report, config, blind=viewing.is_blind(path))


def full_report_page(viewing: Viewing, path: Path) -> list[Block]:
    from biosec_review.output.pages.report.in_app import full_report_blocks

    return full_report_blocks(_analysis(viewing.request, path), blind=viewing.is_blind(path))
