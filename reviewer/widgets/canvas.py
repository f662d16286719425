"""The base of every widget: it draws `Line`s, and only the rows that are on the screen."""

from collections.abc import Callable
from itertools import pairwise
from typing import ClassVar

from rich.segment import Segment
from textual.geometry import Size
from textual.strip import Strip
from textual.widget import Widget

from biosec_review.reviewer.lines import INKS, Line


class Canvas(Widget):
    COMPONENT_CLASSES: ClassVar[set[str]] = {f"ink--{ink}" for ink in INKS}
    ALLOW_SELECT = False

    def row(self, y: int) -> Line:
        raise NotImplementedError

    def render_line(self, y: int) -> Strip:
        text, spans = self.row(y)[:2]
        base = self.rich_style
        segments = []
        for start, end in pairwise(sorted({0, len(text), *(edge for span in spans for edge in span[:2])})):
            style = base
            for a, b, ink in spans:
                if a <= start and end <= b:
                    style += self.get_component_rich_style(f"ink--{ink}")
            segments.append(Segment(text[start:end], style))
        return Strip(segments).adjust_cell_length(self.size.width, base)


class Bar(Canvas):
    """A few rows that are made to measure for the width."""

    def __init__(self, id: str) -> None:
        super().__init__(id=id)
        self._make: Callable[[int], list[Line]] = lambda width: []
        self._rows: list[Line] = []
        self._width = 0

    def show(self, make: Callable[[int], list[Line]]) -> None:
        before, self._make = self._rows, make
        self._rows = make(self._width) if self._width else []
        if self._rows != before or not self._width:
            self.refresh(layout=len(self._rows) != len(before) or not self._width)

    def _measure(self, width: int) -> list[Line]:
        if width != self._width:
            self._width, self._rows = width, self._make(width)
        return self._rows

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return len(self._measure(width))

    def row(self, y: int) -> Line:
        rows = self._measure(self.size.width)
        return rows[y] if y < len(rows) else Line("")
