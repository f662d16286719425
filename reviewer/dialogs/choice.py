"""A question with a few answers, each on a key."""

from collections.abc import Sequence
from typing import ClassVar, Generic, NamedTuple, TypeVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Footer, OptionList, Static

from ..widgets.content import KEY, styled

Answer = TypeVar("Answer")


class KeyChoice(NamedTuple, Generic[Answer]):
    key: str
    words: str
    answer: Answer | None
    """None is the same as Esc."""


class ChoiceScreen(ModalScreen[Answer], inherit_bindings=False):
    """Enter takes the choice under the cursor, which starts on the first."""

    AUTO_FOCUS = "OptionList"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "accept", "choose", key_display="enter", priority=True),
        Binding("escape", "dismiss", "cancel", priority=True),
    ]

    def __init__(self, heading: str, question: str, choices: Sequence[KeyChoice[Answer]]) -> None:
        super().__init__()
        self._heading, self._question, self._choices = heading, question, choices
        self._list = OptionList(*(styled((f" {each.key}  ", KEY), each.words) for each in choices), compact=True)

    def compose(self) -> ComposeResult:
        with VerticalScroll(id="form") as box:
            box.border_title = styled(self._heading)
            yield Static(Content("\n").join(map(styled, self._question.splitlines())), id="question")
            yield self._list
        yield Footer(compact=True)

    def on_key(self, event: events.Key) -> None:
        self._choose(next((i for i, choice in enumerate(self._choices) if choice.key == event.character), None))

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        self._choose(event.option_index)

    def action_accept(self) -> None:
        self._choose(self._list.highlighted)

    def _choose(self, index: int | None) -> None:
        if index is not None and self.is_active:
            self.dismiss(self._choices[index].answer)
