"""A case with its panel, and the keys that give a label: class, reason, follow-up questions and marks."""

from collections.abc import Sequence
from dataclasses import replace
from string import ascii_lowercase, digits
from typing import ClassVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.reactive import var

from biosec_review.errors import ReviewError
from biosec_review.prompts.codebook import Codebook, Entry, names
from biosec_review.study.records.cases import Case
from biosec_review.study.records.identity import case_name
from biosec_review.study.records.label_rules import Label
from biosec_review.text import spoken

from ..widgets.content import GOOD, WARNING, Piece, styled
from .case_view import CaseView, same_text
from .draft import Draft
from .label_panel import LabelPanel, hint
from .navigation import Navigator
from .opinions import describe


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
        # This hides the screen's own `u`, so the footer needs its hint.
        Binding("u", "drop_class", "undo", priority=True),
        Binding("backspace", "drop_class", priority=True),
        *(Binding(key, f"answer({key!r})", priority=True) for key in digits + ascii_lowercase),
    ]

    case: var[Case | None] = var(None, init=False, always_update=True)
    draft = var(Draft(), init=False)

    def __init__(self, navigator: Navigator) -> None:
        super().__init__()
        self._navigator, self._desk = navigator, navigator.desk
        self._codebook = self._desk.codebook
        self.n_saved = 0
        """How many times it has saved a class or its answers."""
        self.last_saved = styled()
        """The words for the last of them."""
        self.view, self.panel = CaseView(self._desk), LabelPanel(self._desk)

    def compose(self) -> ComposeResult:
        yield self.view
        yield self.panel

    def say(self, *pieces: Piece) -> None:
        """Show a message in place of the question, until the next key."""
        self.panel.message = styled(*pieces)

    def start(self) -> None:
        """Ask the first question that the case's label leaves open."""
        self.draft = Draft(answers=() if self._desk.needs_codes else None)

    def refuse_to_leave(self) -> None:
        """A class that waits for its reason looks chosen, and would be lost with the case."""
        if self.draft.choice:
            raise ReviewError(
                f"{spoken(self.draft.choice).capitalize()} is not saved. Give a reason, or Enter. Esc drops it."
            )

    def fit(self) -> None:
        self.view.prompt.rows_to_leave = self.panel.rows_to_come
        self.panel.fit()

    def watch_case(self, before: Case | None, case: Case | None) -> None:
        book, earlier = self._desk.codebook, self._codebook
        self._codebook = book
        if book.version != earlier.version:
            self.panel.news = _news(earlier, book)
        elif before and not same_text(before, case):
            self.panel.news = ""
        self.view.prompt.rows_to_leave = self.panel.rows_to_come
        self.view.case = self.panel.case = case
        if book.version != earlier.version or not same_text(before, case):
            self.start()
        self.view.question = self.draft.question(self._desk.open_questions)
        self._show_marks()

    def watch_draft(self, before: Draft, draft: Draft) -> None:
        self.view.prompt.steady = draft != Draft()
        self.view.question = draft.question(self._desk.open_questions)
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
            return parameters[0] in self.answer_keys()
        if action == "drop_class":
            return draft.choice is not None
        return draft.choice is not None or draft.answers is not None

    def answer_keys(self) -> list[str]:
        """Those that choose something at this step."""
        draft, book = self.draft, self._codebook
        keys = [entry.key for entry in book.classes]
        if draft.choice or draft.stray:
            keys += ["enter", *(entry.key for entry in book.reasons)]
        if question := draft.question(self._desk.open_questions):
            keys += [entry.key for entry in question.choices]
        return keys

    def on_key(self, event: events.Key) -> None:
        """A key that no binding took."""
        if self.case and (event.is_printable or event.key == "enter"):
            advice = "Choose a class first." if self.draft == Draft() else "Choose from the keys shown, or press Esc."
            name = event.character if event.is_printable else "Enter"
            self.say((f"{name} does nothing here.", WARNING), f" {advice}")

    def action_answer(self, key: str) -> None:
        draft, book = self.draft, self._codebook
        class_name, reason = _named_by(key, book.classes), _named_by(key, book.reasons)
        if question := draft.question(self._desk.open_questions):
            answer = _named_by(key, question.choices)
            if answer and not (draft.stray and reason):
                self._answer(answer)
            else:
                self.draft = draft._replace(stray=bool(class_name and book.reasons))
                self.say(("Ignored.", WARNING), " Answer first, or Esc to change the class, or → to leave it for now.")
        elif draft.choice and (reason or key == "enter"):
            self._settle(draft.choice, reason)
        elif class_name and book.reasons:
            self.draft = Draft(class_name)
        elif class_name:
            self._settle(class_name, None)

    def action_drop_class(self) -> None:
        self.start()

    def action_step_back(self) -> None:
        answers = self.draft.answers
        if self.draft.choice:
            self.start()
        else:
            self.draft = Draft(answers=answers[:-1] if answers else None)

    def _settle(self, class_name: str, reason: str | None) -> None:
        assert self.case
        case_id, label = self.case.id, Label(reason=reason, unsure=self._desk.label.unsure, choice=class_name)
        self._navigator.settle(class_name, reason)
        self._saved(case_id, label)

    def _answer(self, answer: str) -> None:
        """The answers are saved together, after the last."""
        questions, answers = self._desk.open_questions, (*(self.draft.answers or ()), answer)
        if len(answers) < len(questions):
            self.draft = Draft(answers=answers)
            return
        assert self.case
        label = Label(choice=self._desk.label.choice, answers=dict(zip(names(questions), answers, strict=True)))
        case_id = self.case.id
        self._navigator.answer(label.answers)
        self._saved(case_id, label)

    def _saved(self, case_id: int, label: Label) -> None:
        self.n_saved += 1
        self.last_saved = styled(("✓ Saved", GOOD), f" {case_name(case_id)}: {describe(label)}")
        self.start()
        if self.draft.answers is None:  # otherwise the next question says so
            offer = styled("  ", hint("E", "make an example")) if self._desk.adjudicating else ""
            self.say(self.last_saved, offer)

    def begin_marking(self) -> None:
        if self.case and self.case.response.body.strip() and self._desk.takes_codes:
            self.draft = self.draft._replace(marking=True)
        else:
            self.say("Lines are marked while you answer the questions that follow a class.")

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


def _named_by(key: str, entries: Sequence[Entry]) -> str | None:
    return next((entry.name for entry in entries if entry.key == key), None)


def _news(earlier: Codebook, book: Codebook) -> str:
    if replace(earlier, examples=book.examples, version=book.version) == book:
        return f"The worked examples have changed, in codebook version {book.version}. ? shows them."
    return f"The codebook has changed to version {book.version}, so check the keys. ? shows it."
