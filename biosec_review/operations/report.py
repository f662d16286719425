"""Analysing a study as a report asks, and writing the report's page. Statistics load only when a function is called."""

from collections.abc import Sequence
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from biosec_review.files import check_output
from biosec_review.output.model import Block, Cover, Plot

if TYPE_CHECKING:
    from biosec_review.analysis.results import Analysis
    from biosec_review.metrics.calibration.analysis import ReportOptions
    from biosec_review.study.intake.publish import Progress


class ReportRequest(NamedTuple):
    refusal: str = "strict"
    labels: str = "final"
    excluded: tuple[str, ...] = ()
    by: tuple[str, ...] = ()
    seed: int = 0
    run: str | None = None
    title: str = ""
    authors: tuple[str, ...] = ()
    anonymous_raters: bool = False

    @property
    def options(self) -> "ReportOptions":
        from biosec_review.metrics.calibration.analysis import ReportOptions

        return ReportOptions(self.refusal, self.labels, self.excluded, self.by, self.seed, self.run)

    @property
    def cover(self) -> Cover:
        from biosec_review.output.pages.report.chapters import TITLE

        return Cover(self.title.strip() or TITLE, self.authors, date.today().isoformat())


def read_report(db: Path, request: ReportRequest) -> "Analysis":
    from biosec_review.analysis.anonymous import without_rater_names
    from biosec_review.analysis.results import analyse

    report = analyse(db, request.options)
    return without_rater_names(report) if request.anonymous_raters else report


def write_html(report: "Analysis", cover: Cover, plots: Sequence[Plot], output: Path) -> None:
    from biosec_review.output.pages.report.chapters import chapters
    from biosec_review.output.views.html import write_page

    write_page(cover, chapters(report, plots), output)


def write_report(db: Path, request: ReportRequest, output: Path, progress: "Progress") -> list[Block]:
    """The whole report, with its plots, as one page. It holds no text of a prompt or a response."""
    check_output(output)
    progress("reading the study", 0, 3)
    from biosec_review.output.plots.catalog import draw

    report = read_report(db, request)
    progress("drawing the plots", 1, 3)
    plots = draw(report)
    progress("writing the page", 2, 3)
    write_html(report, request.cover, plots, output)
    return [f"Wrote the report to {output.absolute()}. It opens in any browser."]
