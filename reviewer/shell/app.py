"""What every app of ours has: its styles, its keyboard and its way to quit."""

from pathlib import Path
from typing import ClassVar

from textual.binding import Binding, BindingType

from .crash import DiscreetApp
from .keyboard import FilteringDriver
from .type_ahead import InOrderApp

QUIT_KEYS = ("ctrl+c", "ctrl+q")


class StudyApp(InOrderApp, DiscreetApp, inherit_bindings=False):
    """What review and practice have in common."""

    CSS_PATH = Path(__file__).with_name("app.tcss")
    TITLE = "biosec-review"
    ENABLE_COMMAND_PALETTE = False
    ALLOW_SELECT = False
    HORIZONTAL_BREAKPOINTS = [(0, "narrow"), (130, "wide")]  # noqa: RUF012
    BINDINGS: ClassVar[list[BindingType]] = [Binding(",".join(QUIT_KEYS), "quit", priority=True)]

    def __init__(self, light: bool) -> None:
        super().__init__(driver_class=FilteringDriver)
        self.theme = "textual-light" if light else "textual-dark"

    def stop(self, status: int = 0) -> None:
        self.exit(return_code=status)
