"""What files hold, whether or not they can be imported as they are."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from biosec_review.errors import Problems, ReviewError
from biosec_review.study.intake.publish import Progress

from ..columns.mapping import Mapping
from ..columns.nested import FileColumn, dig, first_cells, leaves
from ..columns.placer import Placer
from ..detect import is_data_file, read_tables
from ..fields.cells import as_string
from ..formats.sources import files_in, opened
from ..formats.table import SourceTable, Unplaced
from ..report import FileReport
from ..tools.tool import MappedReading
from ..values.spelling import BadValue

FIRST_ROWS = 3
MOST_VALUES, LONGEST_VALUE, MOST_COLUMNS = 100, 60, 150
"""A column with more values than that, or longer ones, holds no tiers or classes that anyone would go through."""


@dataclass
class TableContents:
    path: str
    in_folder: bool
    first_rows: dict[str, list[str]]
    """By column, with the dotted paths into what is nested."""
    values: dict[str, Counter[str]]
    """The rows that have each value, for the columns that have few."""
    unaided: FileReport
    """How far the importer gets without flags. It has no kinds if that is not far enough."""


def read_contents(paths: Sequence[str], mapping: Mapping, encoding: str, progress: Progress) -> list[TableContents]:
    """What cannot be read is passed over, since the import's dry run tells of it."""
    found = []
    for path, in_folder in _files(paths):
        reading = MappedReading.of(Problems(), mapping, encoding or None, [])
        with suppress(ReviewError), opened(path, progress) as source:
            progress(f"reading {Path(path).name}", 0, 0)
            for table in read_tables(source, reading):
                found.append(_contents(path, in_folder, table, mapping))
    return found


def _files(paths: Sequence[str]) -> Iterator[tuple[str, bool]]:
    for path in dict.fromkeys(paths):
        if Path(path).is_dir():
            yield from ((str(file), True) for file in files_in(Path(path)) if is_data_file(file))
        else:
            yield path, False


def _contents(path: str, in_folder: bool, table: SourceTable, mapping: Mapping) -> TableContents:
    placer = Placer(table, mapping, in_folder)
    try:
        placer.place()
    except Unplaced:
        placer.placement.kinds = []
    columns = [FileColumn(name, at) for at, name in enumerate(table.columns) if name]
    for column in [] if table.only_text else list(columns):
        steps = (leaf.removeprefix(f"{column.name}.") for leaf in leaves(table, column))
        columns += [FileColumn(f"{column.name}.{step}", column.position, tuple(step.split("."))) for step in steps]
    columns = columns[:MOST_COLUMNS]
    first = {each.name: [_text(cell)[:200] for cell in first_cells(table, each)[:FIRST_ROWS]] for each in columns}
    counts: dict[FileColumn, Counter[str]] = {column: Counter() for column in columns}
    for chunk in table.read():
        for column, values in list(counts.items()):
            values.update(_text(dig(cell, column.path)).strip() for cell in chunk.columns[column.position])
            del values[""]
            if len(values) > MOST_VALUES or any(len(value) > LONGEST_VALUE for value in values):
                del counts[column]
    few = {column.name: values for column, values in counts.items() if values}
    return TableContents(path, in_folder, first, few, FileReport.of(table, placer.placement))


def _text(cell: object) -> str:
    try:
        return as_string(cell)
    except BadValue:
        return ""
