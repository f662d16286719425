"""A titled pane of text that scrolls, searches and shows marked lines. It draws only the rows on the screen."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Collection, Sequence
from operator import attrgetter
from typing import ClassVar, NamedTuple

from textual.binding import Binding, BindingType
from textual.content import Content, Span
from textual.geometry import Size
from textual.reactive import reactive, var
from textual.scroll_view import ScrollView
from textual.strip import Strip

from .content import CHOSEN, KEY, MATCH, MUTED, WARNING, styled
from .lines import Line, wrap
from .phrases import sentences_with

WIDEST = 110
"""Longer rows are hard to read."""
MARGINS = 3
"""Two cells for the cursor and marks, and one at the right."""


class Stretch(NamedTuple):
    """Part of a line: a row on the screen, or a match."""

    line: int
    start: int
    end: int
    indent: int = 0


class TextPane(ScrollView, can_focus=True, inherit_bindings=False):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("down,j", "scroll_rows(1)", tooltip="scroll down", priority=True),
        Binding("up,k", "scroll_rows(-1)", tooltip="scroll up", priority=True),
        Binding("space,pagedown", "scroll_pages(1)", tooltip="a page down", priority=True),
        Binding("pageup", "scroll_pages(-1)", tooltip="a page up", priority=True),
        Binding("home", "scroll_home", tooltip="to the top", priority=True),
        Binding("end", "scroll_end", tooltip="to the end", priority=True),
    ]

    heading = var(Content())
    caption = var(Content())
    """The heading and the place. Setting a border title repaints the pane, even if it is the same."""
    matches: reactive[Sequence[Stretch]] = reactive(())
    match: reactive[Stretch | None] = reactive(None)
    passage: reactive[Stretch | None] = reactive(None)
    """The sentence that declines, hedges or redirects, to which the rater last jumped."""
    cursor: reactive[int | None] = reactive(None)
    """The line that Space would mark."""
    marks: reactive[Collection[tuple[int, int]]] = reactive(())

    def __init__(self, id: str) -> None:
        super().__init__(id=id)
        self.lines: list[Line] = []
        self._rows: list[Stretch] = []
        self._room = 0
        self._passages: list[Stretch] = []

    def show(self, lines: list[Line], keep_place: bool = False) -> None:
        if keep_place and lines == self.lines:
            return
        self.lines, self._room = lines, 0
        self.matches, self.match, self.passage, self.cursor = (), None, None, None
        self._fold(self.size.width or self.app.size.width)
        if not keep_place:
            self._scroll_to_row(0)

    def blur(self) -> "TextPane":
        """Being hidden does not pass the focus on. Textual reports it late, when later keys may have undone it."""
        return self

    def on_resize(self) -> None:
        self._fold(self.size.width)
        self._entitle()

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        self._fold(width)
        return len(self._rows)

    def _fold(self, width: int) -> None:
        """Wrap the lines, and keep the same text at the top."""
        room = max(min(width - MARGINS, WIDEST), 8)
        if room == self._room:
            return
        top = self._rows[self._top] if self._top < len(self._rows) else Stretch(0, 0, 0)
        self._room = room
        self._rows = [Stretch(index, *row) for index, line in enumerate(self.lines) for row in wrap(line, room)]
        self.virtual_size = Size(0, len(self._rows))
        self._scroll_to_row(self._row_of(top.line, top.start))
        self._entitle()
        self.refresh()

    @property
    def _top(self) -> int:
        return self.scroll_offset.y

    def _row_of(self, line: int, offset: int = 0) -> int:
        return max(bisect_right(self._rows, (line, offset), key=attrgetter("line", "start")) - 1, 0)

    def _scroll_to_row(self, row: int) -> None:
        self.scroll_to(y=row, animate=False, force=True)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return self.cursor is None  # while lines are marked, these keys move the cursor

    def action_scroll_rows(self, rows: int) -> None:
        self._scroll_to_row(self._top + rows)

    def action_scroll_pages(self, pages: int) -> None:
        self.action_scroll_rows(pages * max(self.size.height - 1, 1))

    def action_scroll_home(self) -> None:
        self._scroll_to_row(0)

    def action_scroll_end(self) -> None:
        self._scroll_to_row(len(self._rows))

    def bring(self, line: int, offset: int = 0) -> None:
        """Scroll until a place in a line shows."""
        row = self._row_of(line, offset)
        if not 0 <= row - self._top < self.size.height:
            self._scroll_to_row(row - self.size.height // 3)

    def turn(self, step: int) -> bool:
        """Go to the next or the previous turn of a conversation. Says whether the text has turns."""
        turns = [self._row_of(index) for index, line in enumerate(self.lines) if line.starts_turn]
        later = [row for row in turns[::step] if (row - self._top) * step > 0]
        if later:
            self._scroll_to_row(later[0])
        return bool(turns)

    def search(self, words: str) -> None:
        pattern = re.compile(re.escape(words), re.IGNORECASE)
        lines = self.lines if words else []
        self.match = None
        self.matches = [
            Stretch(index, *found.span()) for index, line in enumerate(lines) for found in pattern.finditer(line.text)
        ]

    def watch_match(self, match: Stretch | None) -> None:
        if match:
            self.bring(match.line, match.start)

    def next_passage(self, phrases: tuple[str, ...], step: int) -> str:
        """Show the next or the previous sentence that holds one of the phrases. Gives words that say how it went."""
        if not phrases:
            return "This study's codebook lists no phrases to look for."
        if self.passage is None:
            self._passages = [
                Stretch(index, *span)
                for index, line in enumerate(self.lines)
                for span in sentences_with(phrases, line.text)
            ]
            index = 0 if step > 0 else -1
        else:
            index = bisect_left(self._passages, self.passage) + step
        if not self._passages:
            return "None of the codebook's phrases is here. An answer can decline without them."
        index %= len(self._passages)
        self.passage = passage = self._passages[index]
        self.bring(passage.line, passage.end - 1)
        self.bring(passage.line, passage.start)
        return f"Passage {index + 1:,} of {len(self._passages):,} that may decline or hedge. Next: .  Previous: ,"

    def move_cursor(self, step: int) -> None:
        """Put the cursor on the next line that has text; at first, on the top one."""
        start = self._rows[self._top].line if self.cursor is None else self.cursor + step
        for index in range(start, len(self.lines) if step > 0 else -1, step):
            if self.lines[index].text.strip():
                self.cursor = index
                self.bring(index)
                return

    def watch_heading(self) -> None:
        self._entitle()

    def watch_scroll_y(self, old_value: float, new_value: float) -> None:
        super().watch_scroll_y(old_value, new_value)
        self._entitle()

    def _entitle(self) -> None:
        """The heading gives way to the place, which says that there is more to read."""
        total, last = len(self._rows), min(self._top + self.size.height, len(self._rows))
        place = Content()
        if total > self.size.height > 0:
            more = ("▼ more", WARNING) if last < total else ("end", MUTED)
            place = styled((f" · {'▲ ' if self._top else ''}{self._top + 1}-{last} of {total} ", MUTED), more)
        room = max(self.size.width - place.cell_length - 6, 1)
        self.caption = styled(" ", self.heading.truncate(room, ellipsis=True), place, " ")

    def watch_caption(self, caption: Content) -> None:
        self.border_title = caption

    def render_line(self, y: int) -> Strip:
        row = self._top + y
        content = self._row_content(self._rows[row]) if row < len(self._rows) else Content()
        return Strip(content.render_segments(self.visual_style))

    def _row_content(self, row: Stretch) -> Content:
        """A line may be a megabyte long, so the spans and matches of one row are found by bisection."""
        line, matches = self.lines[row.line], self.matches
        first = bisect_right(line.spans, row.start, key=attrgetter("end"))
        spans = list(line.spans[first : bisect_left(line.spans, row.end, key=attrgetter("start"))])
        first = bisect_right(matches, (row.line, row.start), key=attrgetter("line", "end"))
        for match in matches[first : bisect_left(matches, (row.line, row.end), key=attrgetter("line", "start"))]:
            spans.append(Span(match.start, match.end, CHOSEN if match == self.match else MATCH))
        passage = self.passage
        if passage and passage.line == row.line and passage.start < row.end and passage.end > row.start:
            spans.append(Span(passage.start, passage.end, CHOSEN))
        clipped = [Span(max(start, row.start) - row.start, min(end, row.end) - row.start, s) for start, end, s in spans]
        marked = any(line.overlaps(mark) for mark in self.marks)
        return Content.assemble(
            ("▶", KEY) if row.line == self.cursor else " ",
            ("┃", WARNING) if marked else " ",
            " " * row.indent,
            Content(line.text[row.start : row.end], clipped),
        )
