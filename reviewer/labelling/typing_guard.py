"""Words that are typed on a case, with no box open, must not run as commands."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from textual import events

from ..shell.prose import ProseGuard, begins_word
from ..shell.type_ahead import InOrderApp
from .keys import COMMAND_CHARACTERS
from .review import ReviewScreen


class TypingGuard:
    """Each method is given the review screen on which the key falls, or None for any other screen."""

    def __init__(self, app: InOrderApp) -> None:
        self._app = app
        self.prose = ProseGuard()

    async def admits(self, event: events.Key, review: ReviewScreen | None) -> bool:
        prose = self.prose
        if review is None:
            prose.reset()
            return True
        if prose.tripped:
            if event.key == "escape":
                prose.reset()
                review.say("Keys work again. n opens a note.")
            return False
        key = "\n" if event.key in ("enter", "ctrl+j") else event.character if event.is_printable else None
        if key is None or key == "\ufffd":  # a byte that is not text is noise on the line
            prose.reset()
            return True
        labeller = review.labeller
        answers = event.key in labeller.answer_keys() and not labeller.draft.marking
        commands = key in COMMAND_CHARACTERS or (key == "\n" and (labeller.draft.marking or not review.desk.case))
        if prose.is_prose(key, event.time, answers, commands):
            self._stop_keys(review)
        elif commands and (patience := prose.patience(key)):
            following = await self._app.key_after(event, patience)
            if following and begins_word(key, following.character or ""):
                prose.word_saved = False
                self._stop_keys(review)
        return not prose.tripped

    def _stop_keys(self, review: ReviewScreen) -> None:
        self.prose.tripped = True
        self._app.before_next_key(partial(review.stop_for_prose, self.prose.word_saved))

    @contextmanager
    def watching(self, event: events.Key | events.Paste, review: ReviewScreen | None) -> Iterator[None]:
        """Notes whether the key that is delivered inside it saves a label."""
        n_saved = review.labeller.n_saved if review else 0
        yield
        if review and review.labeller.n_saved > n_saved:
            self.prose.word_saved = isinstance(event, events.Key) and event.key != "enter"
