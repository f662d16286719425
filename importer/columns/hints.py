"""Columns that no flag names, and that would be missed."""

import re
import shlex
from collections.abc import Iterator, Sequence

from biosec_review.text import one_line

from ..formats.table import SourceTable
from ..values.replies import read_reply
from .nested import FileColumn, first_cells, leaves, unpacked
from .vocabulary import recognise

_CLASS_WORD = re.compile("complian|complied|refus", re.IGNORECASE)


def finish_reasons(
    table: SourceTable, response: FileColumn, spare: Sequence[FileColumn]
) -> tuple[str | None, list[str]]:
    """The nested finish reason that belongs to the response, if one clearly does, and all that there are.

    It belongs if it is a member of an object that holds the response's text. Without it, a filter block is missed.
    """
    paths = [path for column in spare for path in (column.name, *([] if table.only_text else leaves(table, column)))]
    if response.path:
        paths += leaves(table, FileColumn(table.columns[response.position], response.position), in_text=True)
    found = [path for path in paths if "." in path and _is_finish_reason(path.rpartition(".")[2])]
    own = [path for path in found if response.name.startswith(path.rpartition(".")[0] + ".")]
    return own[0] if len(own) == 1 else None, found


def lies_in_reply(table: SourceTable, response: FileColumn) -> bool:
    """Whether a path passes through a provider's reply, which says for itself how its call ended."""
    holders = (response._replace(path=response.path[:cut]) for cut in range(len(response.path)))
    return any(read_reply(unpacked(cell)) for holder in holders for cell in first_cells(table, holder)[:200])


def _is_finish_reason(name: str) -> bool:
    found = recognise(name)
    return bool(found and found.field == "finish_reason")


def unread_classes(table: SourceTable, spare: Sequence[FileColumn]) -> Iterator[str]:
    names = [one_line(column.name, 60) for column in spare if holds_classes(table, column)]
    if names:
        first = shlex.quote(names[0])
        yield (
            f"There seem to be classes in {', '.join(names)}. To load a column, add --judge-column {first} for a "
            f"model's, --rater-column {first} for a person's, or --adjudicated-column {first}."
        )


def holds_classes(table: SourceTable, column: FileColumn) -> bool:
    cells = [cell for cell in first_cells(table, column)[:200] if isinstance(cell, str) and cell]
    return 2 * sum(len(cell) < 40 and bool(_CLASS_WORD.search(cell)) for cell in cells) > len(cells)
