"""Reading a JSON file a value at a time.

Python's own decoder does the parsing. Of the streaming libraries, ijson 3.6 refuses the bare `NaN` that `json.dump`
and Inspect write, and json-stream 2.5 makes the id 1.10 into 1.1. Neither reads a reply that was cut in the middle of
an emoji as it stands, and neither names the line of a fault.
"""

import json
import re
from collections.abc import Iterator
from decimal import Decimal
from typing import IO, Any

from biosec_review.errors import ReviewError
from biosec_review.text import one_line

from .. import limits

_BLOCK = 1 << 18
_SPACE = re.compile("[ \t\r\n\ufeff]*")
TOO_DEEP = f"it is nested more than {limits.MAX_DEPTH} levels deep, which is the limit"
TOO_MANY = "it holds more values than one record may"


class BadJson(ValueError):
    """JSON that parses, but that we do not accept."""


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    if len(members) < len(pairs):
        for name, value in pairs:
            if members[name] != value:
                raise BadJson(f"an object has two different values for '{one_line(name, 60)}'")
    return members


DECODER = json.JSONDecoder(object_pairs_hook=_object, parse_float=Decimal, parse_constant=lambda _: None, strict=False)
"""Decimals keep an identifier such as 1.10 as it was typed."""


def check_depth(value: Any) -> None:
    level = [value]
    for _ in range(limits.MAX_DEPTH + 1):
        nests = [item for item in level if isinstance(item, dict | list)]
        if not nests:
            return
        level = [inner for item in nests for inner in (item.values() if isinstance(item, dict) else item)]
    raise BadJson(TOO_DEEP)


def _crowded(text: str, most: int) -> bool:
    """Whether text of up to `most` characters may hold so many values that parsing it would fill the memory."""
    return sum(map(text.count, ",[{")) > most // limits.CHARACTERS_PER_VALUE


def decode(text: str, most: int = limits.MAX_CELL) -> Any:
    """A whole JSON text. Raises ValueError."""
    if _crowded(text, most):
        raise BadJson(TOO_MANY)
    try:
        value = DECODER.decode(text)
    except (RecursionError, ArithmeticError) as error:
        raise BadJson(TOO_DEEP if isinstance(error, RecursionError) else "a number is too large") from error
    check_depth(value)
    return value


class JsonStream:
    def __init__(self, file: IO[str], name: str, most: int | None = None) -> None:
        self._file, self.name, self._most = file, name, most or limits.MAX_CELL
        self._text, self._at = "", 0
        self._line, self._counted = 1, 0
        self.size = 0
        """Of the last value, in characters."""

    @property
    def line(self) -> int:
        self._line += self._text.count("\n", self._counted, self._at)
        self._counted = self._at
        return self._line

    def _fill(self) -> bool:
        """Read more. The buffer doubles, so that a long value is parsed only a few times."""
        more = self._file.read(max(_BLOCK, min(len(self._text) - self._at, self._most // 2)))
        if more:
            self._line = self.line
            self._text, self._at, self._counted = self._text[self._at :] + more, 0, 0
        return bool(more)

    def peek(self) -> str:
        """The next character that is not space, or "" at the end."""
        while True:
            space = _SPACE.match(self._text, self._at)
            assert space
            self._at = space.end()
            if self._at < len(self._text) or not self._fill():
                return self._text[self._at : self._at + 1]

    def fail(self, cause: str) -> ReviewError:
        return ReviewError(f"{self.name}, line {self.line}: {cause}.")

    def take(self, *allowed: str) -> str:
        found = self.peek()
        if not found:
            raise self.fail("the JSON ends too early. The file may be cut short")
        if found not in allowed:
            raise self.fail(f"this is not valid JSON (expecting {' or '.join(map(repr, allowed))})")
        self._at += 1
        return found

    def value(self) -> Any:
        self.peek()
        while True:
            try:
                value, end = DECODER.raw_decode(self._text, self._at)
                if len(self._text) - end < 3 and self._fill():  # a number may go on in the next block
                    continue
                self._check(value, end)
            except json.JSONDecodeError as error:
                self._read_on(error)
            except (RecursionError, BadJson) as error:
                raise self.fail(str(error) if isinstance(error, BadJson) else TOO_DEEP) from error
            except (ValueError, ArithmeticError) as error:
                raise self.fail("a number is too large") from error
            else:
                self.size, self._at = end - self._at, end
                return value

    def _check(self, value: Any, end: int) -> None:
        self._check_size(end)
        if self._text.count("{", self._at, end) + self._text.count("[", self._at, end) > limits.MAX_DEPTH:
            check_depth(value)

    def _check_size(self, end: int) -> None:
        if end - self._at > self._most:
            raise self.fail(f"a record has more than {self._most:,} characters, which is the limit")

    def _read_on(self, error: json.JSONDecodeError) -> None:
        """A value that fails at the end of the buffer is only incomplete."""
        unfinished = error.msg.startswith("Unterminated") or len(self._text) - error.pos < 12
        if unfinished:
            self._check_size(len(self._text))
            if self._fill():
                if len(self._text) > 4 * _BLOCK and _crowded(self._text, self._most):
                    raise self.fail(TOO_MANY) from error
                return
        self._at = min(error.pos, len(self._text.rstrip()))
        words = error.msg.removesuffix(" at").removesuffix(" starting")
        at_end = error.msg.startswith("Unterminated") or not self._text[self._at :].rstrip().endswith(("}", "]"))
        hint = ". The file may be cut short" if unfinished and at_end else ""
        raise self.fail(f"this is not valid JSON ({words[0].lower()}{words[1:]}){hint}") from error

    def skip(self) -> None:
        """Pass over a value. A list may be longer than any one record."""
        if self.peek() == "[":
            for _ in self.items():
                self.value()
        else:
            self.value()

    def items(self) -> Iterator[None]:
        """Step through an array. The caller reads each item."""
        yield from self._steps("[", "]")

    def members(self) -> Iterator[str]:
        """Step through an object's names. The caller reads each value."""
        for _ in self._steps("{", "}"):
            if self.peek() != '"':
                self.take('"')
            name = self.value()
            self.take(":")
            yield name

    def _steps(self, opening: str, closing: str) -> Iterator[None]:
        self.take(opening)
        while self.peek() != closing:
            yield
            if self.take(",", closing) == closing:
                return
        self.take(closing)
