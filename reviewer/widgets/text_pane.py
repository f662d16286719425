"""A titled pane of text that scrolls, searches and shows marked lines."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Collection
from math import inf

from textual import events
from textual.geometry import Size

from biosec_review.reviewer.keys import Key
from biosec_review.reviewer.lines import Line, join, line, part, spread, wrap
from biosec_review.reviewer.widgets.canvas import Canvas

WIDEST = 110
"""Longer rows are hard to read."""
_MOST_MATCHES = 10_000


class TextPane(Canvas):
    def __init__(self, id: str) -> None:
        super().__init__(id=id)
        self.lines: list[Line] = []
        self.matches: list[tuple[int, int, int]] = []
        """The line, start and end of each."""
        self.match: int | None = None
        self.cursor: int | None = None
        self.marks: Collection[tuple[int, int]] = ()
        self.title_line = Line("")
        self.active = False
        self._rows: list[tuple[int, int, int, int]] = []
        self._width = 0
        self._anchor = (0, 0)
        """The line and offset at the top, which outlast a change of width."""

    def show(self, lines: list[Line], keep_place: bool = False) -> None:
        if lines == self.lines and keep_place:
            return
        height, self.lines = len(self._rows), lines
        self.matches, self.match, self.cursor = [], None, None
        self._anchor = self._anchor if keep_place else (0, 0)
        width, self._width = self._width, 0
        self._fold(width)
        sized_by_content = self.styles.height is not None and self.styles.height.is_auto
        self.refresh(layout=sized_by_content and (len(self._rows) != height or not width))

    def dress(self, title: Line, active: bool, marks: Collection[tuple[int, int]] = ()) -> None:
        if (title, active, marks) != (self.title_line, self.active, self.marks):
            self.title_line, self.active, self.marks = title, active, marks
            self.refresh()

    def _fold(self, width: int) -> None:
        if width != self._width:
            self._width, room = width, max(min(width - 3, WIDEST), 8)
            self._rows = [(i, *row) for i, content in enumerate(self.lines) for row in wrap(content, room)]

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        self._fold(width)
        return len(self._rows) + 1

    @property
    def page_size(self) -> int:
        return max(self.size.height - 1, 1)

    def _row_of(self, place: tuple[int, int]) -> int:
        self._fold(self.size.width or self._width or self.app.size.width)
        return max(bisect_right(self._rows, place, key=lambda row: row[:2]) - 1, 0)

    @property
    def top(self) -> int:
        return max(min(self._row_of(self._anchor), len(self._rows) - self.page_size), 0)

    def move(self, rows: float) -> None:
        target = self.top + rows
        if self._rows:
            self._anchor = self._rows[int(max(0, min(target, len(self._rows) - 1)))][:2]
            self.refresh()

    def keys(self) -> list[Key]:
        page = max(self.page_size - 1, 1)
        return [
            Key("down j", "scroll down", lambda: self.move(1), "scroll"),
            Key("up k", "scroll up", lambda: self.move(-1)),
            Key("space pagedown", "a page down", lambda: self.move(page), "page"),
            Key("pageup", "a page up", lambda: self.move(-page)),
            Key("home", "to the top", lambda: self.move(-inf)),
            Key("end", "to the end", lambda: self.move(inf)),
        ]

    def bring(self, index: int, offset: int = 0) -> None:
        """Scroll until a place in a line shows."""
        distance = self._row_of((index, offset)) - self.top
        if not 0 <= distance < self.page_size:
            self.move(distance - self.page_size // 3)
        self.refresh()

    def turn(self, step: int) -> bool:
        """Go to the next or the previous turn of a conversation."""
        turns = [self._row_of((i, 0)) for i, content in enumerate(self.lines) if content.starts_turn]
        top = self.top
        later = [row for row in turns[::step] if (row - top) * step > 0]
        if later:
            self.move(later[0] - top)
        return bool(turns)

    def search(self, words: str) -> None:
        pattern = re.compile(re.escape(words), re.IGNORECASE)
        self.matches, self.match = [], None
        for index, content in enumerate(self.lines if words else []):
            self.matches += [(index, *found.span()) for found in pattern.finditer(content.text)]
            if len(self.matches) > _MOST_MATCHES:
                break
        self.refresh()

    def go_to_match(self, number: int | None) -> None:
        self.match = number
        if number is not None:
            self.bring(*self.matches[number][:2])
        self.refresh()

    def move_cursor(self, step: int) -> None:
        """Put the marking cursor on the next line that has text; at first, on the top one."""
        top = self.top
        start = self._rows[top][0] if self.cursor is None else self.cursor + step
        for index in range(start, len(self.lines) if step > 0 else -1, step):
            if self.lines[index].text.strip():
                self.cursor = index
                self.bring(index)
                return

    def on_mouse_scroll_down(self, event: events.MouseScrollDown) -> None:
        self.move(3)

    def on_mouse_scroll_up(self, event: events.MouseScrollUp) -> None:
        self.move(-3)

    def row(self, y: int) -> Line:
        top = self.top
        if y == 0:
            return self._title(top)
        if top + y > len(self._rows):
            return Line("")
        index, start, end, indent = self._rows[top + y - 1]
        content = self.lines[index]
        spans = list(
            content.spans[
                bisect_right(content.spans, start, key=lambda span: span[1]) : bisect_left(content.spans, (end,))
            ]
        )
        first = bisect_right(self.matches, (index, start), key=lambda match: (match[0], match[2]))
        for number in range(first, bisect_left(self.matches, (index, end))):
            spans.append((*self.matches[number][1:], "chosen" if number == self.match else "match"))
        source = content.source
        marked = source is not None and any(a < source[1] and b > source[0] for a, b in self.marks)
        gutter = line(("▶" if index == self.cursor else " ", "key"), ("┃" if marked else " ", "warning"), " " * indent)
        return join(gutter, part(content._replace(spans=tuple(spans)), start, end))

    def _title(self, top: int) -> Line:
        total, last = len(self._rows), min(top + self.page_size, len(self._rows))
        place = Line("")
        if total > self.page_size:
            more = ("▼ more ", "warning") if last < total else ("end ", "muted")
            place = line((f" {'▲ ' if top else ''}{top + 1}-{last} of {total} ", "muted"), more)
        rule = "━" if self.active else "─"
        return spread(join(line((rule + " ", "muted")), self.title_line, Line(" ")), place, self.size.width, rule)
