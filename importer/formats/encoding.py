"""Finding a text file's encoding. The whole file decides, since its first accent may be on its last line."""

import codecs
import io
import re
from typing import NamedTuple

from biosec_review.errors import ReviewError
from biosec_review.importer.sources import Source, Stream

_BLOCK = 1 << 20
_MARKS = (
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_UTF8_CHARACTER = re.compile(rb"[\xc2-\xc5][\x80-\xbf]|[\xe2-\xef][\x80-\xbf]{2}|\xf0[\x80-\xbf]{3}")
_NOT_WESTERN = re.compile(rb"[\xc0-\xff]{5}|[a-z][\x80\x83\x86-\x89\x8b\x8e\x9f][a-z]")
"""Words in another alphabet, or Mac accents, as they look when taken for Windows-1252."""


class Text(NamedTuple):
    """A source that is known to decode."""

    source: Source
    encoding: str
    longest_line: int
    guessed: bool = False

    def open(self) -> tuple[io.TextIOWrapper, Stream]:
        stream = self.source.open()
        return io.TextIOWrapper(io.BufferedReader(stream, 1 << 16), self.encoding, newline=""), stream

    @property
    def notes(self) -> list[str]:
        return ["It is not UTF-8, and was read as Windows-1252. --encoding names another."] * self.guessed


class _Undecodable(Exception):
    def __init__(self, line: int, at_end: bool) -> None:
        self.line, self.at_end = line, at_end


def as_text(source: Source, encoding: str | None) -> Text:
    declared = _declared(source.head(64)) or encoding
    try:
        return Text(source, declared or "utf-8", _survey(source, declared or "utf-8"))
    except _Undecodable as error:
        fault = error
    if not declared and not fault.at_end and _looks_western(source):
        try:
            return Text(source, "cp1252", _survey(source, "cp1252"), guessed=True)
        except _Undecodable:
            pass
    where = f"{source.name}, line {fault.line}"
    if fault.at_end:
        raise ReviewError(f"{where}: the file ends in the middle of a character, so it seems to be cut short.")
    raise ReviewError(
        f"{where}: this is not valid {(declared or 'utf-8').removesuffix('-sig').upper()}. The file is damaged, mixes "
        "encodings or uses another one. Save it as UTF-8, or name its encoding with --encoding."
    )


def _declared(head: bytes) -> str | None:
    for mark, encoding in _MARKS:
        if head.startswith(mark):
            return encoding
    for encoding, high, low in (("utf-16-le", head[1::2], head[::2]), ("utf-16-be", head[::2], head[1::2])):
        if high.count(0) > len(high) / 2 and 0 not in low:
            return encoding
    return None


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


def _looks_western(source: Source) -> bool:
    stream = source.open()
    while block := stream.read(_BLOCK):
        if not block.isascii() and (_UTF8_CHARACTER.search(block) or _NOT_WESTERN.search(block)):
            return False
    return True
