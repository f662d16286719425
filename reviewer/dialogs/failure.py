"""Shown when the study could not be written."""

from typing import ClassVar

from textual.binding import Binding, BindingType

from ..widgets.content import WARNING
from ..widgets.lines import line, paragraphs
from .text_page import PageScreen


class FailureScreen(PageScreen[None]):
    """Only Esc closes it. Keys typed ahead were meant for later cases, and must not land on this one."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "dismiss", "back", priority=True),
        Binding("q", "give_up", "quit", priority=True),
    ]

    def __init__(self, headline: str, cause: str) -> None:
        advice = "Keys typed since were ignored. Press Esc to go back, or q to quit."
        lines = [line((headline, WARNING)), *paragraphs(f"{cause}\n{advice}")]
        super().__init__("NOT SAVED", lines)

    def action_give_up(self) -> None:
        self.app.exit(return_code=1)
