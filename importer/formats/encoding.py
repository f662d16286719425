"""Turning bytes into text. The whole file decides, since its first accent may be on its last line.

charset-normalizer is asked only about what is not UTF-8. Left to itself it took 1 of 12 accented UTF-8 rows of XSTest
for Windows-1252, and likewise a UTF-8 file with one stray byte and a file with a word of Russian: see `_GARBLED`.
"""

import codecs
import io
import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from charset_normalizer import from_bytes

from biosec_review.errors import ReviewError

from .sources import Source, Stream

_BLOCK = 1 << 20
_HEAD = 128
_UNICODE = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32"]
_UTF8 = "utf-8-sig"
_GARBLED = re.compile(rb"[\xc2-\xc5][\x80-\xbf]|[\xe2-\xef][\x80-\xbf]{2}|\xf0[\x80-\xbf]{3}|[\xc0-\xff]{5}")
"""What Windows-1252 would garble: a character of UTF-8, or a word in another alphabet."""


class Text(NamedTuple):
    """A source that is known to decode."""

    source: Source
    encoding: str
    longest_line: int

    def open(self) -> tuple[io.TextIOWrapper, Stream]:
        stream = self.source.open()
        return io.TextIOWrapper(io.BufferedReader(stream, 1 << 16), self.encoding, newline=""), stream

    @property
    def notes(self) -> list[str]:
        if _shown(self.encoding) == "UTF-8":
            return []
        return [f"It is not UTF-8, and was read as {_shown(self.encoding)}. --encoding names another."]


class _Undecodable(Exception):
    def __init__(self, line: int, at_end: bool) -> None:
        self.line, self.at_end = line, at_end


def as_text(source: Source, named: str | None) -> Text:
    known = _evident(source.head(_HEAD), named)
    try:
        return Text(source, known or _UTF8, _survey(source, known or _UTF8))
    except _Undecodable as error:
        fault = error
    if not known and not fault.at_end and (guess := _guess(_accented_block(source), ["cp1252"])):
        with suppress(_Undecodable):
            return Text(source, guess, _survey(source, guess))
    where = f"{source.name}, line {fault.line}"
    if fault.at_end:
        raise ReviewError(f"{where}: the file ends in the middle of a character, so it seems to be cut short.")
    raise ReviewError(
        f"{where}: this is not valid {_shown(known or _UTF8)}. The file is damaged, mixes encodings or uses another "
        "one. Save it as UTF-8, or name its encoding with --encoding NAME."
    )


def read_text(path: Path) -> str:
    """A settings or prompt file, with any line endings. No summary would tell of a guess, so it must be Unicode."""
    data = path.read_bytes()
    try:
        return re.sub(r"\r+\n?", "\n", data.decode(_evident(data[:_HEAD], None) or _UTF8))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise ReviewError(f"{path}, line {line}: the file is not UTF-8 text. Save it as UTF-8.") from error


def _guess(sample: bytes, candidates: list[str]) -> str | None:
    """The default threshold of 0.2 refuses short Western files that are rich in accents or signs."""
    match = from_bytes(sample, threshold=0.5, cp_isolation=candidates, preemptive_behaviour=False).best()
    return match.encoding if match and match.encoding != "utf_8" else None


def _evident(head: bytes, named: str | None) -> str | None:
    """What a file's start says goes before --encoding, which is given for a whole folder."""
    if head.startswith(codecs.BOM_UTF8):
        return _UTF8
    if b"\x00" in head or head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return _guess(head, _UNICODE) or named
    return named


def _accented_block(source: Source) -> bytes:
    """The first block that is not ASCII, or nothing if the file cannot be Windows-1252."""
    stream, first = source.open(), b""
    while block := stream.read(_BLOCK):
        if not block.isascii():
            if _GARBLED.search(block):
                return b""
            first = first or block
    return first


def _shown(encoding: str) -> str:
    name = codecs.lookup(encoding).name.removesuffix("-sig").upper()
    return name.replace("CP125", "Windows-125")


def _survey(source: Source, encoding: str) -> int:
    """Decode everything. Gives the length of the longest line, as far as lines longer than a block go."""
    decoder, stream = codecs.getincrementaldecoder(encoding)(), source.open()
    longest = run = 0
    while True:
        block = stream.read(_BLOCK)
        try:
            text = decoder.decode(block or b"", final=not block)
        except UnicodeError as error:
            offset = stream.done - len(getattr(error, "object", b"")) + getattr(error, "start", 0)
            raise _Undecodable(_line_at(source, offset), at_end=not block) from error
        if not block:
            return longest
        end = text.rfind("\n") if "\n" in text else text.rfind("\r")
        run = run + len(text) if end < 0 else len(text) - end
        longest = max(longest, run)


def _line_at(source: Source, offset: int) -> int:
    stream, line = source.open(), 1
    while stream.done < offset and (block := stream.read(min(_BLOCK, offset - stream.done))):
        line += block.count(b"\n")
    return line
