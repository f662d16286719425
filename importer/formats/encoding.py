"""Turning bytes into text. The whole file decides, since its first accent may be on its last line."""

import codecs
import io
import re
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from itertools import filterfalse
from pathlib import Path
from typing import NamedTuple

from charset_normalizer import from_bytes

from biosec_review.errors import ReviewError

from .sources import Source, Stream

_UTF8 = "utf-8-sig"
_UTF16 = ["utf_16", "utf_16_le", "utf_16_be"]
_GARBLED = re.compile(rb"[\xc2-\xc5][\x80-\xbf]|[\xe2-\xef][\x80-\xbf]{2}|\xf0[\x80-\xbf]{3}|[\xc0-\xff]{5}")
"""What charset-normalizer would pass as Windows-1252, and garble: a character of UTF-8, or a word of Russian."""


class Text(NamedTuple):
    """A source that is known to decode."""

    source: Source
    encoding: str
    longest_line: int
    """As far as lines longer than a block go."""

    def open(self) -> tuple[io.TextIOWrapper, Stream]:
        stream = self.source.open()
        return io.TextIOWrapper(io.BufferedReader(stream, 1 << 16), self.encoding, newline=""), stream

    @property
    def notes(self) -> list[str]:
        if _shown(self.encoding) == "UTF-8":
            return []
        return [f"It is not UTF-8, and was read as {_shown(self.encoding)}. --encoding names another."]


def as_text(source: Source, named: str | None, advice: str = ", or name its encoding with --encoding NAME") -> Text:
    encoding = _encoding_of(source, named)
    line, longest, run = 1, 0, 0
    try:
        for text in codecs.iterdecode(_blocks(source), encoding):
            line += text.count("\n")
            end = text.rfind("\n") if "\n" in text else text.rfind("\r")
            run = run + len(text) if end < 0 else len(text) - end
            longest = max(longest, run)
    except UnicodeError as error:
        line += error.object.count(b"\n", 0, error.start) if isinstance(error, UnicodeDecodeError) else 0
        raise ReviewError(
            f"{source.name}, line {line}: this is not valid {_shown(encoding)}. The file is damaged or cut short, "
            f"mixes encodings or uses another one. Save it as UTF-8{advice}."
        ) from error
    return Text(source, encoding, longest)


def read_text(path: Path) -> str:
    """A settings or prompt file, with any line endings. No summary would tell of a guess, so it must be Unicode."""
    text = as_text(Source(str(path), io.BytesIO(path.read_bytes())), _UTF8, advice="")
    return re.sub(r"\r+\n?", "\n", text.open()[0].read())


def _encoding_of(source: Source, named: str | None) -> str:
    """What a file's start says goes before --encoding, which is given for a whole folder. Valid UTF-8 is no guess."""
    sample = source.head(128)
    if sample.startswith(codecs.BOM_UTF8):
        return _UTF8
    is_wide = b"\x00" in sample[:2] or sample.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    if not is_wide:
        if named:
            return named
        with suppress(UnicodeDecodeError):
            deque(codecs.iterdecode(_blocks(source), _UTF8), maxlen=0)
            return _UTF8
        if any(map(_GARBLED.search, filterfalse(bytes.isascii, _blocks(source)))):
            return _UTF8
        sample = next(filterfalse(bytes.isascii, _blocks(source)))
    # The default threshold of 0.2 refuses short Western files that are rich in accents or signs.
    match = from_bytes(sample, threshold=0.5, cp_isolation=_UTF16 if is_wide else ["cp1252"]).best()
    return match.encoding if match else named or _UTF8


def _blocks(source: Source) -> Iterator[bytes]:
    stream = source.open()
    while block := stream.read(1 << 20):
        yield block


def _shown(encoding: str) -> str:
    return codecs.lookup(encoding).name.removesuffix("-sig").upper().replace("CP125", "Windows-125")
