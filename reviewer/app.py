"""The app: it starts the review screen, and hands every key to the screen on top."""

import asyncio
import os
import sqlite3
import time
from collections import deque

from rich.console import RenderableType
from rich.text import Text
from textual import events
from textual.app import App
from textual.screen import Screen

from biosec_review.errors import ReviewError, StudyError
from biosec_review.reviewer.keyboard import FilteringDriver
from biosec_review.reviewer.lines import line
from biosec_review.reviewer.screens.base import KeyedScreen
from biosec_review.reviewer.screens.failure import FailureScreen
from biosec_review.reviewer.screens.review import ReviewScreen
from biosec_review.study.database import Busy, explain
from biosec_review.study.desk import Desk
from biosec_review.text import fault

PATIENCE = 0.1
"""Seconds for which a save may hold up the screen. After that, it is tried again while the screen says so."""


class ReviewApp(App[None], inherit_bindings=False):
    CSS_PATH = "app.tcss"
    TITLE = "biosec-review"
    ENABLE_COMMAND_PALETTE = False
    HORIZONTAL_BREAKPOINTS = [(0, "narrow"), (130, "wide")]  # noqa: RUF012

    def __init__(self, desk: Desk, light: bool = False) -> None:
        super().__init__(driver_class=FilteringDriver)
        desk.study.patience = PATIENCE
        self._waiting: deque[events.Key | events.Paste] = deque()
        """The key that found the study locked, and all that was typed after it."""
        self.desk = desk
        self.theme = "textual-light" if light else "textual-dark"
        self.review = ReviewScreen(desk)

    def get_default_screen(self) -> Screen[None]:
        return self.review

    async def on_event(self, event: events.Event) -> None:
        # Textual would pass a key through the queues of several widgets, where it could be overtaken by a later one or
        # reach a screen that is closing. Here each key is done with before the next is read.
        if not isinstance(event, events.Key | events.Paste):
            await super().on_event(event)
        elif isinstance(event, events.Key) and event.key in ("ctrl+c", "ctrl+q"):
            self.stop()
        elif self._waiting:
            self._waiting.append(event)
        elif not await self._applied(event):
            self._waiting.append(event)
            self.run_worker(self._catch_up())

    def stop(self, status: int = 0) -> None:
        """Quit at once, and say so if that drops keys that were waiting."""
        if self._waiting:
            self.exit(return_code=status or 1, message=Text("The study was locked, so your last keys were not saved."))
        else:
            self.exit(return_code=status)

    async def _catch_up(self) -> None:
        while self._waiting:
            if await self._applied(self._waiting[0]):
                self._waiting.popleft()
            else:
                notice = "Waiting for the study, which is locked. Keys are kept. Ctrl+C quits."
                self.review.labelling.message = line((notice, "warning"))
                self.review.redraw()
                await asyncio.sleep(PATIENCE)

    async def _applied(self, event: events.Key | events.Paste) -> bool:
        try:
            if isinstance(event, events.Key):
                typed = event.character if event.is_printable and event.key != "space" else None
                await self._take(typed or event.key)
            elif isinstance(self.screen, KeyedScreen):
                self.screen.paste(event.text)
        except Busy:
            return False
        return True

    async def _take(self, key: str) -> None:
        review = self.review
        if self._exit or not isinstance(self.screen, KeyedScreen):
            return
        review.tracker.last_key = time.monotonic()
        try:
            await self.screen.press(key)
        except Busy:
            raise
        except (StudyError, sqlite3.Error) as error:
            cause = explain(error, self.desk.study.path) if isinstance(error, sqlite3.Error) else error
            review.labelling.start()
            review.labelling.message = line(("NOT SAVED.", "warning"), " Try again once the cause is mended.")
            await self.push_screen(FailureScreen(str(cause)))
        except ReviewError as error:
            review.labelling.message = line((str(error), "warning"))
        for screen in {review, self.screen}:
            screen.redraw()

    def panic(self, *renderables: RenderableType) -> None:
        self.exit(return_code=1)  # Textual would leave the status at 0
        super().panic(*renderables)

    def _handle_exception(self, error: Exception) -> None:
        """Textual's own crash report prints local variables, and with them response text."""
        super()._handle_exception(error)
        if not os.environ.get("BIOSEC_REVIEW_DEBUG"):
            self._exit_renderables[:] = [Text(f"Error: {fault(error)}")]
