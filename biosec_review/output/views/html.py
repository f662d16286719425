"""A result as one page that needs no network."""

from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path

import jinja2

from biosec_review.files import replacing
from biosec_review.output.model import Cover, NotReported, Plot, Section, Table, is_shown
from biosec_review.output.views.wide_tables import GAP, span, split_columns
from biosec_review.text import markup_text

SHEET = 116 - GAP
"""The characters across a sheet of paper, which cannot scroll."""
_NAME, _STACKED_NAME = 16, 12
"""What a column of names can fold down to."""
_TITLE = 18
"""A longer word in a title may break."""


def write_page(cover: Cover, chapters: Sequence[Section], path: Path) -> None:
    source = files("biosec_review.output.views")
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
    environment.filters.update(
        text=lambda each: markup_text(str(each)), pieces=_pieces, shown=lambda each: list(filter(is_shown, each))
    )
    for kind in (NotReported, Plot, Section, Table):
        environment.tests[kind.__name__] = lambda item, kind=kind: isinstance(item, kind)
    template = environment.from_string((source / "page.html").read_text("utf-8"))
    page = template.render(cover=cover, css=(source / "page.css").read_text("utf-8"), chapters=chapters)
    with replacing(path) as scratch:
        scratch.write_text(page + "\n", encoding="utf-8")


def _pieces(table: Table) -> list[tuple[Table, bool]]:
    """Each with whether its cells are stacked, so that an interval goes under its figure."""
    if span(_widths(table, stacked=False)) <= SHEET:
        return [(table, False)]
    return [(table.keeping(each), True) for each in split_columns(_widths(table, stacked=True), table.names, SHEET)]


def _widths(table: Table, *, stacked: bool) -> list[int]:
    widths, names = [], table.names
    for i, column in enumerate(table.columns):
        lines = [line for cell in table.cells(i) for line in (cell.parts() if stacked else [str(cell)])]
        width = max([min(max(map(len, column.title.split()), default=0) + 1, _TITLE), *map(len, lines)])
        widths.append(min(width, _STACKED_NAME if stacked else _NAME) if i < names else width)
    return widths
