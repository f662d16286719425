"""A list of answers in each row, as in `--map 'response_text=resps.0.*'`: each item is a trial."""

from collections.abc import Sequence
from typing import Any

from ..formats.table import Chunk, Unreadable
from .nested import EACH, Column, dig, unpacked

_NO_LIST = Unreadable("is inside a cell that holds no list")


def list_of(column: Column) -> Column:
    """The list that a path with `*` reaches into."""
    return Column(column.name.partition(f".{EACH}")[0], column.position, column.path[: column.path.index(EACH)])


def in_item(column: Column) -> Column:
    """The same path, in a row that `spread` has made."""
    return column._replace(path=tuple("0" if step == EACH else step for step in column.path))


def spread(chunk: Chunk, lists: Sequence[Column]) -> tuple[Chunk, list[int]]:
    """A row for each item of the first list, in which each list holds its item alone. Also gives the trials."""
    lines, rows, trials = [], [], []
    for line, *row in zip(chunk.lines, *chunk.columns, strict=True):
        found = [unpacked(dig(row[each.position], each.path)) for each in lists]
        for trial in range(len(found[0]) if isinstance(found[0], list) and found[0] else 1):
            cells = list(row)
            for each, items in zip(lists, found, strict=True):
                own = (items or [])[trial : trial + 1] if isinstance(items, list | None) else _NO_LIST
                cells[each.position] = _with(cells[each.position], each.path, own)
            lines.append(line)
            rows.append(cells)
            trials.append(trial)
    return Chunk(lines, list(zip(*rows, strict=True))), trials


def _with(cell: Any, path: Sequence[str], value: Any) -> Any:
    """A copy of a cell, with another value at a path that it has."""
    if not path:
        return value
    holder, step = unpacked(cell), path[0]
    if dig(holder, [step]) is None or isinstance(holder, Unreadable):
        return cell
    copy = holder.copy()
    at = int(step) if isinstance(holder, list) else step
    copy[at] = _with(holder[at], path[1:], value)
    return copy
