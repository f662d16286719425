"""Writing a table as CSV, JSON Lines or Parquet."""

import csv
import json
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, TextIO

from biosec_review.errors import ParquetNotInstalled
from biosec_review.study.reading.export_tables import ExportTable

FORMULA = re.compile(r"'*\s*[=+\-@\t\r]")
"""A cell that a spreadsheet might run. It gets one more apostrophe, which `import` takes off again."""

_WORDS = {None: None, 0: "false", 1: "true"}
_TRUTHS = {None: None, 0: False, 1: True}


def _chunks(table: ExportTable, truths: dict[Any, Any]) -> Iterator[list[Sequence[Any]]]:
    """The table, a few rows at a time and column by column, which is far quicker than cell by cell."""
    size = 200 if "response_text" in table.columns else 2000
    while rows := list(islice(table.rows, size)):
        columns = zip(table.columns.values(), zip(*rows, strict=True), strict=True)
        yield [list(map(truths.__getitem__, values)) if kind is bool else values for kind, values in columns]


def _guarded(values: Sequence[Any]) -> Sequence[Any]:
    """A column in which no cell is a formula."""
    formulas = {value for value in set(values) if isinstance(value, str) and FORMULA.match(value)}
    return [f"'{value}" if value in formulas else value for value in values] if formulas else values


def write_csv(table: ExportTable, file: TextIO) -> int:
    writer = csv.writer(file)
    writer.writerow(table.columns)
    written = 0
    for columns in _chunks(table, _WORDS):
        writer.writerows(zip(*map(_guarded, columns), strict=True))
        written += len(columns[0])
    return written


def write_jsonl(table: ExportTable, file: TextIO) -> int:
    written = 0
    for columns in _chunks(table, _TRUTHS):
        rows = zip(*columns, strict=True)
        file.write("".join(json.dumps(dict(zip(table.columns, row, strict=True))) + "\n" for row in rows))
        written += len(columns[0])
    return written


def write_parquet(table: ExportTable, path: Path) -> int:
    try:
        import pyarrow as pa
        import pyarrow.parquet as pq
    except ImportError as error:
        raise ParquetNotInstalled("writing Parquet") from error
    types = {str: pa.string(), int: pa.int64(), float: pa.float64(), bool: pa.bool_()}
    schema = pa.schema([(name, types[kind]) for name, kind in table.columns.items()])
    written = 0
    with pq.ParquetWriter(path, schema) as writer:
        for columns in _chunks(table, _TRUTHS):
            writer.write_batch(pa.record_batch([list(values) for values in columns], schema=schema))
            written += len(columns[0])
    return written
