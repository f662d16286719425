"""The screen on which cases are labelled and adjudicated, and its commands. Other screens load when first opened."""

import gc
import time
from contextlib import suppress
from typing import TYPE_CHECKING, ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.screen import Screen

from biosec_review.errors import ReviewError, StudyError
from biosec_review.study.records import events
from biosec_review.study.records.cases import load_case
from biosec_review.study.records.identity import case_name
from biosec_review.study.records.label_rules import Label
from biosec_review.study.storage.database import Busy, SQLiteError
from biosec_review.study.work.desk import Desk
from biosec_review.study.work.progress import QueueProgress
from biosec_review.study.work.queues import Scope
from biosec_review.text import spoken, visible

from ..case.draft import Draft
from ..case.labeller import Labeller
from ..case.navigation import Navigator
from ..case.opinions import describe
from ..widgets.content import GOOD, WARNING
from ..widgets.footer import SteadyFooter
from ..widgets.header import QueueHeader
from .case_supply import Supplier
from .keys import KEY_GROUPS, SCREEN_KEYS
from .progress_tracker import Tracker

if TYPE_CHECKING:
    from ..app import ReviewApp


class ReviewScreen(Screen[None], inherit_bindings=False):
    AUTO_FOCUS = "#response"
    BINDINGS: ClassVar[list[BindingType]] = [*SCREEN_KEYS, Binding("enter", "revisit", priority=True)]

    app: "ReviewApp"

    def __init__(self, desk: Desk) -> None:
        super().__init__()
        self.desk = desk
        self.navigator, self.tracker = Navigator(desk), Tracker(desk)
        self.header, self.labeller = QueueHeader(desk), Labeller(self.navigator)
        self._view, self.say = self.labeller.view, self.labeller.say
        self._words = ""

    def compose(self) -> ComposeResult:
        yield self.header
        yield self.labeller
        yield SteadyFooter(compact=True, show_command_palette=False)

    def on_mount(self) -> None:
        self.desk.on_step = self._follow_desk
        self._follow_desk()
        self.watch(self._view, "votes_showing", self._follow_votes)
        # Commands let garbage pile up, for speed. Collecting so much at once would hold up a key.
        self.set_timer(0.3, lambda: gc.set_threshold(5000))
        self.start_work()

    def start_work(self) -> None:
        self.run_worker(self.tracker.keep_counting(self._counted))
        self.run_worker(self.tracker.keep_holding())
        if not self.desk.in_packet:
            supplier = Supplier(self.desk, self._cases_came, lambda message: self.say((message, WARNING)))
            self.run_worker(supplier.keep_supplying())
        self.app.before_next_key(self._resume_note)

    def on_unmount(self) -> None:
        self.app.leave_desk(self.desk)

    def _cases_came(self) -> None:
        self.tracker.recount()
        if self.desk.case is None:
            self.app.before_next_key(self._look_again)

    def _look_again(self) -> None:
        if self.desk.case is None and self.is_attached:
            self.desk.look_again()

    def on_resize(self) -> None:
        self.labeller.fit()

    def on_screen_resume(self) -> None:
        """A list may have shown this case's votes, or changed its label."""
        label = self.desk.label
        with suppress(StudyError, SQLiteError):  # the next save reports it
            self.desk.read_labels_again()
        if self.desk.label != label:
            self._follow_desk()
            self.labeller.start()
        self._follow_blindness()

    def attended(self) -> None:
        """The rater has pressed a key."""
        self.tracker.last_key = time.monotonic()
        if not self.app.guard.prose.tripped:  # its notice stays
            self.say()

    def stop_for_prose(self, saved_label: bool) -> None:
        """Take back what the start of the words did, and say why keys do nothing now."""
        if saved_label:
            self.navigator.undo()
        self.labeller.start()
        what = "Typing, so its label was undone." if saved_label else "That looks like typing."
        self.say((f"{what} Keys are off until Esc.", WARNING), " n opens a note.")

    def _follow_desk(self) -> None:
        if (self.labeller.case is None) != (self.desk.case is None):
            self.refresh_bindings()
        self.header.scope = self.desk.queue.scope
        self._follow_blindness()
        self.labeller.case = self.desk.case
        self.tracker.recount()

    def _follow_blindness(self) -> None:
        """A case that is a worked example has its ruling in the help."""
        desk = self.desk
        is_example = desk.case is not None and case_name(desk.case.id) in {each.case for each in desk.codebook.examples}
        self.header.votes_seen = is_example or desk.votes_seen

    def _follow_votes(self, showing: bool) -> None:
        self.header.votes_showing = showing

    def _counted(self, progress: QueueProgress, current: bool) -> None:
        self.header.progress = progress
        if current and self.desk.case is None:
            self._view.explain_absence(progress)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        draft = self.labeller.draft
        if draft.marking:
            return action == "help"
        if self.desk.in_packet and action in ("votes", "history", "answers", "choose_scope"):
            return False
        if action == "undo":
            return draft.choice is None  # `u` then drops the class
        if action == "home":
            return self.desk.case is None and not self.desk.in_packet
        if action == "leave":
            return draft == Draft() and len(self.app.screen_stack) > 1
        if action == "revisit":
            return self.desk.case is None
        if action in ("votes", "flag", "note", "mark", "history", "find", "passage", "answers"):
            return self.desk.case is not None
        return True

    def action_votes(self) -> None:
        self.desk.reveal()
        self._view.votes_showing = not self._view.votes_showing

    def action_flag(self) -> None:
        unsure = not self.desk.label.unsure
        self.desk.amend("flag", unsure=unsure)
        hint = "" if self.desk.label.compliance else " Give your best guess, or → to leave it."
        self.say(f"Flagged as unsure.{hint}" if unsure else "No longer flagged.")

    def action_mark(self) -> None:
        self.labeller.begin_marking()

    async def action_note(self, text: str | None = None) -> None:
        from ..dialogs.text_entry import ProseScreen

        def closed(text: str | None) -> None:
            self.app.before_next_key(lambda: self._close_note(text))

        text = self.desk.label.note or "" if text is None else text
        await self.app.push_screen(ProseScreen("Note", text, self._keep_note), closed)

    def _keep_note(self, text: str) -> bool:
        try:
            self.desk.keep_note_draft(text)
        except (StudyError, SQLiteError):  # saving the note will tell of it
            return False
        return True

    async def _resume_note(self) -> None:
        if draft := self.desk.note_draft:
            if not self.desk.case or self.desk.case.id != draft.case_id:
                self.navigator.jump(draft.case_id)
            self.say("You had not finished this note.")
            await self.action_note(draft.text)

    async def _close_note(self, text: str | None) -> None:
        if text is not None:
            await self._save_note(text)
        self.desk.drop_note_draft()

    async def _save_note(self, text: str) -> None:
        if text == visible(self.desk.label.note or "").strip():
            return
        try:
            self.desk.amend("note", note=text or None)
        except StudyError as error:
            if not isinstance(error, Busy):
                await self.action_note(text)  # it waits under the notice of the failure
            raise
        self.say("Note saved." if text else "Note removed.")

    async def action_history(self) -> None:
        from .history import HistoryScreen

        self.desk.reveal()
        case = self.desk.case
        assert case
        await self.app.ask(
            HistoryScreen(case, events.shared_history(self.desk.study, case.id)), lambda _: self._reopen()
        )

    def _reopen(self) -> None:
        self.desk.reopen()
        self.labeller.start()
        self.say("Reopened. It waits for a ruling, and earlier labels are kept.")

    async def action_example(self) -> None:
        """Saving a ruling moves on, so from a case without one this steps back, and returns afterwards."""
        from ..dialogs.text_entry import ProseScreen

        self.labeller.refuse_to_leave()
        desk, previous = self.desk, self.navigator.previous
        if not desk.adjudicating:
            raise ReviewError("Worked examples are made from rulings, while you adjudicate.")
        stepping_back = not _is_ruling(desk.label)
        if stepping_back:
            if previous is None or not _is_ruling(load_case(desk.study, previous).labels.get(events.ADJUDICATION)):
                raise ReviewError("An example is made from a ruling. Adjudicate the case first.")
            self.navigator.back()

        def answered(why: str | None) -> None:
            if stepping_back:
                self.app.before_next_key(self.navigator.forward)
            if why is not None:  # it goes in ahead of the step forward
                self.app.before_next_key(lambda: self._make_example(why))

        asks = f"Example of {spoken(desk.label.choice)}. Why?"
        await self.app.push_screen(ProseScreen(asks, desk.label.note or ""), answered)

    def _make_example(self, why: str) -> None:
        if not why:
            raise ReviewError("No example was made: it needs a line of why.")
        self.desk.make_example(why)
        assert self.desk.case
        self.labeller.panel.news = ""
        self.say(("✓ Saved", GOOD), f" {case_name(self.desk.case.id)} as a worked example, which raters now see.")

    def action_undo(self) -> None:
        action = self.navigator.undo()
        self.labeller.start()
        self.say(self._outcome("Undid", action) + " U redoes." if action else "Nothing to undo.")

    def action_redo(self) -> None:
        self.labeller.refuse_to_leave()
        action = self.navigator.redo()
        self.labeller.start()
        self.say(self._outcome("Redid", action) if action else "Nothing to redo.")

    def _outcome(self, verb: str, action: str) -> str:
        what = {"code": "answers", "reopen": "reopening"}.get(action, action)
        return f"{verb} your {what} on this case. Now: {describe(self.desk.label)}."

    async def action_quit(self) -> None:
        self.labeller.refuse_to_leave()
        await self.app.action_leave()

    async def action_home(self) -> None:
        await self.app.do("home")

    async def action_leave(self) -> None:
        await self.app.go_back()

    def action_back(self) -> None:
        self.labeller.refuse_to_leave()
        if not self.navigator.back():
            self.say("There is no earlier case. g lists them all.")

    def action_forward(self) -> None:
        self.labeller.refuse_to_leave()
        unanswered = self.desk.needs_codes
        if self.navigator.forward():
            self.say("Skipped. You can come back to it at the end of the queue.")
        elif unanswered:
            self.say("That case's questions wait. You can come back to them at the end of the queue.")

    def action_revisit(self) -> None:
        self.navigator.revisit()

    async def action_browse(self) -> None:
        from .browser import BrowserScreen

        self.labeller.refuse_to_leave()
        await self.app.ask(BrowserScreen(self.desk), lambda case_id: self.navigator.jump(case_id, picked=True))

    async def action_answers(self) -> None:
        self.labeller.refuse_to_leave()
        self.desk.reveal()
        case = self.desk.case
        assert case
        await self.app.do("answers", case.key.prompt_id, case.id)

    async def action_choose_scope(self) -> None:
        from .scope import ScopeScreen

        self.labeller.refuse_to_leave()
        await self.app.ask(ScopeScreen(self.desk), self._switch)

    def _switch(self, scope: Scope) -> None:
        self.navigator.switch(scope)
        self._view.votes_showing = self.desk.adjudicating

    async def action_find(self) -> None:
        from ..dialogs.text_entry import PromptScreen

        await self.app.ask(PromptScreen("Find"), self._find)

    def _find(self, words: str) -> None:
        self._words = words or self._words
        self._view.search(self._words)
        self.action_match(1)

    def action_match(self, step: int) -> None:
        view = self._view
        if not view.n_matches:
            view.search(self._words)  # the last search carries over to a new case
        if view.n_matches:
            self.say(f"Match {view.next_match(step):,} of {view.n_matches:,}. ] next, [ previous.")
        else:
            self.say(f"No match for '{self._words}'." if self._words else "Press / to find text.")

    def action_passage(self, step: int) -> None:
        self._view.go_to(self._view.response)
        self.say(self._view.response.next_passage(self.desk.codebook.phrases, step))

    def action_turn(self, step: int) -> None:
        if not self._view.pane.turn(step):
            self.say("This text is not a conversation.")

    async def action_help(self) -> None:
        from .help import HelpScreen

        await self.app.push_screen(HelpScreen(self.desk.codebook, KEY_GROUPS))


def _is_ruling(label: Label | None) -> bool:
    return bool(label and label.choice and not label.reopened)
