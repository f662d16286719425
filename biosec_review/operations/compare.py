"""Writing a comparison as a release record."""

from datetime import date
from pathlib import Path

from biosec_review.metrics.comparison.results import Comparison
from biosec_review.output.model import Cover
from biosec_review.output.pages.comparison.decision import title
from biosec_review.output.pages.comparison.record import chapters, record
from biosec_review.output.pages.comparison.room import EVERYTHING, PULL_REQUEST
from biosec_review.output.views import markdown


def comparison_markdown(comparison: Comparison, *, full: bool) -> str:
    return markdown.render(record(comparison, EVERYTHING if full else PULL_REQUEST, date.today().isoformat()), 3)


def write_comparison(comparison: Comparison, output: Path) -> str:
    from biosec_review.output.pages.report.chapters import for_reading
    from biosec_review.output.plots.limits import changes_against_limits
    from biosec_review.output.views.html import write_page

    cover = Cover(title(comparison), date=date.today().isoformat())
    write_page(cover, for_reading(chapters(comparison, EVERYTHING, changes_against_limits(comparison))), output)
    return f"Wrote the comparison to {output}."
