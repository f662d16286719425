"""Parquet files."""

from collections.abc import Iterator, Sequence
from typing import IO, Any

import pyarrow as pa
import pyarrow.parquet as pq

from .. import limits
from .sources import Source
from .table import METADATA, SourceTable, column_names, in_chunks
from .zipped import damage_explained

_LONG = 100_000
"""Characters. Short values repeat harmlessly; a long one that repeats counts towards the unpacked size each time."""


def read_parquet(source: Source, file: IO[bytes]) -> SourceTable:
    with damage_explained(source.name, "Parquet file"):
        metadata = pq.read_metadata(file)
        size = sum(metadata.row_group(i).total_byte_size for i in range(metadata.num_row_groups))
        source.check_unpacked(max(size, metadata.num_rows * metadata.num_columns))
        schema = metadata.schema.to_arrow_schema()
        # As dictionaries, so that a value which the file stores once is in memory once.
        texts = [
            field.name for field in schema if pa.types.is_string(field.type) or pa.types.is_large_string(field.type)
        ]
        reader = pq.ParquetFile(file, read_dictionary=texts, page_checksum_verification=True, buffer_size=1 << 20)
    batch = max(1, min(limits.CHUNK_ROWS, limits.CHUNK_BYTES * metadata.num_rows // max(size, 1)))
    names = [part.name for field in schema for part in (field.flatten() if _is_metadata(field) else [field])]
    return SourceTable(source.name, column_names(source.name, names), in_chunks(_sized(source, reader, batch)), "row")


def _is_metadata(field: Any) -> bool:
    return field.name in METADATA and pa.types.is_struct(field.type)


def _sized(source: Source, reader: Any, batch: int) -> Iterator[tuple[int, Sequence[Any], int]]:
    long_text = 0
    for number, row in enumerate(_rows(source.name, reader, batch), 1):
        size = sum(len(cell) for cell in row if isinstance(cell, str))
        if size > _LONG:
            long_text += size
            source.check_unpacked(long_text)
        yield number, row, size


def _rows(name: str, reader: Any, batch: int) -> Iterator[tuple[Any, ...]]:
    with damage_explained(name, "Parquet file"):
        for part in reader.iter_batches(batch, use_threads=False):
            part.validate()
            columns: list[Any] = []
            for field, column in zip(part.schema, part.columns, strict=True):
                columns += column.flatten() if _is_metadata(field) else [column]
            yield from zip(*map(_values, columns), strict=True)


def _values(column: Any) -> list[Any]:
    if not pa.types.is_dictionary(column.type):
        return list(column.to_pylist())
    indices = column.indices.to_pylist()
    known = {index: None if index is None else column.dictionary[index].as_py() for index in set(indices)}
    return list(map(known.__getitem__, indices))
