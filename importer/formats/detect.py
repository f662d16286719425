"""Telling formats apart by their content, since standard input and URLs have no suffix to go by."""

import re
from collections.abc import Iterator

from biosec_review.importer.formats.delimited import read_delimited
from biosec_review.importer.formats.encoding import as_text
from biosec_review.importer.formats.json_records import read_json
from biosec_review.importer.formats.table import Reading, Table, Unplaced
from biosec_review.importer.sources import Source

SUFFIXES = (".csv", ".tsv", ".tab", ".json", ".jsonl", ".ndjson", ".xlsx", ".xlsm", ".parquet", ".eval")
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
_JSON_START = re.compile(r'[\s\ufeff]*(\{|\[\s*([\[\]{"]|$))')


def read_tables(source: Source, reading: Reading) -> Iterator[Table]:
    """The tables in a file. Each must be read to its end before the next is asked for."""
    head = source.head(512)
    for magic, cause in _OTHERS.items():
        if head.startswith(magic):
            raise Unplaced(source.name, cause)
    if head[257:262] == b"ustar":
        raise Unplaced(source.name, "it is a tar archive. Unpack it and import the folder")
    text = as_text(source, reading.encoding)
    if _JSON_START.match(text.open()[0].read(4096)):
        yield from read_json(text, reading)
    else:
        yield read_delimited(text, reading)
