"""The report as one page that needs no network."""

from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path

import jinja2

from biosec_review.files import replacing
from biosec_review.output.model import Heading, Missing, Paragraph, Table
from biosec_review.output.pages.report.chapters import Chapter, Cover, chapters
from biosec_review.output.pages.report.contents import Report
from biosec_review.output.plots.catalog import Plot
from biosec_review.output.plots.drawing import markup_text
from biosec_review.output.views import wide_tables


def write_page(report: Report, cover: Cover, plots: Sequence[Plot], path: Path) -> None:
    write_chapters(chapters(report, [plot.name for plot in plots]), cover, plots, path)


def write_chapters(contents: Sequence[Chapter], cover: Cover, plots: Sequence[Plot], path: Path) -> None:
    source = files("biosec_review.output.views")
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
    environment.filters.update(text=markup_text, lines=wide_tables.lines, pieces=wide_tables.pieces)
    for kind in (Heading, Missing, Paragraph, Table):
        environment.tests[kind.__name__] = lambda item, kind=kind: isinstance(item, kind)
    page = environment.from_string((source / "page.html").read_text("utf-8")).render(
        cover=cover,
        css=(source / "page.css").read_text("utf-8"),
        chapters=contents,
        items=lambda part: part.with_plots({plot.name: plot for plot in plots}),
    )
    with replacing(path) as scratch:
        scratch.write_text(page + "\n", encoding="utf-8")
