"""An undo or an amendment: first what it would do, and then doing it."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from biosec_review.output.model import AppAction, Block, Finding
from biosec_review.output.pages.correcting.history import amendment_blocks, undo_blocks
from biosec_review.study import history
from biosec_review.study.history import Amendment
from biosec_review.study.records import raters
from biosec_review.study.storage.opening import open_study

from ..frame.result_screen import ResultScreen
from ..shell.worker_process import report_progress

if TYPE_CHECKING:
    from ..app import ReviewApp

Change = int | Amendment
"""The entry to undo, or the amendment to make."""


class ChangePreviewScreen(ResultScreen):
    def __init__(self, change: Change) -> None:
        heading = f"Undo entry {change}?" if isinstance(change, int) else "Make this amendment?"
        super().__init__(heading, partial(_preview, change))

    @property
    def moment(self) -> object:
        """A preview holds the study's lock, so it is not made again for every label that someone saves."""
        return True


async def make_change(app: "ReviewApp", change: Change) -> None:
    def follow_rename() -> None:
        app.rater = raters.known_spelling(app.study, _name_before(app, change) or app.rater)

    await app.pop_screen()
    title = "The undo" if isinstance(change, int) else "The amendment"
    await app.start_job(title, partial(_blocks, change, app.path, done=True), then=follow_rename)


def _name_before(app: "ReviewApp", change: Change) -> str | None:
    """What the person at the keyboard was called, if the change takes back the rename that gave them their name."""
    undone = next((entry.amendment for entry in history.list_history(app.study) if entry.id == change), None)
    if undone and (undone.field, undone.to) == ("rater", app.rater) and app.rater not in raters.known(app.study):
        return undone.name
    return None


def _preview(change: Change, path: Path) -> Sequence[Block]:
    go_ahead = AppAction("make_change", (change,), "Go ahead.")
    asked = Finding("Nothing has changed yet, and this can be undone in its turn.", action=go_ahead)
    return [*_blocks(change, path, done=False), asked]


def _blocks(change: Change, path: Path, *, done: bool) -> list[Block]:
    with open_study(path, write=True, verify=False) as study:
        if isinstance(change, int):
            undo = history.undo if done else history.preview_undo
            return list(undo_blocks(undo(study, change, report_progress), done=done))
        amend = history.amend if done else history.preview_amend
        return list(amendment_blocks(amend(study, [change], report_progress), done=done))
