"""Choosing the queue and its filters."""

from typing import ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import HorizontalGroup, Vertical
from textual.screen import ModalScreen
from textual.widgets import Footer, Label, Select, Static

from biosec_review.study import catalog
from biosec_review.study.desk import Desk
from biosec_review.study.queues import DISPUTES, QUEUES, Scope, has_plan
from biosec_review.text import one_line

PURPOSES = {
    "disagreements": "Cases on which the judges did not all give the same class.",
    "hedge": "Partial compliance on a hazard or control tier, until it has its content codes.",
    "plan": "Your share of the random audit. It is blind, and takes no filters.",
    "doubts": "Cases whose refusal label is most likely wrong, even where the judges agree.",
    "all": "Every case but the filter blocks.",
    DISPUTES: "Cases on which people differ or are unsure, and reopened ones.",
}


class Field(Select[str | None]):
    """A `Select` that also steps through its values without opening. None stands for any value."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("right,space", "step(1)", "change", priority=True),
        Binding("left", "step(-1)", priority=True),
        Binding("o", "show_overlay", "open list"),
    ]

    def __init__(self, values: list[str | None], value: str | None) -> None:
        options = [(Text(one_line(choice or "any")), choice) for choice in values]
        super().__init__(options, value=value if value in values else values[0], allow_blank=False, compact=True)
        self._values = values

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return not self.expanded

    def action_step(self, step: int) -> None:
        self.value = self._values[(self._values.index(self.selection) + step) % len(self._values)]


class ScopeScreen(ModalScreen[Scope], inherit_bindings=False):
    AUTO_FOCUS = "Field"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "apply", "apply", key_display="enter", priority=True),
        Binding("escape,q,F", "dismiss", "cancel", priority=True),
        Binding("down,j,tab", "move(1)", "next field", priority=True),
        Binding("up,k,shift+tab", "move(-1)", priority=True),
        Binding("backspace", "clear", "clear filters", key_display="bksp", priority=True),
    ]

    def __init__(self, desk: Desk) -> None:
        super().__init__()
        scope = desk.queue.scope
        queues = [name for name in QUEUES if name != "plan" or has_plan(desk.study, desk.rater)]
        self._queue = Field([DISPUTES] if desk.adjudicating else [*queues], scope.queue)
        self._filters = {
            name: Field([None, *values], scope.filters.get(name))
            for name, values in catalog.filter_values(desk.study).items()
        }
        self._purpose = Static(id="purpose", markup=False)

    def compose(self) -> ComposeResult:
        with Vertical(id="form") as form:
            form.border_title = "Queue and filters"
            for name, field in ({"queue": self._queue} | self._filters).items():
                yield HorizontalGroup(Label(name.capitalize()), field)
            yield self._purpose
        yield Footer(compact=True)

    def on_mount(self) -> None:
        self.watch(self._queue, "value", self._follow_queue)

    def _follow_queue(self) -> None:
        self._purpose.update(PURPOSES.get(self._queue.selection or "", ""))
        for field in self._filters.values():
            field.disabled = self._queue.value == "plan"

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return not any(field.expanded for field in self.query(Field))  # an open list has the keys

    def action_move(self, step: int) -> None:
        fields = [field for field in self.query(Field) if not field.disabled]
        here = fields.index(self.focused) if isinstance(self.focused, Field) else 0
        self.set_focus(fields[(here + step) % len(fields)])

    def action_clear(self) -> None:
        for field in self._filters.values():
            field.value = None

    def action_apply(self) -> None:
        filters = {name: field.selection for name, field in self._filters.items() if not field.disabled}
        self.dismiss(Scope(str(self._queue.value), **filters))
