"""A screen of text to read and close."""

from collections.abc import Sequence

from textual.app import ComposeResult

from biosec_review.reviewer.keys import Key, hints
from biosec_review.reviewer.lines import Line, line
from biosec_review.reviewer.screens.base import KeyedScreen
from biosec_review.reviewer.widgets.canvas import Bar
from biosec_review.reviewer.widgets.text_pane import TextPane


class PageScreen(KeyedScreen):
    def __init__(self, heading: str, lines: list[Line], opened_by: str = "", extra: Sequence[Key] = ()) -> None:
        """The key that opened it also closes it."""
        super().__init__()
        self.heading, self._lines, self._opened_by, self._extra = heading, lines, opened_by, extra
        self.pane, self._footer = TextPane("page"), Bar("footer")

    def compose(self) -> ComposeResult:
        yield self.pane
        yield self._footer

    def on_mount(self) -> None:
        self.pane.show(self._lines)

    def keys(self) -> list[Key]:

        return [Key(f"escape q {self._opened_by}", "close", self.close, "close"), *self._extra, *self.pane.keys()]

    def redraw(self) -> None:
        self.pane.dress(line((self.heading, "strong")), active=True)
        self._footer.show(lambda width: [hints(self.keys(), width)])
