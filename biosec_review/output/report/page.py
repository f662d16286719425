"""The report as one page that needs no network."""

from collections.abc import Iterator, Sequence
from importlib.resources import files
from pathlib import Path

import jinja2

from biosec_review.files import replacing
from biosec_review.output.document import Block, Image
from biosec_review.output.report.contents import Report
from biosec_review.output.report.drawing import markup_text
from biosec_review.output.report.layout import TITLE, parts
from biosec_review.output.report.plots import Plot


def _items(report: Report, plots: Sequence[Plot]) -> Iterator[Block | list[Plot]]:
    for part in parts(report):
        heading, *rest = part.blocks
        yield heading
        if own := [plot for plot in plots if plot.name.startswith(part.plots)]:
            yield own
        yield from rest


def linked_blocks(report: Report, plots: Sequence[Plot], folder: Path) -> Iterator[Block | Image]:
    """For Markdown: the whole report, with links to the plots saved in `folder` where the page would show them."""
    for item in _items(report, plots):
        if isinstance(item, list):
            yield from (Image(plot.path(folder).as_posix(), plot.caption) for plot in item)
        else:
            yield item


def write_page(report: Report, plots: Sequence[Plot], path: Path) -> None:
    source = files("biosec_review.output.report")
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
    environment.filters["text"] = markup_text
    page = environment.from_string((source / "page.html").read_text("utf-8")).render(
        title=TITLE,
        css=(source / "page.css").read_text("utf-8"),
        items=[(type(item).__name__, item) for item in _items(report, plots)],
    )
    with replacing(path) as scratch:
        scratch.write_text(page + "\n", encoding="utf-8")
