"""CSV and TSV, as programs write them and as spreadsheets save them."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from typing import IO, Any, NamedTuple

from biosec_review.errors import ReviewError
from biosec_review.text import count

from .. import limits
from ..values.spelling import trim
from .encoding import Text
from .table import (
    HEADER_SEARCH,
    Chunk,
    Reading,
    SourceTable,
    Unplaced,
    column_names,
    find_header,
    header_score,
    is_blank,
)

_DELIMITERS = ",\t;|"
_SAMPLE = 1 << 18
_MOST_CELLS = 10 * limits.MAX_COLUMNS
"""In a row. Spreadsheets may pad one with thousands of blank cells."""
_TOO_WIDE = f"more than {limits.MAX_COLUMNS:,} columns, which is the limit."


class _Dialect(NamedTuple):
    score: tuple[int, int]
    delimiter: str
    header: list[str]
    header_end: int
    """The header's last line."""
    above: int
    """How many rows with something in them stand above the header."""

    @property
    def spaced(self) -> bool:
        """Typed by hand, with a space after each delimiter."""
        return len(self.header) > 1 and all(cell.startswith(" ") for cell in self.header[1:])


def read_delimited(text: Text, reading: Reading) -> SourceTable:
    name = text.source.name
    if text.longest_line > limits.MAX_CELL:
        raise ReviewError(f"{name} has a line of more than {limits.MAX_CELL:,} characters, which is the limit.")
    csv.field_size_limit(limits.MAX_CELL)
    sample = text.open()[0].read(_SAMPLE)
    if not trim(sample):
        raise Unplaced(name, "it is empty")
    dialect = max((_try(sample, delimiter, reading) for delimiter in _DELIMITERS), key=lambda found: found.score)
    header = [cell.strip().strip('"') for cell in dialect.header] if dialect.spaced else dialect.header
    names = column_names(name, header)
    while names and not names[-1]:
        names.pop()
    notes = text.notes
    if dialect.above:
        notes.append(f"Skipped {count(dialect.above, 'line')} above the header.")
    chunks = _chunks(text, dialect, names, reading)
    mark = None if dialect.delimiter == ";" else "."
    return SourceTable(name, names, chunks, only_text=True, spreadsheet=True, decimal_mark=mark, notes=notes)


def _try(sample: str, delimiter: str, reading: Reading) -> _Dialect:
    reader = csv.reader(io.StringIO(sample, newline=""), delimiter=delimiter)
    rows, ends = [], []
    with suppress(csv.Error):
        for row in islice(reader, HEADER_SEARCH):
            rows.append(row)
            ends.append(reader.line_num)
    bare = [[cell.strip(' "') for cell in row] for row in rows]
    at = find_header(bare, reading)
    above = sum(not all(map(is_blank, row)) for row in rows[:at])
    as_wide = sum(len(row) == len(rows[at]) for row in rows)
    width = len(rows[at]) if as_wide > len(rows) / 2 else 0
    return _Dialect((header_score(bare[at], reading), width), delimiter, rows[at], ends[at], above)


class _Feed:
    """Hands lines to `csv.reader`, which builds a whole row before it says anything: millions of cells, if we let it.

    So the row that is open at the start of each block has its cells counted first.
    """

    def __init__(self, file: IO[str], dialect: _Dialect) -> None:
        self._file, self._delimiter = file, dialect.delimiter
        self._next_line = dialect.header_end + 1
        self.row_line = self._next_line
        """Where the row that is being read starts. The reader's user keeps it up to date."""
        self._cells = 0
        before_quote = dialect.delimiter + (" " if dialect.spaced else "")
        self._marks = re.compile(rf"""(?<![^{before_quote}"])"[^"]*"?|[{dialect.delimiter}\r\n]""")
        """Quoted text, or what ends a cell or a row."""

    def __iter__(self) -> Iterator[str]:
        return chain.from_iterable(self._blocks())

    def _blocks(self) -> Iterator[list[str]]:
        while lines := self._file.readlines(_SAMPLE):
            for block in (lines[:-1], lines[-1:]):  # the last line alone can be of any length
                self._count("".join(block))
                yield block
                self._next_line += len(block)

    def _count(self, text: str) -> None:
        if self.row_line == self._next_line:
            self._cells = 0
        else:
            text = '"' + text  # a row goes on over a line's end only inside quotes
        for mark in self._marks.finditer(text):
            if text[mark.start()] in "\r\n":
                return
            if text[mark.start()] == self._delimiter:
                self._cells += 1
                if self._cells > _MOST_CELLS:
                    raise csv.Error(_TOO_WIDE)


def _chunks(text: Text, dialect: _Dialect, names: list[str], reading: Reading) -> Iterator[Chunk]:
    file, stream = text.open()
    for _ in range(dialect.header_end):
        file.readline()
    feed = _Feed(file, dialect)
    reader = csv.reader(feed, delimiter=dialect.delimiter, strict=True, skipinitialspace=dialect.spaced)
    first = feed.row_line
    while True:
        rows: list[list[str]] = []
        lines: list[int] = []
        full = stream.done + limits.CHUNK_BYTES
        try:
            for row in islice(reader, limits.CHUNK_ROWS):
                rows.append(row)
                lines.append(feed.row_line)
                feed.row_line = first + reader.line_num
                if stream.done > full:
                    break
        except csv.Error as error:
            if rows:
                yield _tidy(text.source.name, lines, rows, names, reading)
            raise ReviewError(f"{text.source.name}, line {feed.row_line}: {_explain(error)}") from error
        if not rows:
            return
        yield _tidy(text.source.name, lines, rows, names, reading)


def _explain(error: csv.Error) -> str:
    if str(error) == _TOO_WIDE:
        return _TOO_WIDE
    if "field limit" in str(error):
        return f"a cell has more than {limits.MAX_CELL:,} characters, which is the limit, or its quote is never closed."
    if "end of data" in str(error):
        return "a quote opens in this row and is never closed. The file may be cut short."
    return 'a quoted cell in this row has a stray quote. Inside quotes, write each " twice.'


def _tidy(name: str, lines: list[int], rows: list[list[str]], names: list[str], reading: Reading) -> Chunk:
    """Most chunks need nothing, and that is seen from their widths and their first column alone."""
    if set(map(len, rows)) == {len(names)}:
        columns: list[Sequence[Any]] = list(zip(*rows, strict=True))
        if {"", names[0]}.isdisjoint(map(trim, set(columns[0]))):
            return Chunk(lines, columns)
    kept_lines, kept = [], []
    for line, row in zip(lines, rows, strict=True):
        if len(row) > _MOST_CELLS:
            raise ReviewError(f"{name}, line {line}: {_TOO_WIDE}")
        cells = row[: len(names)]
        if all(map(is_blank, row)) or list(map(trim, cells)) == names:  # files that were joined repeat their header
            continue
        if row == ["```"]:  # the end of a table that was copied from a chat
            continue
        if len(row) < len(names) or not all(map(is_blank, row[len(names) :])):
            cause = "a cell has an unquoted delimiter" if len(row) > len(names) else "the row is cut short or broken"
            reading.problems.add(
                f"{name}, line {line}: {count(len(row), 'cell')} where the header has {len(names)}. Perhaps {cause}."
            )
            continue
        kept_lines.append(line)
        kept.append(cells)
    return Chunk(kept_lines, list(zip(*kept, strict=True)))
