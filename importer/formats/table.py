"""What every format is read into: a table that yields its cells a chunk of rows at a time."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, islice
from typing import Any, NamedTuple

from biosec_review.errors import Problems, ReviewError

from .. import limits
from ..values.spelling import storable, trim

HEADER_SEARCH = 50
"""How many rows may stand above the header."""
METADATA = ("metadata", "meta")
"""Objects whose members are columns of their own, such as `metadata.tier`."""


class Unplaced(ReviewError):
    """A file that is of no kind that we know. Inside a folder it is skipped; named outright, it is an error."""

    def __init__(self, name: str, cause: str, advice: str = "") -> None:
        super().__init__(f"{name}: {cause}.{advice}")
        self.name, self.cause = name, cause


class Unreadable(NamedTuple):
    """A cell whose value is lost. That matters only if its column is used."""

    cause: str


class SheetDate(str):
    """A cell that a spreadsheet holds as a date. As an identifier, it was probably typed as something else."""


class SheetNumber(float):
    """A number that a spreadsheet pads with zeros. As an identifier it is what the sheet shows: 1.10 is not 1.1."""

    def __init__(self, shown: str) -> None:
        self.shown = shown


class Chunk(NamedTuple):
    lines: Sequence[int]
    columns: Sequence[Sequence[Any]]
    """In the order of the table's column names."""


@dataclass
class SourceTable:
    name: str
    columns: Sequence[str]
    chunks: Iterator[Chunk]
    unit: str = "line"
    """What a chunk's `lines` count."""
    only_text: bool = False
    """Every cell is a string."""
    spreadsheet: bool = False
    """A format in which our exports guard against formulas."""
    decimal_mark: str | None = "."
    """What separates a fraction in `1.234` or `1,234`, where that is beyond doubt."""
    notes: list[str] = field(default_factory=list)
    judge_columns: Sequence[str] = ()
    attribute_columns: Sequence[str] = ()
    """Columns that the format itself knows to be judges, or attributes of the prompt."""
    lists: dict[str, Sequence[str]] = field(default_factory=dict)
    """Columns that it knows to hold lists of verdicts or labels, each with the fields that the items have."""
    tool: str | None = None
    """The layout, if it is another tool's."""
    is_asked_for: bool = False
    """Its records are those that `--records` names."""
    late: Iterator[Chunk] | None = None
    """Rows that can be read only after the import's other files."""
    task: str | None = None
    """Of an Inspect log, whose sample ids are unique only within their task."""

    @cached_property
    def first(self) -> list[Chunk]:
        """The first chunk, if there is one, for a look at the cells before they are read."""
        return list(islice(self.chunks, 1))

    def read(self) -> Iterator[Chunk]:
        return chain(self.first, self.chunks)


@dataclass(frozen=True)
class Reading:
    """What a format's reader needs to know about the import."""

    problems: Problems
    is_column: Callable[[str], bool]
    """Whether a cell looks like the name of a column."""


def header_score(row: Sequence[Any], reading: Reading) -> int:
    """One known name may be chance: `compliance` is a value as well."""
    known = {cell for cell in row[: limits.MAX_COLUMNS] if isinstance(cell, str) and reading.is_column(cell)}
    return len(known) if len(known) > 1 else 0


def find_header(rows: Sequence[Sequence[Any]], reading: Reading) -> int:
    """The first row with the most names that we know or, failing that, with the most cells."""
    scores = [header_score(row, reading) for row in rows]
    if not any(scores):
        scores = [sum(not is_blank(cell) for cell in row) for row in rows]
    return scores.index(max(scores))


def is_blank(cell: Any) -> bool:
    return cell is None or (isinstance(cell, str) and not trim(cell))


def column_names(name: str, header: Sequence[Any]) -> list[str]:
    check_width(name, len(header))
    return ["" if cell is None else storable(trim(str(cell))) for cell in header]


def check_width(name: str, width: int) -> None:
    if width > limits.MAX_COLUMNS:
        raise Unplaced(name, f"it has more than {limits.MAX_COLUMNS:,} columns, which is the limit")


def in_chunks(rows: Iterable[tuple[int, Sequence[Any], int]]) -> Iterator[Chunk]:
    """Gather rows, each given as its number, its cells and its rough size."""
    lines: list[int] = []
    cells: list[Sequence[Any]] = []
    total = 0
    for line, row, size in rows:
        lines.append(line)
        cells.append(row)
        total += size + 8 * len(row)
        if len(lines) >= limits.CHUNK_ROWS or total > limits.CHUNK_BYTES:
            yield Chunk(lines, list(zip(*cells, strict=True)))
            lines, cells, total = [], [], 0
    if lines:
        yield Chunk(lines, list(zip(*cells, strict=True)))
