"""A box of fields: values to choose from, and lines to type."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import ClassVar, TypeVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import HorizontalGroup, VerticalScroll
from textual.screen import ModalScreen
from textual.suggester import Suggester
from textual.widgets import Footer, Label, Select, Static

from biosec_review.text import one_line

from ..widgets.content import Piece, styled
from .text_entry import LineInput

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


class TextField(LineInput):
    def __init__(self, value: object = "", hint: str = "", suggester: Suggester | None = None) -> None:
        """The hint shows while the field is empty."""
        super().__init__(one_line(str(value)), one_line(hint), suggester=suggester, compact=True)


class PathSuggester(Suggester):
    """Completes the name of a file or folder. The right arrow accepts it."""

    def __init__(self) -> None:
        super().__init__(use_cache=False, case_sensitive=True)

    async def get_suggestion(self, value: str) -> str | None:
        folder, slash, start = value.rpartition("/")
        try:
            names = sorted(path.name for path in Path(folder + slash).expanduser().iterdir())
        except (OSError, RuntimeError):
            return None
        return next((folder + slash + one_line(name) for name in names if name.startswith(start)), None)


def filter_fields(values: Mapping[str, Sequence[str]], chosen: Mapping[str, str]) -> dict[str, Field]:
    return {name: Field([None, *choices], chosen.get(name)) for name, choices in values.items() if choices}


class FormScreen(ModalScreen[Result], inherit_bindings=False):
    """A subclass gives `action_apply`."""

    AUTO_FOCUS = "Field, TextField"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "apply", "apply", key_display="enter", priority=True),
        Binding("escape,q,F", "dismiss", "cancel", priority=True),
        Binding("down,j,tab", "move(1)", "next field", priority=True),
        Binding("up,k,shift+tab", "move(-1)", priority=True),
        Binding("backspace", "clear", "clear filters", key_display="bksp", priority=True),
    ]

    def __init__(self, heading: str, fields: Mapping[str, Field | TextField], purpose: str = "") -> None:
        super().__init__()
        self._heading, self._fields = heading, fields
        self.purpose = Static(purpose, id="purpose", markup=False)

    def compose(self) -> ComposeResult:
        with VerticalScroll(id="form", can_focus=False) as form:
            form.border_title = styled(self._heading)
            width = min(max(map(len, self._fields), default=0) + 2, 28)
            for name, field in self._fields.items():
                label = Label(styled(name[:1].upper() + name[1:]))
                label.styles.width = width
                yield HorizontalGroup(label, field)
            yield self.purpose
        yield Footer(compact=True)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        lists = [field for field in self._fields.values() if isinstance(field, Field)]
        if action == "clear" and (isinstance(self.focused, TextField) or all(None not in f.values for f in lists)):
            return False
        return not any(field.expanded for field in lists)  # an open list has the keys

    def say(self, *pieces: Piece) -> None:
        """What is wrong with the answers takes the place of the purpose."""
        self.purpose.update(styled(*pieces))

    def action_move(self, step: int) -> None:
        fields = [field for field in self._fields.values() if not field.disabled]
        here = fields.index(self.focused) if isinstance(self.focused, Field | TextField) else 0
        self.set_focus(fields[(here + step) % len(fields)])

    def action_clear(self) -> None:
        for field in self._fields.values():
            if isinstance(field, Field) and None in field.values:
                field.value = None


class Form(FormScreen[Result]):
    """Gives what `read` makes of the answers, which are text, by their fields' names. A field on "any" gives "".

    If `read` raises a `ReviewError`, the form stays open and shows it.
    """

    def __init__(
        self,
        heading: str,
        fields: Mapping[str, Field | TextField],
        read: Callable[[dict[str, str]], Result],
        purpose: str = "",
    ) -> None:
        super().__init__(heading, fields, purpose)
        self._read = read

    def action_apply(self) -> None:
        self.dismiss(self._read({name: str(field.value or "").strip() for name, field in self._fields.items()}))
