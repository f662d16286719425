"""Live results."""

from typing import ClassVar

from textual.binding import Binding, BindingType

from .. import jobs
from ..frame.result_screen import ResultScreen


class ResultsScreen(ResultScreen):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("R", "back", priority=True)]

    def __init__(self) -> None:
        super().__init__("Results", jobs.results)
