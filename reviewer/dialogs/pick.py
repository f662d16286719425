"""Long lists to choose from: one entry, or several."""

import re
from collections.abc import Mapping
from typing import ClassVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalGroup
from textual.screen import ModalScreen
from textual.widgets import Footer, OptionList, SelectionList, Static

from ..widgets.content import styled

_CSS = """
PickScreen, TickScreen {
    align: center middle;

    VerticalGroup { width: 70; max-width: 100%; padding: 0 1; border: round $primary; background: $surface; }
    Static { margin-bottom: 1; }
    OptionList { max-height: 60vh; background: $surface; scrollbar-size-vertical: 1; }
}
"""


class PickScreen(ModalScreen[str], inherit_bindings=False):
    """Typing goes to the first entry that has those letters."""

    DEFAULT_CSS, SCOPED_CSS, AUTO_FOCUS = _CSS, False, "OptionList"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "accept", "choose", key_display="enter", priority=True),
        Binding("escape", "dismiss", "cancel", priority=True),
    ]

    def __init__(self, question: str, entries: Mapping[str, str], current: str = "") -> None:
        """`entries` has the words for each answer."""
        super().__init__()
        self._question, self._entries, self._typed = question, entries, ""
        self._list = OptionList(*map(styled, entries.values()), compact=True)
        self._list.highlighted = list(entries).index(current) if current in entries else 0

    def compose(self) -> ComposeResult:
        yield VerticalGroup(Static(styled(f"{self._question} Type to find an entry.")), self._list)
        yield Footer(compact=True)

    def on_key(self, event: events.Key) -> None:
        letter = (event.character or "").lower() if event.is_printable else ""
        entries = [words.lower() for words in self._entries.values()]
        tries = (self._typed + letter, letter) if letter else ()
        self._typed = next((typed for typed in tries if any(typed in words for words in entries)), "")
        if self._typed:
            fits = [at for at, words in enumerate(entries) if self._typed in words]
            self._list.highlighted = min(fits, key=lambda at: f" {self._typed}" not in f" {entries[at]}")

    def on_option_list_option_selected(self) -> None:
        self.action_accept()

    def action_accept(self) -> None:
        if self._list.highlighted is not None and self.is_active:
            self.dismiss(list(self._entries)[self._list.highlighted])


class TickScreen(ModalScreen[list[str]], inherit_bindings=False):
    DEFAULT_CSS, SCOPED_CSS, AUTO_FOCUS = _CSS, False, "SelectionList"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "accept", "go on", key_display="enter", priority=True),
        Binding("space", "tick", "tick", priority=True),
        Binding("a", "all", "all", priority=True),
        Binding("s", "alike", "all that start alike", priority=True),
        Binding("i", "invert", "the others", priority=True),
        Binding("escape", "dismiss", "cancel", priority=True),
    ]

    def __init__(self, question: str, entries: Mapping[str, str], ticked: str) -> None:
        super().__init__()
        self._question, self._entries = question, list(entries)
        options = ((styled(words), entry, entry == ticked) for entry, words in entries.items())
        self._list = SelectionList[str](*options, compact=True)
        self._list.highlighted = self._entries.index(ticked)

    def compose(self) -> ComposeResult:
        yield VerticalGroup(Static(styled(self._question)), self._list)
        yield Footer(compact=True)

    def action_tick(self) -> None:
        self._list.toggle(self._entries[self._list.highlighted or 0])

    def action_all(self) -> None:
        self._list.select_all()

    def action_invert(self) -> None:
        self._list.toggle_all()

    def action_alike(self) -> None:
        """Those that share their first word with the one under the cursor."""
        starts = [re.split(r"[\W_]", entry)[0] for entry in self._entries]
        for entry, start in zip(self._entries, starts, strict=True):
            if start == starts[self._list.highlighted or 0]:
                self._list.select(entry)

    def action_accept(self) -> None:
        self.dismiss(list(self._list.selected) or None)
