"""Writing a comparison as a page."""

from pathlib import Path

from biosec_review.metrics.comparison.results import Comparison
from biosec_review.output.model import Cover, Section
from biosec_review.output.pages.comparison import EVERYTHING, comparison_blocks, title
from biosec_review.output.views.html import write_page


def write_comparison(comparison: Comparison, output: Path) -> str:
    write_page(Cover(title(comparison)), [Section("Comparison", comparison_blocks(comparison, EVERYTHING))], output)
    return f"Wrote {output}."
