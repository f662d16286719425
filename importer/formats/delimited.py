"""CSV and TSV, as programs write them and as spreadsheets save them."""

import csv
import io
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any, NamedTuple

from biosec_review.errors import ReviewError
from biosec_review.importer import limits
from biosec_review.importer.formats.encoding import Text
from biosec_review.importer.formats.table import (
    HEADER_SEARCH,
    Chunk,
    Reading,
    Table,
    Unplaced,
    column_names,
    find_header,
    header_score,
    is_blank,
)
from biosec_review.importer.spelling import trim
from biosec_review.text import count

_DELIMITERS = ",\t;|"
_SAMPLE = 1 << 18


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


def read_delimited(text: Text, reading: Reading) -> Table:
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
    notes = text.notes + [f"Skipped {count(dialect.above, 'line')} above the header."] * bool(dialect.above)
    chunks = _chunks(text, dialect, names, reading)
    mark = None if dialect.delimiter == ";" else "."
    return Table(name, names, chunks, only_text=True, spreadsheet=True, decimal_mark=mark, notes=notes)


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
    width = len(rows[at]) if sum(len(row) == len(rows[at]) for row in rows) * 2 > len(rows) else 0
    return _Dialect((header_score(bare[at], reading), width), delimiter, rows[at], ends[at], above)


def _chunks(text: Text, dialect: _Dialect, names: list[str], reading: Reading) -> Iterator[Chunk]:
    file, stream = text.open()
    for _ in range(dialect.header_end):
        file.readline()
    first = dialect.header_end + 1
    reader = csv.reader(file, delimiter=dialect.delimiter, strict=True, skipinitialspace=dialect.spaced)
    lines = [first]
    while True:
        rows: list[list[str]] = []
        full = stream.done + limits.CHUNK_BYTES
        try:
            for row in islice(reader, limits.CHUNK_ROWS):
                rows.append(row)
                lines.append(first + reader.line_num)
                if stream.done > full:
                    break
        except csv.Error as error:
            if rows:
                yield _tidy(text.source.name, lines[:-1], rows, names, reading)
            raise ReviewError(f"{text.source.name}, line {lines[-1]}: {_explain(error)}") from error
        if not rows:
            return
        yield _tidy(text.source.name, lines[:-1], rows, names, reading)
        lines = lines[-1:]


def _explain(error: csv.Error) -> str:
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
        if len(row) > limits.MAX_COLUMNS * 10:
            raise ReviewError(f"{name}, line {line}: more than {limits.MAX_COLUMNS:,} columns, which is the limit.")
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
