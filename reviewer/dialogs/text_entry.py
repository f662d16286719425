"""Somewhere to type, at the foot of whatever is on the screen: a line for a search, and a box for prose."""

from collections.abc import Callable
from typing import ClassVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import HorizontalGroup, VerticalGroup
from textual.screen import ModalScreen
from textual.widgets import Footer, Input, Label, TextArea

from biosec_review.text import one_line, visible

from ..widgets.content import KEY, MUTED, styled

KEEP_EVERY = 0.5
"""Seconds between the copies that are kept of an unfinished text."""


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


class ProseArea(TextArea):
    def on_paste(self, event: events.Paste) -> None:
        event.text = visible(event.text.replace("\r\n", "\n").replace("\r", "\n"))  # terminals paste a break as CR


class ProseScreen(ModalScreen[str], inherit_bindings=False):
    """No key that is part of prose closes it."""

    AUTO_FOCUS = "TextArea"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("ctrl+s", "accept", "save", key_display="ctrl+s", priority=True),
        Binding("escape", "dismiss", "cancel", priority=True),
        Binding("ctrl+u", "clear", "clear", key_display="ctrl+u", priority=True),
        Binding("ctrl+j", "break_line", show=False, priority=True),  # a line break in text that is pasted as keys
    ]

    def __init__(self, asks: str, text: str = "", keep: Callable[[str], bool] = lambda _: True) -> None:
        """`keep` is given the unfinished text as it changes, and says whether it could keep it."""
        super().__init__()
        self._asks, self._keep = asks, keep
        self._area = ProseArea(visible(text), compact=True, highlight_cursor_line=False)
        self._kept: str | None = self._area.text
        """None once the box has been closed."""

    def compose(self) -> ComposeResult:
        heading = styled((f" {self._asks} ", KEY), (" Enter starts a new line.", MUTED))
        yield VerticalGroup(Label(heading), self._area)
        yield Footer(compact=True)

    def on_mount(self) -> None:
        self._area.move_cursor(self._area.document.end)
        self.set_interval(KEEP_EVERY, self._keep_text)

    def on_unmount(self) -> None:
        self._keep_text()

    def _keep_text(self) -> None:
        if self._kept not in (None, self._area.text) and self._keep(self._area.text):
            self._kept = self._area.text

    def action_accept(self) -> None:
        self._kept = None
        self.dismiss(self._area.text.strip())

    async def action_dismiss(self, result: str | None = None) -> None:
        self._kept = None
        self.dismiss()

    def action_clear(self) -> None:
        self._area.clear()

    def action_break_line(self) -> None:
        self._area.insert("\n")
