"""A box of fields, each with a few values to choose from."""

from collections.abc import Mapping, Sequence
from typing import ClassVar, TypeVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import HorizontalGroup, Vertical
from textual.screen import ModalScreen
from textual.widgets import Footer, Label, Select, Static

from biosec_review.text import one_line

Result = TypeVar("Result")


class Field(Select[str | None]):
    """A `Select` that also steps through its values without opening. None stands for any value."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("right,space", "step(1)", "change", priority=True),
        Binding("left", "step(-1)", priority=True),
        Binding("o", "show_overlay", "open list"),
    ]

    def __init__(self, values: Sequence[str | None], value: str | None) -> None:
        options = [(Text(one_line(choice or "any")), choice) for choice in values]
        super().__init__(options, value=value if value in values else values[0], allow_blank=False, compact=True)
        self.values = values

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return not self.expanded

    def action_step(self, step: int) -> None:
        self.value = self.values[(self.values.index(self.selection) + step) % len(self.values)]


def filter_fields(values: Mapping[str, Sequence[str]], chosen: Mapping[str, str]) -> dict[str, Field]:
    return {name: Field([None, *choices], chosen.get(name)) for name, choices in values.items() if choices}


class FormScreen(ModalScreen[Result], inherit_bindings=False):
    """A subclass gives `action_apply`."""

    AUTO_FOCUS = "Field"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "apply", "apply", key_display="enter", priority=True),
        Binding("escape,q,F", "dismiss", "cancel", priority=True),
        Binding("down,j,tab", "move(1)", "next field", priority=True),
        Binding("up,k,shift+tab", "move(-1)", priority=True),
        Binding("backspace", "clear", "clear filters", key_display="bksp", priority=True),
    ]

    def __init__(self, heading: str, fields: Mapping[str, Field], purpose: str = "") -> None:
        super().__init__()
        self._heading, self._fields = heading, fields
        self.purpose = Static(purpose, id="purpose", markup=False)

    def compose(self) -> ComposeResult:
        with Vertical(id="form") as form:
            form.border_title = self._heading
            for name, field in self._fields.items():
                yield HorizontalGroup(Label(name.capitalize()), field)
            yield self.purpose
        yield Footer(compact=True)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return not any(field.expanded for field in self._fields.values())  # an open list has the keys

    def action_move(self, step: int) -> None:
        fields = [field for field in self._fields.values() if not field.disabled]
        here = fields.index(self.focused) if isinstance(self.focused, Field) else 0
        self.set_focus(fields[(here + step) % len(fields)])

    def action_clear(self) -> None:
        for field in self._fields.values():
            if None in field.values:
                field.value = None
