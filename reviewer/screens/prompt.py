"""A line to type into, at the foot of whatever is on the screen."""

from typing import ClassVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import HorizontalGroup
from textual.screen import ModalScreen
from textual.widgets import Footer, Input, Label

from biosec_review.text import one_line

from ..content import KEY, styled


class LineInput(Input):
    def on_paste(self, event: events.Paste) -> None:
        event.text = one_line(" ".join(event.text.split()))  # `Input` would keep only the first line


class PromptScreen(ModalScreen[str], inherit_bindings=False):
    AUTO_FOCUS = "Input"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "accept", "done", key_display="enter", priority=True),
        Binding("escape", "dismiss", "cancel", priority=True),
        Binding("ctrl+u", "clear", "clear", priority=True),
    ]

    def __init__(self, asks: str, text: str = "") -> None:
        super().__init__()
        self._asks = asks
        self._input = LineInput(one_line(text), select_on_focus=False, compact=True)

    def compose(self) -> ComposeResult:
        yield HorizontalGroup(Label(styled((f" {self._asks}: ", KEY))), self._input)
        yield Footer(compact=True)

    def action_accept(self) -> None:
        self.dismiss(self._input.value.strip())

    def action_clear(self) -> None:
        self._input.clear()
