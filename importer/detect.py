"""Telling formats apart by their content, since standard input and URLs have no suffix to go by."""

import re
from collections import deque
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from biosec_review.errors import ParquetNotInstalled, ReviewError

from .formats.delimited import read_delimited
from .formats.encoding import as_text
from .formats.sources import Source, suffix_of
from .formats.table import SourceTable, Unplaced
from .formats.zipped import ZipFile, damage_explained, member_blocks
from .json_records import read_json
from .tools.inspect_ai import log as inspect_log
from .tools.inspect_ai.retries import HEADERS
from .tools.tool import MappedReading

_BINARY = (".xlsx", ".xlsm", ".parquet", ".eval")
_JSON = (".json", ".jsonl", ".ndjson")
SUFFIXES = (".csv", ".tsv", ".tab", *_JSON, *_BINARY)
"""What is tried inside a folder."""

_OTHERS = {
    b"SQLite format 3\x00": "it is a database. To take the labels of another study, use `biosec-review merge`",
    b"\xd0\xcf\x11\xe0": "it is an old or password-protected Excel file. Save it as plain .xlsx or as CSV",
    b"%PDF": "it is a PDF, not a table",
    b"\x89PNG": "it is a picture, not a table",
    b"\xfd7zXZ": "it is compressed with xz. Unpack it first",
    b"\x28\xb5\x2f\xfd": "it is compressed with Zstandard. Unpack it first",
    b"BZh91AY": "it is compressed with bzip2. Unpack it first",
    b"version https://git-lfs": "it is a Git LFS pointer. Fetch the file itself with `git lfs pull`",
}
_JSON_START = re.compile(r'[\s\ufeff]*(\{|\[\s*([\[\]{"]|[-0-9.]+\s*,|$))')


def is_data_file(path: Path) -> bool:
    return path.is_file() and suffix_of(path.name) in SUFFIXES


def read_tables(source: Source, reading: MappedReading) -> Iterator[SourceTable]:
    """The tables in a file. Each must be read to its end before the next is asked for."""
    head = source.head(512)
    for magic, cause in _OTHERS.items():
        if head.startswith(magic):
            raise Unplaced(source.name, cause)
    if head[257:262] == b"ustar":
        raise Unplaced(source.name, "it is a tar archive. Unpack it and import the folder")
    if head.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        with source.seekable() as file:
            yield from _read_zip(source, file, reading)
    elif head.startswith(b"PAR1"):
        try:
            from .formats.parquet import read_parquet
        except ImportError as error:
            raise ParquetNotInstalled(f"{source.name}: reading Parquet") from error
        with source.seekable() as file:
            yield read_parquet(source, file)
    elif source.suffix in _BINARY and not _mislabelled(head):
        raise ReviewError(f"{source.name}: this is not a {source.suffix} file. It is empty, damaged or misnamed.")
    else:
        text = as_text(source, reading.encoding)
        start = text.open()[0].read(4096)
        if _JSON_START.match(start):
            yield from read_json(text, reading)
        elif source.suffix in _JSON and start.strip() and (start.lstrip()[0] in "`/#[" or "{" in start):
            raise ReviewError(
                f"{source.name}, line 1: this is not JSON records. Remove any comment or code fence around them."
            )
        else:
            yield read_delimited(text, reading)


def _mislabelled(head: bytes) -> bool:
    """Text that was saved under a binary format's suffix is read for what it is."""
    return b"\n" in head and not re.search(rb"[\x00-\x08]", head)


def _read_zip(source: Source, file: IO[bytes], reading: MappedReading) -> Iterator[SourceTable]:
    with damage_explained(source.name, "zip file"):
        archive = ZipFile(file)
    with archive:
        members = archive.namelist()
        is_log = any(header in members for header in HEADERS)
        if not is_log and "xl/workbook.xml" not in members:
            if source.suffix in _BINARY:
                raise ReviewError(f"{source.name}: the file is damaged: its main part is missing.")
            raise Unplaced(source.name, "it is a zip file, but no xlsx or Inspect log. Unpack it, or save it as CSV")
        source.check_unpacked(sum(member.file_size for member in archive.infolist()))
        if is_log:
            yield inspect_log.read_eval(source.name, archive, reading)
            return
        for member in members:  # proves the stated sizes and checksums, which openpyxl takes on trust
            deque(member_blocks(archive, member, source.name), maxlen=0)
    from .formats.workbook import read_workbook

    yield from read_workbook(source.name, file, reading)
