"""Columns, and the dotted paths to what is nested in them."""

import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from biosec_review.text import one_line

from ..formats.json_stream import decode
from ..formats.table import SourceTable, Unreadable
from ..limits import MAX_COLUMNS
from ..values.spelling import squash, storable

EACH = "*"
"""A step that stands for every item of a list."""


class FileColumn(NamedTuple):
    name: str
    position: int
    path: tuple[str, ...] = ()
    """Steps into the JSON that the cell holds."""


def find_column(names: Sequence[str], wanted: str) -> FileColumn | None:
    """A column by its name, however that is spelled, or by a dotted path into one."""
    steps = wanted.strip().split(".")
    for same in (str, squash):
        spelled = [same(name) for name in names]
        for cut in range(len(steps), 0, -1):
            if (head := same(".".join(steps[:cut]))) and head in spelled:
                at = spelled.index(head)
                return FileColumn(".".join([names[at], *steps[cut:]]), at, tuple(steps[cut:]))
    scorer = f"scores.{wanted}"
    return FileColumn(scorer, names.index(scorer)) if scorer in names else None


def unpacked(cell: Any) -> Any:
    """A cell in which more is expected, with text read as JSON."""
    if not isinstance(cell, str):
        return cell
    try:
        return decode(cell) if cell.strip() else None
    except ValueError:
        return Unreadable("is inside a cell that is not valid JSON")


def dig(cell: Any, path: Sequence[str]) -> Any:
    """Follow a dotted path. A number picks from a list, and text on the way is read as JSON."""
    for step in path:
        cell = unpacked(cell)
        if isinstance(cell, list) and re.fullmatch("-?[0-9]{1,9}", step):
            cell = cell[int(step)] if -len(cell) <= int(step) < len(cell) else None
        elif isinstance(cell, dict):
            cell = cell.get(step)
        elif not isinstance(cell, Unreadable):
            return None
    return cell


def first_cells(table: SourceTable, column: FileColumn) -> list[Any]:
    """A column's cells in the table's first chunk."""
    return [dig(cell, column.path) for chunk in table.first for cell in chunk.columns[column.position]]


def leaves(table: SourceTable, column: FileColumn, in_text: bool = False) -> list[str]:
    """The dotted paths to the values nested in a column's first cells. Of a list, they name the first item."""
    paths: dict[str, None] = {}
    for cell in first_cells(table, column):
        value = unpacked(cell) if in_text else cell
        if isinstance(value, dict | list) and len(paths) < MAX_COLUMNS:
            paths |= dict.fromkeys(_paths(column.name, value))
    return list(paths)


def _paths(name: str, value: Any) -> Iterator[str]:
    if isinstance(value, dict | list):
        for step, inner in value.items() if isinstance(value, dict) else enumerate(value[:1]):
            yield from _paths(f"{name}.{step}", inner)
    elif value is not None:
        yield storable(name)


def list_columns(table: SourceTable, nested: bool = True) -> str:
    names = [name for name in table.columns if name]
    if nested and not table.only_text:
        names += [path for at, name in enumerate(table.columns) for path in leaves(table, FileColumn(name, at))]
    shown = [one_line(name, 70) for name in names[:60]]
    if len(names) > len(shown):
        shown.append("…")
    return f"Its columns: {', '.join(shown)}"
