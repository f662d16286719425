"""Starting the app, for the commands that do."""

import getpass
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import click

from biosec_review.cli.common import say
from biosec_review.errors import ReviewError
from biosec_review.operations.scope import checked_scope
from biosec_review.study.records import raters
from biosec_review.study.records.spellings import name_key
from biosec_review.study.storage.database import Busy, Study
from biosec_review.study.storage.opening import open_study
from biosec_review.study.work.desk import Desk, starting_scope
from biosec_review.study.work.practice import require_pass
from biosec_review.study.work.queues import DISPUTES, Scope
from biosec_review.study.work.rounds import awaits_round
from biosec_review.text import one_line

if TYPE_CHECKING:
    from biosec_review.reviewer.frame.screen import LeadScreen
    from biosec_review.reviewer.shell.app import StudyApp


def launch(
    db: Path,
    rater: str | None,
    theme: str | None,
    queue: str | None,
    filters: Mapping[str, str | None],
) -> None:
    with open_study(db, write=True) as study:
        if queue == DISPUTES:
            study.refuse_packet()
        rater = who_is_here(study, rater)
        raters.refuse_excluded(study, rater)
        if queue != DISPUTES:  # that is the lead's queue
            require_pass(study, rater)
        chosen = queue not in (None, DISPUTES) or any(filters.values())
        if queue is None and not chosen and awaits_round(study, rater):
            scope = Scope("plan")
        elif study.packet or not chosen:
            scope = starting_scope(study, rater, adjudicating=queue == DISPUTES)
        else:
            scope = checked_scope(study, rater, queue or "disagreements", filters)
        require_terminal()
        desk = _sit_down(study, rater, scope)
        from biosec_review.reviewer.app import ReviewApp
        from biosec_review.reviewer.labelling.review import ReviewScreen

        app = ReviewApp(study, rater, ReviewScreen(desk), is_light(theme))
        status = run_app(app, app.release)
        if study.packet and not status:
            say(f"Your labels are saved in {db}. When you have finished, send that file back.")
    if status:
        raise click.exceptions.Exit(status)


def launch_on(screen: "LeadScreen", db: Path, rater: str | None, theme: str | None) -> None:
    """Start the app on one of the lead's screens."""
    from biosec_review.reviewer.app import ReviewApp

    with open_study(db, write=True) as study:
        study.refuse_packet()
        rater = who_is_here(study, rater)
        require_terminal()
        app = ReviewApp(study, rater, screen, is_light(theme))
        status = run_app(app, app.release)
    if status:
        raise click.exceptions.Exit(status)


def has_terminal() -> bool:
    return all(stream.isatty() for stream in (sys.stdin, sys.stdout, sys.stderr))  # Textual draws on stderr


def require_terminal() -> None:
    if not has_terminal():
        raise ReviewError("the app needs a terminal. Redirect none of its streams, and over SSH use `ssh -t`.")


def is_light(theme: str | None) -> bool:
    return theme == "light" if theme else os.environ.get("COLORFGBG", "").endswith((";7", ";15"))


def _sit_down(study: Study, rater: str, scope: Scope) -> Desk:
    patience, study.patience = study.patience, 1
    with suppress(Busy):
        return Desk(study, rater, scope)
    say(f"Waiting for {study.path}, which another program has locked.")
    study.patience = patience
    return Desk(study, rater, scope)


def run_app(app: "StudyApp", release: Callable[[], None] = lambda: None) -> int:
    """Gives the exit status. `release` is called however the app ends."""
    import asyncio

    def stop(number: int) -> None:
        release()  # first, since a terminal that has gone can keep the app from ending in order
        app.stop(128 + number)

    async def run() -> None:
        for number in (signal.SIGTERM, signal.SIGHUP, signal.SIGINT):
            asyncio.get_running_loop().add_signal_handler(number, stop, number)
        await app.run_async()

    threading.Thread(target=_hang_up_with_terminal, daemon=True).start()
    try:
        asyncio.run(run())
    finally:
        release()
    return 1 if app.return_code is None else app.return_code


def _hang_up_with_terminal() -> None:
    """Under `sudo` or a container a lost terminal may send no signal, and the app would spin on, holding its case."""
    while os.isatty(0):
        time.sleep(1)
    os._exit(1)  # every label is committed, and there is no screen left to restore


def who_is_here(study: Study, given: str | None) -> str:
    if study.packet:
        owner = str(study.packet["rater"])
        if given and name_key(given) != name_key(owner):
            raise ReviewError(f"{study.path} is {one_line(owner)}'s packet. Leave out --rater, or ask for your own.")
        return owner
    return meant_name(study, given or login_name())


def login_name() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError) as error:
        raise ReviewError("this account has no login name. Give --rater NAME.") from error


def meant_name(study: Study, name: str) -> str:
    """The name as the study has it. One that looks like a slip is asked about, or without a terminal pointed out."""
    name = raters.known_spelling(study, name)
    known = raters.likely_meant(study, name)
    if known is None:
        return name
    news = one_line(f"'{name}' is new to this study, which knows '{known}'.")
    if sys.stdin.isatty():
        return known if click.confirm(f"{news} Is that who you mean?", default=None, err=True) else name
    say(f"Note: {news}")
    return name
