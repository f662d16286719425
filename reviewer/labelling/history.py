"""All that has happened to a case."""

from collections.abc import Sequence
from typing import ClassVar

from textual.binding import Binding, BindingType

from biosec_review.study.records.cases import Case
from biosec_review.study.records.events import EventRow
from biosec_review.study.records.identity import case_name

from ..case.opinions import history_lines
from ..dialogs.text_page import PageScreen


class HistoryScreen(PageScreen[bool]):
    """Gives True if the case is to be reopened."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("H", "dismiss", priority=True),
        Binding("o", "dismiss(True)", "reopen for adjudication", priority=True),
    ]

    def __init__(self, case: Case, events: Sequence[EventRow]) -> None:
        super().__init__(f"History of case {case_name(case.id)}", history_lines(case, events))
