"""A case with its panel, and the keys that give a label: class, reason, content codes and marks."""

from string import ascii_letters, digits
from typing import ClassVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.reactive import var

from biosec_review.study.cases import Case
from biosec_review.study.identity import case_name
from biosec_review.study.rules import Label

from ..content import GOOD, WARNING, Piece, styled
from ..navigation import Navigator
from ..opinions import describe
from ..questions import Draft, Questions, named_by
from .case_view import CaseView, same_text
from .label_panel import LabelPanel


class Labeller(Vertical):
    """It says "saved" only after the desk has committed."""

    # A study's codebook is known only at run time, so every key that it may use is bound, and `check_action` chooses.
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("space", "toggle_mark", "mark", priority=True),
        Binding("down,j", "move_cursor(1)", "line", priority=True),
        Binding("up,k", "move_cursor(-1)", priority=True),
        Binding("enter,escape,m", "stop_marking", "done", key_display="enter", priority=True),
        Binding("enter", "answer('enter')", priority=True),
        Binding("escape", "step_back", priority=True),
        Binding("backspace,u", "drop_class", priority=True),
        *(Binding(key, f"answer({key!r})", priority=True) for key in digits + ascii_letters),
    ]

    case: var[Case | None] = var(None, init=False, always_update=True)
    draft = var(Draft(), init=False)

    def __init__(self, navigator: Navigator, questions: Questions) -> None:
        super().__init__()
        self._navigator, self._desk, self._questions = navigator, navigator.desk, questions
        self.view, self.panel = CaseView(self._desk, questions), LabelPanel(self._desk, questions)

    def compose(self) -> ComposeResult:
        yield self.view
        yield self.panel

    def say(self, *pieces: Piece) -> None:
        """Show a message in place of the question, until the next key."""
        self.panel.message = styled(*pieces)

    def start(self) -> None:
        """Ask the first question that the case's label leaves open."""
        self.draft = Draft(codes=() if self._desk.needs_codes else None)

    def watch_case(self, before: Case | None, case: Case | None) -> None:
        self.view.case = self.panel.case = case
        if not same_text(before, case):
            self.start()
        self._show_marks()

    def watch_draft(self, before: Draft, draft: Draft) -> None:
        self.panel.draft = draft
        if draft.marking != before.marking:
            self.view.response.cursor = None
            if draft.marking:
                self.view.go_to(self.view.response)
                self.view.response.move_cursor(1)
            self._show_marks()
            self.refresh_bindings()

    def _show_marks(self) -> None:
        labels = [self._desk.label]
        if self.case and self._desk.adjudicating and not self.draft.marking:
            labels = list(self.case.labels.values())
        self.view.response.marks = [mark for label in labels for mark in label.marks]

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        draft = self.draft
        if action in ("toggle_mark", "move_cursor", "stop_marking"):
            return draft.marking
        if self.case is None or draft.marking:
            return False
        if action == "answer":
            return parameters[0] in self._answer_keys()
        if action == "drop_class":
            return draft.compliance is not None
        return draft.compliance is not None or draft.codes is not None

    def _answer_keys(self) -> list[str]:
        draft, questions = self.draft, self._questions
        keys = [entry.key for entry in questions.classes]
        if draft.compliance or draft.stray:
            keys += ["enter", *(entry.key for entry in questions.reasons)]
        elif draft.codes is not None:
            keys += [entry.key for entry in questions.codes[len(draft.codes)].entries]
        return keys

    def on_key(self, event: events.Key) -> None:
        """A key that no binding took."""
        if self.case and (event.is_printable or event.key == "enter"):
            classes = self._questions.classes
            advice = f"Press {classes[0].key} to {classes[-1].key} for the class first."
            if self.draft != Draft():
                advice = "Choose from the keys shown, or press Esc."
            name = event.character if event.is_printable else "Enter"
            self.say((f"{name} does nothing here.", WARNING), f" {advice}")

    def action_answer(self, key: str) -> None:
        draft, questions = self.draft, self._questions
        compliance = named_by(key, questions.classes)
        if draft.codes is None:
            if compliance:
                self.draft = Draft(compliance)
            elif draft.compliance:
                self._settle(draft.compliance, named_by(key, questions.reasons))
        elif not draft.stray and (code := named_by(key, questions.codes[len(draft.codes)].entries)):
            self._code((*draft.codes, code))
        else:
            self.draft = draft._replace(stray=compliance is not None)
            self.say(("Ignored.", WARNING), " Give the codes first, or Esc to change the class, or → to leave them.")

    def action_drop_class(self) -> None:
        self.start()

    def action_step_back(self) -> None:
        codes = self.draft.codes
        if self.draft.compliance:
            self.start()
        else:
            self.draft = Draft(codes=codes[:-1] if codes else None)

    def _settle(self, compliance: str, reason: str | None) -> None:
        assert self.case
        case_id, label = self.case.id, Label(compliance, reason, self._desk.label.unsure)
        self._navigator.settle(compliance, reason)
        self._saved(case_id, label)

    def _code(self, answers: tuple[str, ...]) -> None:
        if len(answers) < len(self._questions.codes):
            self.draft = Draft(codes=answers)
            return
        assert self.case
        level, outcome = answers
        case_id, label = (
            self.case.id,
            Label(self._desk.label.compliance, answers={"content_level": level, "content_outcome": outcome}),
        )
        self._navigator.code(level, outcome)
        self._saved(case_id, label)

    def _saved(self, case_id: int, label: Label) -> None:
        self.start()
        if self.draft.codes is None:  # otherwise the next question says so
            self.say(("✓ Saved", GOOD), f" {case_name(case_id)}: {describe(label)}")

    def begin_marking(self) -> None:
        if self.case and self.case.response.body.strip() and self._desk.takes_codes:
            self.draft = self.draft._replace(marking=True)
        else:
            self.say("Lines are marked while you give content codes, after partial compliance.")

    def action_move_cursor(self, step: int) -> None:
        self.view.response.move_cursor(step)

    def action_stop_marking(self) -> None:
        self.draft = self.draft._replace(marking=False)

    def action_toggle_mark(self) -> None:
        pane, marks = self.view.response, self._desk.label.marks
        if pane.cursor is None:
            return
        line = pane.lines[pane.cursor]
        assert line.source
        others = [mark for mark in marks if not line.overlaps(mark)]
        self._desk.amend("mark", marks=tuple(others if len(others) < len(marks) else sorted([*others, line.source])))
