"""Backing the study up and verifying it, as jobs."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from biosec_review.errors import ReviewError
from biosec_review.operations.upkeep.safety import back_up, check_study
from biosec_review.study.storage.lost_labels import log_warnings

from ..dialogs.form import Form, PathSuggester, TextField
from ..dialogs.form_values import path_in
from ..shell.worker_process import report_progress

if TYPE_CHECKING:
    from ..app import ReviewApp


async def backup(app: "ReviewApp") -> None:
    def read(answers: dict[str, str]) -> Path:
        if (target := path_in(answers, "folder or file")).is_file():
            raise ReviewError(f"{target} exists already, and is kept. Choose another name.")
        return target

    async def start(target: Path) -> None:
        await app.start_job("The backup", partial(_back_up, app.path, target), watch=False)

    fields = {"folder or file": TextField(app.path.parent.absolute(), suggester=PathSuggester())}
    purpose = "In a folder, the copy is named after the study, with the date and time. People can go on labelling."
    await app.ask(Form("Back up the study", fields, read, purpose), start)


async def check(app: "ReviewApp") -> None:
    await app.start_job("The check", partial(_check, app.path))


def _back_up(db: Path, target: Path) -> list[str]:
    return [back_up(db, target, report_progress)]


def _check(db: Path) -> list[str]:
    health = check_study(db, log_warnings(db), report_progress)
    return [health.verdict(), *health.warnings]
