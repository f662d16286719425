"""A result as plain text that fits a terminal."""

import io
import re
import shutil
import textwrap
from collections.abc import Iterable, Iterator, Sequence

from rich.cells import cell_len, chop_cells
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text

from biosec_review.output.model import Block, Plot, Section, Table, walk
from biosec_review.output.views.wide_tables import GAP, span, split_columns
from biosec_review.text import one_line

_PROSE = 100
"""The widest that a paragraph runs."""
_JOINTS = re.compile(r"(?<=[ /_:-])|(?<=\.)(?!\d)")
"""Where a long name may break. A version such as 4.6 stays whole."""


def render(blocks: Iterable[Block], width: int | None = None) -> str:
    width = max(30, width or shutil.get_terminal_size().columns)
    return "\n\n".join("\n".join(lines) for each in walk(blocks) for lines in _paragraphs(*each, width)) + "\n"


def fitted(table: Table, width: int) -> tuple[Table, list[int], list[list[str]]]:
    """The columns that stay at this width, how wide each is, and the lines of each one's title."""
    table = _narrowed(table, width)
    widths = _widths(table, width)
    return table, widths, [_wrap(column.title, size) for column, size in zip(table.columns, widths, strict=True)]


def _paragraphs(block: Block, depth: int, width: int) -> Iterator[list[str]]:
    prose = min(width, _PROSE)
    if isinstance(block, Section):
        lines = _wrap(block.title, width)
        yield [*lines, "=-."[min(depth, 2)] * max(map(cell_len, lines))]
    elif isinstance(block, Table):
        if block.caption:
            yield _wrap(block.caption, prose)
        table, widths, _ = fitted(block, width)
        pieces = split_columns(widths, table.names, width)
        *first, last = (_draw(table.keeping(piece), [widths[column] for column in piece]) for piece in pieces)
        yield from first
        yield last + [line for note in table.all_notes for line in _wrap(note, prose)]
    elif not isinstance(block, Plot):
        yield _wrap(str(block), prose)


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


def _draw(table: Table, widths: Sequence[int]) -> list[str]:
    """Rich draws it, at widths that we choose: left to fit a wide table itself, Rich cuts figures or drops columns."""

    def texts(cells: Iterable[object]) -> list[Text]:
        """Rich never reads a `Text` as markup."""
        return [Text("\n".join(_wrap(str(cell), size))) for cell, size in zip(cells, widths, strict=True)]

    drawn, names = RichTable(box=None, padding=(0, GAP, 0, 0), pad_edge=False), table.names
    for i, title in enumerate(texts(column.title for column in table.columns)):
        drawn.add_column(title, width=widths[i], justify="left" if i < names else "right", no_wrap=True)
    drawn.add_row(*texts("─" * size for size in widths))
    for row in table.rows:
        drawn.add_row(*texts(row.cells))
    page = io.StringIO()
    Console(file=page, width=span(widths), height=25, color_system=None, force_jupyter=False).print(drawn)
    return [line.rstrip() for line in page.getvalue().splitlines()]


def _unbroken(table: Table) -> list[int]:
    """Each column's width, with its cells whole and its title folded between words."""
    return [
        max([1, *(cell_len(one_line(str(each))) for each in (*column.title.split(), *table.cells(i)))])
        for i, column in enumerate(table.columns)
    ]


def _narrowed(table: Table, width: int) -> Table:
    """Without the columns that give way, as far as that is needed for each row to keep to one line."""
    while (readiest := max(column.gives_way for column in table.columns)) and span(_unbroken(table)) > width:
        table = table.keeping([i for i, column in enumerate(table.columns) if column.gives_way < readiest])
    return table


def _widths(table: Table, width: int) -> list[int]:
    """Figures are never cut. Names fold, down to a quarter of the width, and titles fold between their words."""
    widths, names = _unbroken(table), table.names
    while names and span(widths) > width:
        widest = max(range(names), key=widths.__getitem__)
        if widths[widest] <= width // 4:
            break
        widths[widest] -= 1
    _unfold_titles([column.title for column in table.columns], widths, width)
    return widths


def _unfold_titles(titles: Sequence[str], widths: list[int], width: int) -> None:
    """Spend what room is left on the titles, those folded onto the most lines first."""
    depths = {column: len(_wrap(title, widths[column])) for column, title in enumerate(titles)}
    while depths:
        deepest = max(depths, key=depths.__getitem__)
        spare = width - span(widths)
        for size in range(widths[deepest] + 1, widths[deepest] + spare + 1):
            depth = len(_wrap(titles[deepest], size))
            if depth < depths[deepest]:
                widths[deepest], depths[deepest] = size, depth
                break
        else:
            del depths[deepest]
