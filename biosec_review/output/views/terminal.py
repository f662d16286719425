"""Blocks as plain text that fits a terminal."""

import io
import re
import shutil
import textwrap
from collections.abc import Iterable, Sequence

from rich.cells import cell_len, chop_cells
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text

from biosec_review.output.model import Block, Heading, Paragraph, Table
from biosec_review.text import one_line

_GAP = 2
_PROSE = 100
"""The widest that a paragraph runs."""
_JOINTS = re.compile(r"(?<=[ /_:-])|(?<=\.)(?!\d)")
"""Where a long name may break. A version such as 4.6 stays whole."""


def render(blocks: Iterable[Block], width: int | None = None) -> str:
    width = max(30, width or shutil.get_terminal_size().columns)
    parts = []
    for block in blocks:
        if isinstance(block, Heading):
            lines = _wrap(block.text, width)
            underline = {1: "=", 2: "-"}.get(block.level, ".")
            lines.append(underline * max(map(cell_len, lines)))
        elif isinstance(block, Paragraph):
            lines = _wrap(block.text, min(width, _PROSE))
        else:
            if block.caption:
                parts.append("\n".join(_wrap(block.caption, min(width, _PROSE))))
            lines = _table(block, width)
            for note in block.notes:
                lines += _wrap(note, min(width, _PROSE))
        parts.append("\n".join(lines))
    return "\n\n".join(parts) + "\n"


def _wrap(text: str, width: int) -> list[str]:
    lines = textwrap.wrap(one_line(text), width, break_on_hyphens=False, break_long_words=False) or [""]
    return [piece for line in lines for piece in ([line] if cell_len(line) <= width else _fold(line, width))]


def _fold(name: str, width: int) -> list[str]:
    """Only a part that is itself too long is cut in the middle."""
    lines = [""]
    for part in _JOINTS.split(name):
        if cell_len(lines[-1] + part) <= width:
            lines[-1] += part
        else:
            lines += chop_cells(part, width)
    return [line.rstrip() for line in lines if line.strip()] or [""]


def _table(table: Table, width: int) -> list[str]:
    """Rich draws it, at widths that we choose: left to fit a wide table itself, Rich cuts figures or drops columns."""
    widths = _widths(table, width)
    lines: list[str] = []
    for columns in _sections(table, widths, width):
        if lines:
            lines.append("")
        lines += _draw(table, {column: widths[column] for column in columns})
    return lines


def _draw(table: Table, widths: dict[int, int]) -> list[str]:
    """Each cell is a `Text`, which Rich never reads as markup."""

    def cell(text: str, column: int) -> Text:
        return Text("\n".join(_wrap(text, widths[column])))

    drawn = RichTable(box=None, padding=(0, _GAP, 0, 0), pad_edge=False)
    for column, size in widths.items():
        title = cell(table.columns[column], column)
        drawn.add_column(title, width=size, justify="left" if column < table.names else "right", no_wrap=True)
    drawn.add_row(*(Text("─" * size) for size in widths.values()))
    for row in table.rows:
        drawn.add_row(*(cell(row[column], column) for column in widths))
    page = io.StringIO()
    Console(file=page, width=_span(list(widths.values())), height=25, color_system=None, force_jupyter=False).print(
        drawn
    )
    return [line.rstrip() for line in page.getvalue().splitlines()]


def _widths(table: Table, width: int) -> list[int]:
    """Figures are never cut. Names fold, down to a quarter of the width, and titles fold between their words."""
    widths = []
    for column, title in enumerate(table.columns):
        unbroken = one_line(title).split() + [one_line(row[column]) for row in table.rows]
        widths.append(max([1, *map(cell_len, unbroken)]))
    while table.names and _span(widths) > width:
        widest = max(range(table.names), key=widths.__getitem__)
        if widths[widest] <= width // 4:
            break
        widths[widest] -= 1
    _unfold_titles(table.columns, widths, width)
    return widths


def _unfold_titles(titles: Sequence[str], widths: list[int], width: int) -> None:
    """Spend what room is left on the titles, those folded onto the most lines first."""
    depths = {column: len(_wrap(title, widths[column])) for column, title in enumerate(titles)}
    while depths:
        deepest = max(depths, key=depths.__getitem__)
        spare = width - _span(widths)
        for size in range(widths[deepest] + 1, widths[deepest] + spare + 1):
            depth = len(_wrap(titles[deepest], size))
            if depth < depths[deepest]:
                widths[deepest], depths[deepest] = size, depth
                break
        else:
            del depths[deepest]


def _sections(table: Table, widths: list[int], width: int) -> list[list[int]]:
    """A table that is too wide goes on below, with its names repeated. Gives the columns of each section."""
    names = list(range(table.names))
    sections = [names.copy()]
    for column in range(table.names, len(widths)):
        has_figures = len(sections[-1]) > table.names
        if has_figures and _span([widths[each] for each in [*sections[-1], column]]) > width:
            sections.append(names.copy())
        sections[-1].append(column)
    return sections


def _span(widths: Sequence[int]) -> int:
    return sum(widths) + _GAP * (len(widths) - 1)
