"""Starting the app on Home, or on the preview of an import."""

import shlex
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from pathlib import Path

import click

from biosec_review.analysis.standing import Standing, read_standing
from biosec_review.cli.common import say
from biosec_review.cli.launch import has_terminal, is_light, launch, login_name, run_app, who_is_here
from biosec_review.errors import ReviewError
from biosec_review.study import hints
from biosec_review.study.storage.opening import open_study

GETTING_STARTED = """\
There is no study here yet ({db}), and the app needs a terminal.

  biosec-review import FILE...    start a study from responses and verdicts
  biosec-review demo --no-ui      build a sample study
  biosec-review status --db PATH  look at a study that is elsewhere
  biosec-review --help            list every command"""


def launch_home(db: Path, rater: str | None, theme: str | None, paths: Sequence[str] = ()) -> None:
    """A packet goes straight to its cases."""
    with open_study(db, write=True) if db.exists() else nullcontext() as study:
        if study and paths:
            study.refuse_packet()
        if not (study and study.packet):
            _require_terminal(db, paths)
            rater = who_is_here(study, rater) if study else rater or login_name()
            counting = ThreadPoolExecutor(1).submit(_count, db, rater) if study and not paths else None
            from biosec_review.reviewer.app import ReviewApp
            from biosec_review.reviewer.home.screen import HomeScreen

            app = ReviewApp(study or db, rater, HomeScreen(paths, counting), is_light(theme))
            if status := run_app(app, app.release):
                raise click.exceptions.Exit(status)
            return
    launch(db, rater, theme, None, {})


def _count(db: Path, rater: str) -> Standing:
    """In a large study this takes about as long as loading the app, so the two go on side by side."""
    with open_study(db, verify=False) as study:
        return read_standing(study, rater)


def _require_terminal(db: Path, paths: Sequence[str]) -> None:
    if has_terminal():
        return
    if paths:
        command = f"biosec-review import {shlex.join(paths)}{hints.db_flag(db)}"
        raise ReviewError(f"the app needs a terminal. Without one, run `{command}`; --dry-run shows what it reads.")
    if db.exists():
        raise ReviewError(
            f"the app needs a terminal, so over SSH use `ssh -t`. Without one, {hints.command(db, 'status')} says "
            "where the study stands and what to do next."
        )
    say(GETTING_STARTED.format(db=db))
    raise click.exceptions.Exit(1)
