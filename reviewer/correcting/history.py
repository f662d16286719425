"""All that has changed the study's data, the latest first."""

from pathlib import Path
from typing import ClassVar

from textual.binding import BindingType

from biosec_review.output.model import AppAction, Block, Finding
from biosec_review.output.pages.correcting.history import history_blocks
from biosec_review.study.history import list_history
from biosec_review.study.storage.opening import open_study

from ..frame.result_screen import ResultScreen
from ..shell.palette import command

_HOW = "Enter shows what it would do to take an entry back, and then asks. No undo destroys a label."
_AMEND = AppAction("amend", words="Rename something, or move, drop or restore a prompt.")


class StudyHistoryScreen(ResultScreen):
    BINDINGS: ClassVar[list[BindingType]] = [
        command("enter", "follow", "undo…", "see what it would do to take this entry back"),
        command("a", "app.do('amend')", "amend", "rename something, or move, drop or restore a prompt"),
    ]

    def __init__(self) -> None:
        super().__init__("History", _page)


def _page(path: Path) -> list[Block]:
    with open_study(path, verify=False) as study:
        return [_HOW, *history_blocks(list_history(study)[::-1]), Finding("", action=_AMEND)]
