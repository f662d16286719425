"""Correcting a study: its history, taking an entry back, and amendments. The commands and the app call these.

Each change is one transaction. A preview makes the same change and rolls it back, so it cannot say anything else.
"""

from biosec_review.study.history.amending import amend, preview_amend, without_prompt_amendments
from biosec_review.study.history.effects import HistoryChange
from biosec_review.study.history.listing import HistoryEntry, list_history
from biosec_review.study.history.undoing import preview_undo, undo
from biosec_review.study.records.journal.amendments import DROPPABLE, RENAMABLE, Amendment

__all__ = [
    "DROPPABLE",
    "RENAMABLE",
    "Amendment",
    "HistoryChange",
    "HistoryEntry",
    "amend",
    "list_history",
    "preview_amend",
    "preview_undo",
    "undo",
    "without_prompt_amendments",
]
