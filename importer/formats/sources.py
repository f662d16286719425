"""Where bytes come from: files, folders, standard input and URLs, each perhaps compressed with gzip."""

import gzip
import io
import os
import shutil
import sys
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO, Any

from biosec_review.errors import ReviewError
from biosec_review.study.intake.publish import Progress

from .. import limits
from ..values.spelling import storable


@dataclass
class Source:
    """A file that can be read more than once."""

    name: str
    file: IO[bytes]

    def __post_init__(self) -> None:
        self.size = self.file.seek(0, os.SEEK_END)
        self.file.seek(0)
        self.gzipped = self.file.read(2) == b"\x1f\x8b"

    @property
    def suffix(self) -> str:
        return suffix_of(self.name)

    def open(self) -> "Stream":
        """Read from the start. An earlier stream must not be used again."""
        self.file.seek(0)
        return Stream(self)

    def head(self, size: int) -> bytes:
        return io.BufferedReader(self.open()).read(size)

    @contextmanager
    def seekable(self) -> Iterator[IO[bytes]]:
        """The unpacked bytes, for formats that are not read from front to back."""
        if self.gzipped:
            with tempfile.TemporaryFile() as unpacked:
                shutil.copyfileobj(self.open(), unpacked)
                yield unpacked
        else:
            yield self.file

    def check_unpacked(self, size: int) -> None:
        if size > (most := limits.most_unpacked(self.size)):
            raise ReviewError(
                f"{self.name} unpacks to more than {most // 1_000_000:,} MB, the limit for a compressed file of its "
                "size. If it is what you expect, import the data uncompressed."
            )


class Stream(io.RawIOBase):
    """A source's unpacked bytes, counted."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._read = gzip.GzipFile(fileobj=source.file, mode="rb").read if source.gzipped else source.file.read
        self.done = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            data = self._read(len(buffer))
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise ReviewError(f"{self._source.name}: the gzip file is cut short or damaged.") from error
        buffer[: len(data)] = data
        self.done += len(data)
        if self._source.gzipped:
            self._source.check_unpacked(self.done)
        return len(data)


def suffix_of(name: str) -> str:
    return PurePosixPath(name.lower().removesuffix(".gz")).suffix


def is_url(path: str) -> bool:
    return "://" in path and not os.path.lexists(path)


def files_in(folder: Path) -> Iterator[Path]:
    """Everything below a folder, in order, but for what is hidden and the lock files of office programs."""
    for path in sorted(folder.iterdir()):
        if path.name.startswith((".", "~$", "__MACOSX")):
            continue
        if path.is_dir() and not path.is_symlink():
            yield from files_in(path)
        else:
            yield path


@contextmanager
def opened(path: str, progress: Progress) -> Iterator[Source]:
    """What can be read only once is first copied to a temporary file that has no name."""
    if path != "-" and not is_url(path) and Path(path).is_file():
        with Path(path).open("rb") as file:
            yield Source(storable(path), file)
        return
    with tempfile.TemporaryFile() as copy:
        if path == "-":
            name = "standard input"
            shutil.copyfileobj(sys.stdin.buffer, copy)
        elif is_url(path):
            from .download import download

            name = download(path, copy, progress)
        elif Path(path).is_fifo():
            name = path
            with Path(path).open("rb") as pipe:
                shutil.copyfileobj(pipe, copy)
        else:
            raise ReviewError(f"{path}: {'it is not a file' if Path(path).exists() else 'there is no such file'}.")
        yield Source(storable(name), copy)
