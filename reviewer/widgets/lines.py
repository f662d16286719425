"""Lines for the text pane, and their wrapping. Textual's own takes seconds over a megabyte of text."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rich.cells import get_character_cell_size
from textual.content import Span

from biosec_review.study.records.cases import Passage
from biosec_review.text import visible

from .content import CODE, HEADING, STRONG, TURN, Piece, styled

_BOLD = re.compile(r"\*\*[^*]{1,200}\*\*")
_BULLET = re.compile(r" *(?:[-*+] |\d{1,3}[.)] )?")
_HEADING = re.compile(r"#{1,6} ")


class Line(NamedTuple):
    text: str
    spans: Sequence[Span] = ()
    """In order, and without overlap."""
    hang: int = 0
    """How far the rows after its first are indented when it wraps."""
    source: tuple[int, int] | None = None
    """Where it stands in a prompt or response, in code points."""
    starts_turn: bool = False

    def overlaps(self, mark: tuple[int, int]) -> bool:
        if self.source is None:
            return False
        (start, end), (mark_start, mark_end) = self.source, mark
        return mark_start < end and mark_end > start


def line(*pieces: Piece, hang: int = 0) -> Line:
    content = styled(*pieces)
    return Line(content.plain, content.spans, hang)


def paragraphs(text: str, style: str = "", indent: int = 0) -> list[Line]:
    return [line(" " * indent, (part, style), hang=indent) for part in visible(text).split("\n")]


def passage_lines(passage: Passage) -> list[Line]:
    """The source text, highlighted. Nothing is rendered away: a rater must see all that the model wrote."""
    turns = {offset for offset, _ in passage.turns}
    lines, start, fenced = [], 0, False
    for raw in passage.body.split("\n"):
        text = visible(raw.removesuffix("\r")).expandtabs(4)
        fence = text.lstrip().startswith("```")
        fenced = (fenced ^ fence) and start not in turns
        if start in turns:
            spans = [Span(0, len(text), TURN)]
        elif fenced or fence:
            spans = [Span(0, len(text), CODE)]
        elif _HEADING.match(text):
            spans = [Span(0, len(text), HEADING)]
        else:
            spans = [Span(*match.span(), STRONG) for match in _BOLD.finditer(text)]
        bullet = _BULLET.match(text)
        lines.append(Line(text, spans, bullet.end() if bullet else 0, (start, start + len(raw)), start in turns))
        start += len(raw) + 1
    return lines


def _cells_end(text: str, start: int, width: int) -> int:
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
        end = _cells_end(text, start, max(width - indent, 1))
        if end >= len(text):
            yield start, len(text), indent
            return
        space = text.rfind(" ", start + 1, end + 1)
        following = space + 1 if space > start + (0 if start else content.hang) else end
        yield start, min(following, end), indent
        start, indent = following, min(content.hang, width // 2)
        if start >= len(text):
            return
