"""The app: it starts the review screen, and deals with a study that cannot be written."""

import asyncio
from functools import partial
from typing import TYPE_CHECKING

from rich.text import Text
from textual import events

from biosec_review.errors import ReviewError, StudyError
from biosec_review.study.storage.database import Busy, SQLiteError, explain
from biosec_review.study.work.desk import Desk

from ..dialogs.failure import FailureScreen
from ..shell.app import QUIT_KEYS, StudyApp
from ..shell.prose import ProseGuard, begins_word
from ..shell.type_ahead import Step
from ..widgets.content import WARNING
from .case_supply import Supplier
from .review import COMMAND_CHARACTERS, ReviewScreen

if TYPE_CHECKING:
    from ..lead.answers import OwnList

PATIENCE = 0.05
"""Seconds for which a save may hold up the screen. After that, it is tried again while the screen says so."""


class ReviewApp(StudyApp):
    def __init__(self, desk: Desk, light: bool = False, own_list: "OwnList | None" = None) -> None:
        super().__init__(light)
        desk.study.patience = PATIENCE
        self.desk = desk
        self.review = ReviewScreen(desk, own_list)
        self.prose = ProseGuard()
        self._waiting = self._quit_typed = False

    def get_default_screen(self) -> ReviewScreen:
        return self.review

    def on_mount(self) -> None:
        if not self.desk.in_packet:
            self.run_worker(Supplier(self.desk, self._cases_came, self._warn).keep_supplying())

    def _cases_came(self) -> None:
        self.review.tracker.recount()
        if self.desk.case is None:
            self.before_next_key(self._look_again)

    def _look_again(self) -> None:
        if self.desk.case is None:
            self.desk.look_again()

    def _warn(self, message: str) -> None:
        self.review.labeller.say((message, WARNING))

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key) and event.key in QUIT_KEYS:
            self._quit_typed = True  # it takes its turn, but that turn must come
        await super().on_event(event)

    async def admits(self, event: events.Key) -> bool:
        """Words that are typed on a case, with no box open, must not run as commands."""
        prose, labeller = self.prose, self.review.labeller
        if self.screen is not self.review or event.key in QUIT_KEYS:
            prose.reset()
            return True
        if prose.tripped:
            if event.key == "escape":
                self._resume_keys()
            return False
        key = "\n" if event.key in ("enter", "ctrl+j") else event.character if event.is_printable else None
        if key is None or key == "\ufffd":  # a byte that is not text is noise on the line
            prose.reset()
            return True
        answers = event.key in labeller.answer_keys() and not labeller.draft.marking
        commands = key in COMMAND_CHARACTERS or (key == "\n" and (labeller.draft.marking or not self.desk.case))
        if prose.is_prose(key, event.time, answers, commands):
            self._stop_keys()
        elif commands and (patience := prose.patience(key)):
            following = await self.key_after(event, patience)
            if following and begins_word(key, following.character or ""):
                prose.word_saved = False
                self._stop_keys()
        return not prose.tripped

    def _stop_keys(self) -> None:
        self.prose.tripped = True
        self.before_next_key(partial(self.review.stop_for_prose, self.prose.word_saved))

    def _resume_keys(self) -> None:
        self.prose.reset()
        self.review.labeller.say("Keys work again. n opens a note.")

    async def clicked(self, event: events.Key) -> None:
        self.prose.reset()
        await super().clicked(event)

    async def deliver(self, event: events.Key | events.Paste) -> None:
        if not self.prose.tripped:  # its notice stays
            self.review.attended()
        labeller = self.review.labeller
        n_saved = labeller.n_saved
        await super().deliver(event)
        if labeller.n_saved > n_saved:
            self.prose.word_saved = isinstance(event, events.Key) and event.key != "enter"

    async def take(self, step: Step) -> None:
        try:
            await self._take_when_unlocked(step)
        except (StudyError, SQLiteError) as error:
            cause = explain(error, self.desk.study.path) if isinstance(error, SQLiteError) else error
            await self._report_failure("Your last action was not saved.", cause)
        except ReviewError as error:
            self.review.labeller.say((str(error), WARNING))

    def on_review_screen_study_lost(self, event: ReviewScreen.StudyLost) -> None:
        self.before_next_key(lambda: self._report_failure("Nothing more can be saved.", event.error))

    async def _report_failure(self, headline: str, cause: StudyError) -> None:
        self.review.labeller.start()
        self.review.labeller.say(("NOT SAVED.", WARNING), " Try again once the cause is mended.")
        if not isinstance(self.screen, FailureScreen):
            await self.push_screen(FailureScreen(headline, str(cause)))

    async def _take_when_unlocked(self, step: Step) -> None:
        """An action saves before it changes anything on the screen, so one that met a lock can be taken again."""
        while self.return_code is None:
            self._waiting = False
            try:
                await super().take(step)
                return
            except Busy:
                self._waiting = True
            self.review.labeller.say(
                ("Waiting for the study, which is locked.", WARNING), " Keys are kept. Ctrl+C quits."
            )
            await asyncio.sleep(2 * PATIENCE)
            self.review.labeller.say()
            if self._quit_typed:
                self.stop()

    def stop(self, status: int = 0) -> None:
        """Quit at once, and say so if that drops keys that were waiting."""
        if self._waiting:
            self.exit(return_code=status or 1, message=Text("The study was locked, so your last keys were not saved."))
        else:
            self.exit(return_code=status)
