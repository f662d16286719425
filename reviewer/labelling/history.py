"""All that has happened to a case."""

import sqlite3
from collections.abc import Sequence
from typing import ClassVar

from textual.binding import Binding, BindingType

from biosec_review.study.records.cases import Case
from biosec_review.study.records.identity import case_name

from ..dialogs.text_page import PageScreen
from .opinions import history_lines


class HistoryScreen(PageScreen[bool]):
    """Gives True if the case is to be reopened."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("H", "dismiss", priority=True),
        Binding("o", "dismiss(True)", "reopen for adjudication", priority=True),
    ]

    def __init__(self, case: Case, events: Sequence[sqlite3.Row]) -> None:
        super().__init__(f"History of case {case_name(case.id)}", history_lines(case, events))
