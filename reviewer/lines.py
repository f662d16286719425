"""Styled lines of text. Everything that the app draws is built here, and none of it is ever parsed as markup."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from rich.cells import cell_len, get_character_cell_size

from biosec_review.study.cases import Passage
from biosec_review.text import one_line, visible

INKS = ("strong", "muted", "key", "heading", "code", "match", "chosen", "good", "warning", "turn")
"""The styles that a span can take. Each is a rule in app.tcss."""

Piece = str | tuple[str, str]
"""Text, or text and its ink."""

_BOLD = re.compile(r"\*\*[^*]{1,200}\*\*")
_BULLET = re.compile(r" *(?:[-*+] |\d{1,3}[.)] )?")
_HEADING = re.compile(r"#{1,6} ")


class Line(NamedTuple):
    text: str
    spans: tuple[tuple[int, int, str], ...] = ()
    hang: int = 0
    """How far the rows after its first are indented when it wraps."""
    source: tuple[int, int] | None = None
    """Where it stands in a prompt or response, in code points."""
    starts_turn: bool = False


def line(*pieces: Piece, hang: int = 0) -> Line:
    text, spans = "", []
    for piece in pieces:
        words, ink = (piece, "") if isinstance(piece, str) else piece
        start, text = len(text), text + one_line(words)
        if ink:
            spans.append((start, len(text), ink))
    return Line(text, tuple(spans), hang)


def paragraphs(text: str, ink: str = "", indent: int = 0) -> list[Line]:
    return [line(" " * indent, (part, ink), hang=indent) for part in visible(text).split("\n")]


def spoken(name: str | None) -> str:
    """A codebook name as words."""
    return (name or "").replace("_", " ")


def fit(text: str, width: int) -> str:
    """Cut or pad text to a column."""
    text = one_line(text, width * 4)
    if cell_len(text) > width:
        text = text[: cells_end(text, 0, width - 1)] + "…"
    return text + " " * (width - cell_len(text))


def passage_lines(passage: Passage) -> list[Line]:
    """The source text, highlighted. Nothing is rendered away: a rater must see all that the model wrote."""
    turns = {offset for offset, _ in passage.turns}
    lines, start, fenced = [], 0, False
    for raw in passage.body.split("\n"):
        text = visible(raw.removesuffix("\r")).expandtabs(4)
        fence = text.lstrip().startswith("```")
        fenced = (fenced ^ fence) and start not in turns
        ink = "turn" if start in turns else "code" if fenced or fence else "heading" if _HEADING.match(text) else ""
        bold = () if ink or "**" not in text else tuple((*match.span(), "strong") for match in _BOLD.finditer(text))
        bullet = _BULLET.match(text)
        spans = ((0, len(text), ink),) if ink else bold
        lines.append(Line(text, spans, bullet.end() if bullet else 0, (start, start + len(raw)), start in turns))
        start += len(raw) + 1
    return lines


def cells_end(text: str, start: int, width: int) -> int:
    """Where the stretch of text from `start` that fills `width` cells ends."""
    if text[start : start + width + 1].isascii():
        return min(len(text), start + width)
    used = 0
    for index in range(start, len(text)):
        used += 1 if text[index] == "\ufe0f" else get_character_cell_size(text[index])  # it widens an emoji
        if used > width:
            return max(index, start + 1)
    return len(text)


def wrap(content: Line, width: int) -> Iterator[tuple[int, int, int]]:
    """The start, end and indent of each row that a line takes."""
    text, start, indent = content.text, 0, 0
    while True:
        end = cells_end(text, start, max(width - indent, 1))
        if end >= len(text):
            yield start, len(text), indent
            return
        space = text.rfind(" ", start + 1, end + 1)
        following = space + 1 if space > start + (0 if start else content.hang) else end
        yield start, min(following, end), indent
        start, indent = following, min(content.hang, width // 2)
        if start >= len(text):
            return


def part(content: Line, start: int, end: int) -> Line:
    spans = tuple(
        (max(a, start) - start, min(b, end) - start, ink) for a, b, ink in content.spans if a < end and b > start
    )
    return Line(content.text[start:end], spans)


def join(*parts: Line) -> Line:
    text = ""
    spans: list[tuple[int, int, str]] = []
    for piece in parts:
        spans += [(a + len(text), b + len(text), ink) for a, b, ink in piece.spans]
        text += piece.text
    return Line(text, tuple(spans))


def wrapped(lines: list[Line], width: int) -> list[Line]:
    return [join(Line(" " * indent), part(item, a, b)) for item in lines for a, b, indent in wrap(item, width)]


def spread(left: Line, right: Line, width: int, fill: str = " ") -> Line:
    """One part at each end of a row. The left one is cut if they do not fit."""
    room = max(width - cell_len(right.text), 1)
    left = part(left, 0, cells_end(left.text, 0, room))
    return join(left, line((fill * (room - cell_len(left.text)), "muted")), right)
