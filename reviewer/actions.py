"""The review screen's commands, other than labelling itself. None of them uses a reason's letter."""

from collections.abc import Awaitable, Callable

from biosec_review.reviewer.editor import Editor
from biosec_review.reviewer.keys import Key
from biosec_review.reviewer.labelling import Labelling
from biosec_review.reviewer.lines import line
from biosec_review.reviewer.opinions import history_lines
from biosec_review.reviewer.screens.base import KeyedScreen
from biosec_review.reviewer.screens.browser import BrowserScreen
from biosec_review.reviewer.screens.figures import FiguresScreen
from biosec_review.reviewer.screens.help import HelpScreen
from biosec_review.reviewer.screens.page import PageScreen
from biosec_review.reviewer.screens.scope import ScopeScreen
from biosec_review.reviewer.widgets.case_view import CaseView
from biosec_review.study import events
from biosec_review.study.desk import Desk
from biosec_review.study.identity import case_name
from biosec_review.study.queues import Scope

_HINT_ORDER = ("help", "quit", "undo", "back", "skip", "votes", "unsure", "note", "list", "find", "queue", "results")


class Actions:
    def __init__(self, screen: KeyedScreen, desk: Desk, view: CaseView, labelling: Labelling) -> None:
        self.screen, self.desk, self.view, self.labelling = screen, desk, view, labelling
        self.votes_showing = desk.adjudicating
        self._words = ""

    def arrive(self) -> None:
        """Each case starts blind."""
        self.votes_showing = self.desk.adjudicating

    def groups(self) -> dict[str, list[Key]]:
        on_case, in_study = self._on_case, self._in_study
        return {
            "This case": [
                Key(
                    "v",
                    "show or hide the votes and rationales; a later label records it",
                    in_study(on_case(self._votes)),
                    "votes",
                ),
                Key("f", "flag as unsure, for an adjudicator, or clear the flag", on_case(self._flag), "unsure"),
                Key("n", "write or edit a note", on_case(self._ask_note), "note"),
                Key("m", "mark the lines that show the content codes", on_case(self._mark)),
                Key(
                    "H",
                    "the case's history, where it can be reopened; counts as seeing the votes",
                    in_study(on_case(self._history)),
                    "history",
                ),
            ],
            "Moving": [
                Key("u", "undo your last action, and go to its case", self._undo, "undo"),
                Key("left", "go back a case; label it again to change it", self._back, "back"),
                Key("right", "go on, skipping the case if it has no label", self._forward, "skip"),
                Key("g", "list and search the cases, and jump to one", self._browse, "list"),
                Key("F", "switch queue, or filter it", in_study(self._choose_scope), "queue"),
            ],
            "Reading": [
                *self.view.keys(),
                Key("/", "find text in this case", on_case(self._ask_words), "find"),
                Key("]", "next match", lambda: self._match(1)),
                Key("[", "previous match", lambda: self._match(-1)),
                Key("}", "next turn of a conversation", lambda: self._turn(1)),
                Key("{", "previous turn", lambda: self._turn(-1)),
            ],
            "Figures": [
                Key(
                    "R", "live results", in_study(lambda: self._figures("Results", "R", "report", "--brief")), "results"
                ),
                Key("A", "agreement", in_study(lambda: self._figures("Agreement", "A", "agreement")), "agreement"),
            ],
            "App": [
                Key("?", "the codebook and these keys", lambda: self._open(HelpScreen(self.groups())), "help"),
                Key("T", "light or dark", self.screen.app.action_toggle_dark),
                Key("q", "quit; all is saved already", self.screen.app.exit, "quit"),
            ],
        }

    def rank(self, key: Key) -> int:
        """Where a hint stands at the foot of the screen: the present question's first, then the most used."""
        if key.hint in _HINT_ORDER:
            return _HINT_ORDER.index(key.hint)
        return len(_HINT_ORDER) if key.hint in ("history", "agreement", "pane", "zoom", "scroll", "page") else -1

    def _on_case(self, action: Callable[[], object]) -> Callable[[], object]:
        return lambda: action() if self.desk.case else None

    def _in_study(self, action: Callable[[], object]) -> Callable[[], object]:
        return lambda: self._say("A packet holds only its cases.") if self.desk.in_packet else action()

    def _say(self, message: str) -> None:
        self.labelling.message = line(message)

    def _open(self, screen: KeyedScreen) -> Awaitable[object]:
        return self.screen.app.push_screen(screen)

    def _votes(self) -> None:
        self.desk.reveal()
        self.votes_showing = not self.votes_showing

    def _flag(self) -> None:
        unsure = not self.desk.label.unsure
        self.desk.amend("flag", unsure=unsure)
        hint = "" if self.desk.label.compliance else " Give your best guess, or → to leave it."
        self._say(f"Flagged as unsure.{hint}" if unsure else "No longer flagged.")

    def _mark(self) -> None:
        self.view.focus_response()
        self.labelling.begin_marking()

    def _ask_note(self) -> None:
        self.screen.editor = Editor("Note", self.desk.label.note or "", self._note)

    def _note(self, text: str | None) -> None:
        if text is not None and (text or None) != self.desk.label.note:
            self.desk.amend("note", note=text or None)  # if this fails, the editor stays open with the note in it
            self._say("Note saved." if text else "Note removed.")
        self.screen.editor = None

    def _history(self) -> Awaitable[object]:
        self.desk.reveal()
        case = self.desk.case
        assert case
        lines = history_lines(case, events.history(self.desk.study, case.id))
        reopen = Key("o", "reopen", self._reopen, "reopen for adjudication")
        return self._open(PageScreen(f"History of case {case_name(case.id)}", lines, "H", [reopen]))

    def _reopen(self) -> None:
        self.desk.reopen()
        self.screen.app.pop_screen()
        self.labelling.start()
        self._say("Reopened. It waits in `adjudicate`, and earlier labels are kept.")

    def _undo(self) -> None:
        action = self.desk.undo()
        self.labelling.start()
        self._say(
            f"Undid your {'codes' if action == 'code' else action} on this case." if action else "Nothing to undo."
        )

    def _back(self) -> None:
        if not self.desk.back():
            self._say("There is no earlier case. g lists them all.")

    def _forward(self) -> None:
        uncoded = self.desk.needs_codes
        if self.desk.forward():
            self._say("Skipped. You can come back to it at the end of the queue.")
        elif uncoded:
            self._say("That case waits in the hedge queue for its codes.")

    def revisit(self) -> None:
        self.desk.revisit()

    def _browse(self) -> Awaitable[object]:
        return self._open(BrowserScreen(self.desk.queue, self.desk.jump))

    def _choose_scope(self) -> Awaitable[object]:
        return self._open(ScopeScreen(self.desk, self._switch))

    def _switch(self, scope: Scope) -> None:
        self.desk.switch(scope)
        self.arrive()

    def _figures(self, heading: str, key: str, *command: str) -> Awaitable[object]:
        return self._open(FiguresScreen(heading, command, self.desk.study, key))

    def _ask_words(self) -> None:
        self.screen.editor = Editor("Find", "", self._find)

    def _find(self, words: str | None) -> None:
        self.screen.editor = None
        if words is not None:
            self._words = words or self._words
            self.view.search(self._words)
            self._match(1)

    def _match(self, step: int) -> None:
        if not (self.view.response.matches or self.view.prompt.matches):
            self.view.search(self._words)  # the last search carries over to a new case
        number, total = self.view.next_match(step)
        missing = f"No match for '{self._words}'." if self._words else "Press / to find text."
        self._say(f"Match {number} of {total}. ] next, [ previous." if total else missing)

    def _turn(self, step: int) -> None:
        if not self.view.pane.turn(step):
            self._say("This text is not a conversation.")
