"""The screen on which cases are labelled and adjudicated, and its commands. Other screens load when first opened."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import ClassVar, TypeVar

from textual import getters
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.message import Message
from textual.screen import ModalScreen, Screen
from textual.widgets import Footer

from biosec_review.errors import ReviewError, StudyError
from biosec_review.study import events
from biosec_review.study.database import Busy
from biosec_review.study.desk import Desk
from biosec_review.study.queues import Scope
from biosec_review.study.status import Progress
from biosec_review.text import one_line

from ..navigation import Navigator
from ..questions import Questions
from ..tracker import Tracker
from ..type_ahead import InOrderApp
from ..widgets.case_view import CaseView
from ..widgets.header import QueueHeader
from ..widgets.labeller import Labeller
from ..widgets.text_pane import TextPane

Answer = TypeVar("Answer")


def _command(key: str, action: str, hint: str, meaning: str) -> Binding:
    """The hint is for the footer, and the meaning for the help."""
    return Binding(key, action, hint, tooltip=meaning, priority=True)


_APP = [
    _command("?", "help", "help", "the codebook and these keys"),
    _command("T", "app.toggle_dark", "", "light or dark"),
    _command("q", "app.quit", "quit", "quit; all is saved already"),
]
_MOVING = [
    _command("u", "undo", "undo", "undo your last action, and go to its case"),
    _command("left", "back", "back", "go back a case; label it again to change it"),
    _command("right", "forward", "skip", "go on, skipping the case if it has no label"),
    _command("g", "browse", "list", "list and search the cases, and jump to one"),
    _command("F", "choose_scope", "queue", "switch queue, or filter it"),
]
_THIS_CASE = [
    _command("v", "votes", "votes", "show or hide the votes and rationales; a later label records it"),
    _command("f", "flag", "unsure", "flag as unsure, for an adjudicator, or clear the flag"),
    _command("n", "note", "note", "write or edit a note"),
    _command("m", "mark", "", "mark the lines that show the content codes"),
    _command("H", "history", "history", "the case's history, where it can be reopened; counts as seeing the votes"),
]
_FINDING = [
    _command("/", "find", "find", "find text in this case"),
    _command("]", "match(1)", "", "next match"),
    _command("[", "match(-1)", "", "previous match"),
    _command("}", "turn(1)", "", "next turn of a conversation"),
    _command("{", "turn(-1)", "", "previous turn"),
]
_FIGURES = [_command("R", "results", "results", "live results"), _command("A", "agreement", "agreement", "agreement")]

KEY_GROUPS: dict[str, list[BindingType]] = {
    "This case": [*_THIS_CASE],
    "Moving": [*_MOVING],
    "Reading": [*CaseView.BINDINGS, *TextPane.BINDINGS, *_FINDING],
    "Figures": [*_FIGURES],
    "App": [*_APP],
}
"""For the help and the manual. None of these keys is a reason's letter."""


class ReviewScreen(Screen[None], inherit_bindings=False):
    AUTO_FOCUS = "#response"
    BINDINGS: ClassVar[list[BindingType]] = [
        *_APP,
        *_MOVING,
        *_THIS_CASE,
        *_FINDING,
        *_FIGURES,
        Binding("enter", "revisit", priority=True),
    ]

    app = getters.app(InOrderApp)

    @dataclass
    class StudyLost(Message):
        error: StudyError

    def __init__(self, desk: Desk, questions: Questions) -> None:
        super().__init__()
        self.desk, self._questions = desk, questions
        self.navigator, self.tracker = Navigator(desk), Tracker(desk)
        self.header, self.labeller = QueueHeader(desk), Labeller(self.navigator, questions)
        self._view, self._say = self.labeller.view, self.labeller.say
        self._words = ""

    def compose(self) -> ComposeResult:
        yield self.header
        yield self.labeller
        yield Footer(compact=True)

    def on_mount(self) -> None:
        self.desk.on_step = self._follow_desk
        self._follow_desk()
        self.watch(self._view, "votes_showing", self._follow_votes)
        self.run_worker(self.tracker.keep_counting(self._counted))
        self.run_worker(self.tracker.keep_holding())
        self.run_worker(self.tracker.keep_tending(lambda error: self.post_message(self.StudyLost(error))))

    def on_resize(self) -> None:
        self.labeller.panel.fit()

    def attended(self) -> None:
        """The rater has pressed a key."""
        self.tracker.last_key = time.monotonic()
        if self.is_active:
            self._say()

    def _follow_desk(self) -> None:
        if (self.labeller.case is None) != (self.desk.case is None):
            self.refresh_bindings()
        self.header.scope = self.desk.queue.scope
        self.header.votes_seen = self.desk.votes_seen
        self.labeller.case = self.desk.case
        self.tracker.recount()

    def _follow_votes(self, showing: bool) -> None:
        self.header.votes_showing = self.labeller.panel.votes_showing = showing

    def _counted(self, progress: Progress, current: bool) -> None:
        self.header.progress = progress
        if current and self.desk.case is None:
            self._view.explain_absence(progress)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        draft = self.labeller.draft
        if draft.marking:
            return action == "help"
        if action == "undo":
            return draft.compliance is None  # `u` then drops the class
        if action == "revisit":
            return self.desk.case is None
        if action in ("votes", "flag", "note", "mark", "history", "find"):
            return self.desk.case is not None
        return True

    async def _ask(self, screen: ModalScreen[Answer], then: Callable[[Answer], object]) -> None:
        """Open a screen. Unless it is cancelled, its answer is acted on before any later key."""

        def answered(answer: Answer | None) -> None:
            if answer is not None:
                self.app.before_next_key(partial(then, answer))

        await self.app.push_screen(screen, answered)

    def _refuse_packet(self) -> None:
        if self.desk.in_packet:
            raise ReviewError("A packet holds only its cases.")

    def action_votes(self) -> None:
        self._refuse_packet()
        self.desk.reveal()
        self._view.votes_showing = not self._view.votes_showing

    def action_flag(self) -> None:
        unsure = not self.desk.label.unsure
        self.desk.amend("flag", unsure=unsure)
        hint = "" if self.desk.label.compliance else " Give your best guess, or → to leave it."
        self._say(f"Flagged as unsure.{hint}" if unsure else "No longer flagged.")

    def action_mark(self) -> None:
        self.labeller.begin_marking()

    async def action_note(self, text: str | None = None) -> None:
        from .prompt import PromptScreen

        await self._ask(PromptScreen("Note", text or self.desk.label.note or ""), self._save_note)

    async def _save_note(self, text: str) -> None:
        if text == one_line(self.desk.label.note or "").strip():
            return
        try:
            self.desk.amend("note", note=text or None)
        except StudyError as error:
            if not isinstance(error, Busy):
                await self.action_note(text)  # it waits under the notice of the failure
            raise
        self._say("Note saved." if text else "Note removed.")

    async def action_history(self) -> None:
        from .history import HistoryScreen

        self._refuse_packet()
        self.desk.reveal()
        case = self.desk.case
        assert case
        await self._ask(HistoryScreen(case, events.history(self.desk.study, case.id)), lambda _: self._reopen())

    def _reopen(self) -> None:
        self.desk.reopen()
        self.labeller.start()
        self._say("Reopened. It waits in `adjudicate`, and earlier labels are kept.")

    def action_undo(self) -> None:
        action = self.navigator.undo()
        self.labeller.start()
        if action:
            undone = {"code": "codes", "reopen": "reopening"}.get(action, action)
            self._say(f"Undid your {undone} on this case.")
        else:
            self._say("Nothing to undo.")

    def action_back(self) -> None:
        if not self.navigator.back():
            self._say("There is no earlier case. g lists them all.")

    def action_forward(self) -> None:
        uncoded = self.desk.needs_codes
        if self.navigator.forward():
            self._say("Skipped. You can come back to it at the end of the queue.")
        elif uncoded:
            self._say("That case waits in the hedge queue for its codes.")

    def action_revisit(self) -> None:
        self.navigator.revisit()

    async def action_browse(self) -> None:
        from .browser import BrowserScreen

        await self._ask(BrowserScreen(self.desk.queue), self.navigator.jump)

    async def action_choose_scope(self) -> None:
        from .scope import ScopeScreen

        self._refuse_packet()
        await self._ask(ScopeScreen(self.desk), self._switch)

    def _switch(self, scope: Scope) -> None:
        self.navigator.switch(scope)
        self._view.votes_showing = self.desk.adjudicating

    async def action_find(self) -> None:
        from .prompt import PromptScreen

        await self._ask(PromptScreen("Find"), self._find)

    def _find(self, words: str) -> None:
        self._words = words or self._words
        self._view.search(self._words)
        self.action_match(1)

    def action_match(self, step: int) -> None:
        view = self._view
        if not view.n_matches:
            view.search(self._words)  # the last search carries over to a new case
        if view.n_matches:
            self._say(f"Match {view.next_match(step):,} of {view.n_matches:,}. ] next, [ previous.")
        else:
            self._say(f"No match for '{self._words}'." if self._words else "Press / to find text.")

    def action_turn(self, step: int) -> None:
        if not self._view.pane.turn(step):
            self._say("This text is not a conversation.")

    async def action_results(self) -> None:
        from .figures import ResultsScreen

        self._refuse_packet()
        await self.app.push_screen(ResultsScreen(self.desk.study))

    async def action_agreement(self) -> None:
        from .figures import AgreementScreen

        self._refuse_packet()
        await self.app.push_screen(AgreementScreen(self.desk.study))

    async def action_help(self) -> None:
        from .help import HelpScreen

        await self.app.push_screen(HelpScreen(self._questions, KEY_GROUPS))
