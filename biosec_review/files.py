"""Writing files whole or not at all."""

import os
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from biosec_review.errors import ReviewError

_SQLITE_MAGIC = b"SQLite format 3\x00"


def sync(path: Path) -> None:
    """Flush a file, or a folder's entries, to disk."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def check_output(path: Path) -> None:
    """Refuse a path that cannot be written, or that holds a database: a slip of `-o` must not cost any labels."""
    if path.is_dir():
        raise ReviewError(f"{path} is a folder. Name a file.")
    if not path.parent.is_dir():
        raise ReviewError(f"cannot write {path}: the folder {path.parent} does not exist.")
    if re.search("-(wal|shm|journal)$", path.name) and path.with_name(path.name.rpartition("-")[0]).is_file():
        raise ReviewError(f"{path} belongs to a database and may hold labels, so it is kept. Choose another name.")
    if path.is_file():
        with path.open("rb") as file:
            if file.read(len(_SQLITE_MAGIC)) == _SQLITE_MAGIC:
                raise ReviewError(f"{path} is a database and may hold labels, so it is kept. Choose another name.")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch file, readable by its owner alone, that becomes `path` if the block ends well."""
    check_output(path)
    if path.exists() and not path.is_file():  # a pipe or a device cannot be replaced
        yield path
        return
    target = path.resolve()
    scratch = None
    try:
        descriptor, name = tempfile.mkstemp(dir=target.parent, prefix=f".{target.name}.", suffix=".part")
        os.close(descriptor)
        scratch = Path(name)
        yield scratch
        sync(scratch)
        scratch.replace(target)
        sync(target.parent)
    except OSError as error:
        raise ReviewError(f"cannot write {path}: {error.strerror or error}.") from error
    finally:
        if scratch:
            scratch.unlink(missing_ok=True)
