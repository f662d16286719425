"""The app: it starts the review screen, and hands every key to the screen on top."""

import os
import sqlite3
import time

from rich.text import Text
from textual import events
from textual.app import App
from textual.screen import Screen

from biosec_review.errors import ReviewError, StudyError
from biosec_review.reviewer.escape import split_escapes
from biosec_review.reviewer.lines import line
from biosec_review.reviewer.screens.base import KeyedScreen
from biosec_review.reviewer.screens.failure import FailureScreen
from biosec_review.reviewer.screens.review import ReviewScreen
from biosec_review.study.database import explain
from biosec_review.study.desk import Desk
from biosec_review.text import fault


class ReviewApp(App[None], inherit_bindings=False):
    CSS_PATH = "app.tcss"
    TITLE = "biosec-review"
    ENABLE_COMMAND_PALETTE = False
    HORIZONTAL_BREAKPOINTS = [(0, "narrow"), (130, "wide")]  # noqa: RUF012

    def __init__(self, desk: Desk, light: bool = False) -> None:
        super().__init__()
        split_escapes()
        self.desk = desk
        self.theme = "textual-light" if light else "textual-dark"
        self.review = ReviewScreen(desk)

    def get_default_screen(self) -> Screen[None]:
        return self.review

    async def on_event(self, event: events.Event) -> None:
        # Textual would pass a key through the queues of several widgets, where it could be overtaken by a later one or
        # reach a screen that is closing. Here each key is done with before the next is read.
        if isinstance(event, events.Key):
            typed = event.character if event.is_printable and event.key != "space" else None
            await self._take(typed or event.key)
        elif isinstance(event, events.Paste) and isinstance(self.screen, KeyedScreen):
            self.screen.paste(event.text)
        else:
            await super().on_event(event)

    async def _take(self, key: str) -> None:
        review = self.review
        if key in ("ctrl+c", "ctrl+q"):
            self.exit()
        if self._exit or not isinstance(self.screen, KeyedScreen):
            return
        review.tracker.last_key = time.monotonic()
        try:
            await self.screen.press(key)
        except (StudyError, sqlite3.Error) as error:
            cause = explain(error, self.desk.study.path) if isinstance(error, sqlite3.Error) else error
            review.labelling.start()
            review.labelling.message = line(("NOT SAVED.", "warning"), " Try again once the cause is mended.")
            await self.push_screen(FailureScreen(str(cause)))
        except ReviewError as error:
            review.labelling.message = line((str(error), "warning"))
        for screen in {review, self.screen}:
            screen.redraw()

    def _handle_exception(self, error: Exception) -> None:
        """Textual's own crash report prints local variables, and with them response text."""
        super()._handle_exception(error)
        if not os.environ.get("BIOSEC_REVIEW_DEBUG"):
            self._exit_renderables[:] = [Text(f"Error: {fault(error)}")]
