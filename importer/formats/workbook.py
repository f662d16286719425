"""Excel workbooks. Each sheet is a table."""

import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import closing
from datetime import date, time, timedelta
from itertools import chain, islice
from typing import IO, Any

import openpyxl
from openpyxl.utils import column_index_from_string

from biosec_review.errors import ReviewError
from biosec_review.text import count

from .table import (
    HEADER_SEARCH,
    Reading,
    SheetDate,
    SheetNumber,
    SourceTable,
    Unplaced,
    Unreadable,
    column_names,
    find_header,
    in_chunks,
    is_blank,
)
from .zipped import damage_explained

_MAX_ROWS = 1 << 20
_MAX_CHARACTERS = 32_767
"""Excel's own limits."""
_ESCAPE = re.compile("_x(00[01][0-9A-Fa-f])_")
_PADDING = re.compile(r"#*(?P<whole>0*)(?:\.(?P<fraction>0*)#*)?(?:_.)?(?:;.*)?")
"""Number formats such as 000 and 0.00."""
_MERGE = re.compile(rb"""mergeCell\s+ref=["']([A-Z]{1,3})([0-9]{1,7}):[A-Z]{1,3}([0-9]{1,7})["']""")

Row = tuple[int, list[Any]]


def read_workbook(name: str, file: IO[bytes], reading: Reading) -> Iterator[SourceTable]:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="openpyxl")  # about styles and extensions, which we do not read
        with damage_explained(name, "workbook"):
            book = openpyxl.load_workbook(file, read_only=True, keep_links=False)
        with closing(book):
            found = False
            for sheet in book.worksheets:
                title = name if len(book.worksheets) == 1 else f"{name} (sheet {sheet.title})"
                rows = _rows(title, file, sheet)
                if top := list(islice(rows, HEADER_SEARCH)):
                    found = True
                    yield _table(title, top, rows, reading, sheet)
    if not found:
        raise Unplaced(name, "it is empty")


def _table(name: str, top: list[Row], rest: Iterator[Row], reading: Reading, sheet: Any) -> SourceTable:
    at = find_header([cells for _, cells in top], reading)
    header = top[at][1]
    notes = []
    if at:
        notes.append(f"Skipped {count(at, 'row')} above the header.")
    if sheet.sheet_state != "visible":
        notes.append("This sheet is hidden.")

    def rows() -> Iterator[tuple[int, Sequence[Any], int]]:
        full = beyond = 0
        for number, cells in _filled_down(chain(top[at + 1 :], rest), _merged(name, sheet), len(header)):
            sizes = [len(cell) for cell in cells if isinstance(cell, str)]
            full += sizes.count(_MAX_CHARACTERS)
            beyond += len(cells) > len(header)
            if cells != header and not all(map(is_blank, cells[: len(header)])):
                yield number, (cells + [None] * len(header))[: len(header)], sum(sizes)
        if full:
            notes.append(f"{count(full, 'cell')} at Excel's limit of {_MAX_CHARACTERS:,} characters may be cut short.")
        if beyond:
            notes.append(f"Ignored cells to the right of the header in {count(beyond, 'row')}.")

    return SourceTable(
        name, column_names(name, header), in_chunks(rows()), "row", spreadsheet=True, decimal_mark=None, notes=notes
    )


def _merged(name: str, sheet: Any) -> dict[int, dict[int, int]]:
    """The last row of each merged cell, by its first row and column. openpyxl's streaming reader does not give them."""
    spans: dict[int, dict[int, int]] = {}
    with damage_explained(name, "workbook"), sheet._get_source() as source:
        tail = b""
        while block := source.read(1 << 16):
            for column, first, last in _MERGE.findall(tail + block):
                spans.setdefault(int(first), {})[column_index_from_string(column.decode()) - 1] = int(last)
            tail = block[-100:]
    return spans


def _filled_down(rows: Iterator[Row], spans: dict[int, dict[int, int]], width: int) -> Iterator[Row]:
    """A merged cell is stored in its first row, and meant for all. Across columns it is only a matter of looks."""
    held: dict[int, tuple[int, Any]] = {}
    for number, cells in rows:
        held = {at: span for at, span in held.items() if span[0] >= number}
        for at, (_, value) in held.items():
            cells += [None] * (at + 1 - len(cells))
            cells[at] = value
        held |= {at: (last, cells[at]) for at, last in spans.get(number, {}).items() if at < min(width, len(cells))}
        yield number, cells


def _rows(name: str, file: IO[bytes], sheet: Any) -> Iterator[Row]:
    """The rows that are not blank. The results of formulas take a second reading, which few sheets need."""
    results: Iterator[tuple[int, Any]] | None = None
    with damage_explained(name, "workbook"):
        for number, row in _numbered(sheet):
            if number > _MAX_ROWS:
                raise ReviewError(f"{name} has more than the {_MAX_ROWS:,} rows that a sheet can hold.")
            cells = list(map(_value, row))
            if any(cell.data_type == "f" for cell in row):
                results = results or _numbered(
                    openpyxl.load_workbook(file, read_only=True, data_only=True)[sheet.title]
                )
                saved = next(other for at, other in results if at == number)
                cells = [
                    _NOT_WORKED_OUT if cell.data_type == "f" and _unsaved(result) else _value(result)
                    for cell, result in zip(row, saved, strict=True)
                ]
            while cells and is_blank(cells[-1]):
                cells.pop()
            if cells:
                yield number, cells


_NOT_WORKED_OUT = Unreadable(
    "is a formula with no saved result. Open the workbook and save it, or store the cell as text"
)


def _unsaved(result: Any) -> bool:
    return result.value is None and result.data_type == "n"


def _numbered(sheet: Any) -> Iterator[tuple[int, Any]]:
    sheet.reset_dimensions()  # some programs write a size that is too small, and rows would be lost
    return enumerate(sheet.iter_rows(), 1)


def _value(cell: Any) -> Any:
    value = cell.value
    if cell.data_type == "e":
        return Unreadable(f"holds the spreadsheet error {value}")
    if isinstance(value, str):
        return _ESCAPE.sub(lambda match: chr(int(match[1], 16)), value)
    if isinstance(value, date | time | timedelta):
        return SheetDate(str(value).removesuffix(" 00:00:00"))
    if type(value) in (int, float) and (padding := _PADDING.fullmatch(cell.number_format or "")):
        return _padded(value, len(padding["whole"]), len(padding["fraction"] or ""))
    return value


def _padded(value: float, whole_digits: int, fraction_digits: int) -> float | str:
    """7 as 007, and 1.1 as 1.10. Digits that the format hides are kept, or two ids could become one."""
    plain = re.fullmatch(r"([0-9]+)(?:\.([0-9]+))?", str(value).removesuffix(".0"))
    if not plain:
        return value
    whole, fraction = plain[1].zfill(whole_digits), (plain[2] or "").ljust(fraction_digits, "0")
    if fraction:
        return SheetNumber(f"{whole}.{fraction}")
    return value if whole == plain[1] else whole
