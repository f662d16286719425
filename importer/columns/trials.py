"""A list of answers in each row, as in `--map 'response_text=resps.0.*'`: each item is a trial."""

import shlex
from collections.abc import Sequence
from typing import Any

from biosec_review.text import one_line

from ..formats.table import Chunk, SourceTable, Unplaced, Unreadable
from . import vocabulary
from .nested import EACH, FileColumn, dig, unpacked
from .placement import Placement

_NO_LIST = Unreadable("is inside a cell that holds no list")
_OF_CALL = (*vocabulary.RESPONSE, "messages")


def find(table: SourceTable, placement: Placement) -> None:
    """Note the list of answers, and those beside it whose items go with the answers one by one."""
    response = placement.columns.get("response_text") or placement.columns.get("messages")
    if not response or EACH not in response.path:
        return
    answers = _list_of(response)
    placement.answer_lists = [answers]
    for columns in (placement.columns, *(wide.columns for wide in placement.wide)):
        is_wide = columns is not placement.columns
        for name, column in columns.items():
            if column.path.count(EACH) > 1:
                raise Unplaced(table.name, f"'{one_line(column.name, 80)}' has more than one '{EACH}'", " Pick one.")
            if EACH in column.path and (is_wide or _list_of(column) == answers or name in _OF_CALL):
                placement.answer_lists.append(_list_of(column))
                columns[name] = _in_item(column)


def check(table: SourceTable, placement: Placement) -> None:
    """What a row says once cannot be said of each of its answers."""
    if not placement.answer_lists:
        return
    own = [placement.columns.get(name) for name in ("trial_idx", "compliance", "modal_compliance")]
    own += [wide.columns["compliance"] for wide in placement.wide]
    once = [column for column in own if column and EACH not in column.name.split(".")]
    if once := once + [each.column for each in placement.listed]:
        cause = f"'{one_line(once[0].name, 60)}' is about a whole row, which holds several answers"
        flag = f"--ignore-column {one_line(shlex.quote(once[0].name))}"
        raise Unplaced(table.name, cause, f" Leave it out with {flag}, or name a list of them with '{EACH}'.")


def _list_of(column: FileColumn) -> FileColumn:
    """The list that a path with `*` reaches into."""
    return FileColumn(column.name.partition(f".{EACH}")[0], column.position, column.path[: column.path.index(EACH)])


def _in_item(column: FileColumn) -> FileColumn:
    """The same path, in a row that `spread` has made."""
    return column._replace(path=tuple("0" if step == EACH else step for step in column.path))


def spread(chunk: Chunk, lists: Sequence[FileColumn]) -> tuple[Chunk, list[int]]:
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
