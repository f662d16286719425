"""Zip files, which hold both workbooks and Inspect logs."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from biosec_review.errors import ReviewError

if sys.version_info >= (3, 14):
    import zipfile
else:
    from backports.zstd import zipfile

ZipFile = zipfile.ZipFile

_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_ZSTANDARD)
_STEP = 4096
"""A member may lie about its size, and `zipfile` unpacks all that one read gives it. So each read is small."""


@contextmanager
def damage_explained(name: str, what: str) -> Iterator[None]:
    """Libraries meet a damaged file with errors of every kind. Wrap their calls only, never our own code."""
    try:
        yield
    except ReviewError:
        raise
    except Exception as error:
        raise ReviewError(f"{name}: the {what} is cut short or damaged.") from error


def member_blocks(archive: ZipFile, member: str, name: str) -> Iterator[bytes]:
    if archive.getinfo(member).compress_type not in _METHODS or archive.getinfo(member).flag_bits & 1:
        raise ReviewError(f"{name}: the zip file is damaged, encrypted or compressed in an unusual way.")
    with damage_explained(name, "zip file"), archive.open(member) as file:
        while block := file.read(_STEP):
            yield block
