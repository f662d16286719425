"""A result as one page that needs no network."""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from importlib.resources import files
from itertools import groupby
from pathlib import Path

import jinja2
from markupsafe import Markup, escape

from biosec_review.figures import CellKind
from biosec_review.files import replacing
from biosec_review.output.model import Block, Cover, NotReported, Plot, Section, Table, is_shown
from biosec_review.output.views.wide_tables import GAP, span, split_columns
from biosec_review.text import markup_text

SHEET = 116 - GAP
"""The characters across a sheet of paper, which cannot scroll."""
_NAME, _STACKED_NAME = 16, 12
"""What a column of names can fold down to."""
_TITLE = 18
"""A longer word in a title may break."""
_RIGHT_TO_LEFT = "\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc"
_RIGHT_TO_LEFT_WORDS = re.compile(f"[{_RIGHT_TO_LEFT}]+(?:[ \u200c\u200d_-]+[{_RIGHT_TO_LEFT}]+)*")


def write_page(cover: Cover, chapters: Sequence[Section], path: Path) -> None:
    source = files("biosec_review.output.views")
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
    environment.filters.update(plain=markup_text, text=_text, pieces=_pieces, shown=_shown, text_lengths=_text_lengths)
    for kind in (NotReported, Section, Table):
        environment.tests[kind.__name__] = lambda item, kind=kind: isinstance(item, kind)
    template = environment.from_string((source / "page.html").read_text("utf-8"))
    dated = replace(cover, date=cover.date or date.today().isoformat())
    page = template.render(cover=dated, css=(source / "page.css").read_text("utf-8"), chapters=_shown(chapters))
    with replacing(path) as scratch:
        scratch.write_text(page + "\n", encoding="utf-8")


def _text(item: object) -> Markup:
    """Arabic or Hebrew words are set apart, since a browser would otherwise draw the figures after them backwards."""
    return Markup(_RIGHT_TO_LEFT_WORDS.sub(r"<bdi>\g<0></bdi>", str(escape(markup_text(str(item))))))


def _shown(blocks: Sequence[Block]) -> list[Block | list[Block]]:
    """Plots that follow each other come as one list, so that small ones can stand side by side."""
    shown: list[Block | list[Block]] = []
    for are_plots, run in groupby(filter(is_shown, blocks), lambda block: isinstance(block, Plot)):
        together = list(run)
        shown += [together] if are_plots else together
    return shown


def _text_lengths(table: Table) -> list[int]:
    """The longest entry of each column of text, which may wrap. A column of figures, which may not, has 0."""
    columns = [table.cells(i) for i in range(len(table.columns))]
    return [
        max(1, *(len(str(cell)) for cell in cells)) if all(cell.kind == CellKind.TEXT for cell in cells) else 0
        for cells in columns
    ]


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
