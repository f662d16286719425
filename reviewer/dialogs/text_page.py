"""A screen of text to read and close."""

from typing import ClassVar, TypeVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.screen import ModalScreen
from textual.widgets import Footer

from ..widgets.content import STRONG, styled
from ..widgets.lines import Line
from ..widgets.text_pane import TextPane

Result = TypeVar("Result")


class PageScreen(ModalScreen[Result], inherit_bindings=False):
    """A subclass also binds the key that opened it, to close it."""

    AUTO_FOCUS = "#page"
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape,q", "dismiss", "close", priority=True)]

    def __init__(self, heading: str, lines: list[Line]) -> None:
        super().__init__()
        self._first = heading, lines
        self.pane = TextPane("page")

    def compose(self) -> ComposeResult:
        yield self.pane
        yield Footer(compact=True)

    def on_mount(self) -> None:
        self.show(*self._first)

    def show(self, heading: str, lines: list[Line]) -> None:
        self.pane.heading = styled((heading, STRONG))
        self.pane.show(lines)
