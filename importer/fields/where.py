"""`--where`: keeping only some of a table's rows."""

from fnmatch import fnmatchcase
from typing import Any

from biosec_review.text import count

from ..columns.mapping import Mapping
from ..columns.nested import FileColumn, dig, find_column
from ..formats.table import Chunk, SourceTable
from ..values.spelling import BadValue, trim
from .cells import as_string


class Where:
    """A row must fit one of the patterns for each column. A table without the column is not held to them."""

    def __init__(self, table: SourceTable, mapping: Mapping) -> None:
        self.patterns: dict[FileColumn, list[str]] = {}
        for name, pattern in mapping.conditions:
            if column := find_column(table.columns, name):
                self.patterns.setdefault(column, []).append(pattern)
        self.kept = self.dropped = 0

    def notes(self) -> list[str]:
        return [f"--where left out {count(self.dropped, 'row')}."] if self.dropped else []

    def kept_of(self, chunk: Chunk) -> Chunk:
        if not (self.patterns and chunk.lines):
            return chunk
        kept = list(range(len(chunk.lines)))
        for column, patterns in self.patterns.items():
            cells = chunk.columns[column.position]
            kept = [at for at in kept if _fits(dig(cells[at], column.path), patterns)]
        self.kept += len(kept)
        self.dropped += len(chunk.lines) - len(kept)
        return Chunk([chunk.lines[at] for at in kept], [[cells[at] for at in kept] for cells in chunk.columns])


def _fits(cell: Any, patterns: list[str]) -> bool:
    """As with `--value`, only an empty pattern fits a blank. Programs spell true and 2 in several ways."""
    try:
        text = trim(as_string(cell))
    except BadValue:
        return False
    spellings = {text, text.removesuffix(".0"), text.lower() if text.lower() in ("true", "false") else text}
    return any(fnmatchcase(each, pattern) for each in spellings for pattern in patterns) if text else "" in patterns
