"""How a table is fitted to a sheet of paper, which cannot scroll. Widths are in characters."""

import re
from typing import NamedTuple

from biosec_review.output.model import Table

SHEET = 116
_GAP = 2
_NAME = 16
"""What a column of names can fold down to."""
_TITLE = 18
"""A longer word in a title may break."""
_SECOND_LINE = re.compile(r" (?=[\[→])")


class Piece(NamedTuple):
    columns: list[int]
    stacked: bool
    """Each interval, or figure after an arrow, goes under the figure before it."""


def lines(cell: str) -> list[str]:
    return _SECOND_LINE.split(cell)


def pieces(table: Table) -> list[Piece]:
    """A table that is too wide even when stacked goes on below, with its names repeated."""
    names, columns = list(range(table.names)), list(range(len(table.columns)))
    if sum(_width(table, column, stacked=False) for column in columns) <= SHEET:
        return [Piece(columns, stacked=False)]
    widths = [_width(table, column, stacked=True) for column in columns]
    groups = [names.copy()]
    for column in columns[table.names :]:
        if groups[-1] != names and sum(widths[each] for each in [*groups[-1], column]) > SHEET:
            groups.append(names.copy())
        groups[-1].append(column)
    return [Piece(group, stacked=True) for group in groups]


def _width(table: Table, column: int, *, stacked: bool) -> int:
    cells = [row[column] for row in table.rows]
    if stacked:
        cells = [line for cell in cells for line in lines(cell)]
    title = min(max(map(len, table.columns[column].split()), default=0) + 1, _TITLE)
    width = max([title, *map(len, cells)])
    if column < table.names:
        width = min(width, _NAME - 4 if stacked else _NAME)
    return width + _GAP
