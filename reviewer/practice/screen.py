"""A sitting of practice: a class for each lesson, then its ruling, and at the end the score."""

import time
from dataclasses import replace
from math import inf
from string import ascii_lowercase, digits
from typing import ClassVar

from textual import events, getters
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.screen import Screen
from textual.widgets import Footer, Static

from biosec_review.errors import StudyError
from biosec_review.study.storage.database import Study
from biosec_review.study.work import practice
from biosec_review.study.work.practice import Lesson
from biosec_review.text import one_line, spoken

from ..case.case_view import Panes
from ..case.codebook_text import side_lines
from ..case.label_panel import grid, hint, rule
from ..labelling.help import HelpScreen
from ..shell.type_ahead import InOrderApp
from ..widgets.content import GOOD, MUTED, STRONG, WARNING, Piece, spread, styled
from ..widgets.text_pane import TextPane
from .words import feedback_lines, opening_lines, score_lines

PAUSE = 0.6
"""Seconds after an answer within which the first Enter is ignored, so that the ruling is seen."""

_KEYS: list[BindingType] = [
    Binding("?", "help", "help", tooltip="the codebook and these keys", priority=True),
    Binding("q", "app.leave", "quit", tooltip="quit; only a finished sitting can pass", priority=True),
    Binding("escape", "leave", "leave", tooltip="go back to the screen from which you came", priority=True),
    Binding("enter,right", "go(1)", "next", tooltip="go on, once you have answered", priority=True),
    Binding("left", "go(-1)", "back", tooltip="look at an earlier case and its ruling", priority=True),
    Binding("T", "app.toggle_dark", tooltip="light or dark", priority=True),
    Binding("}", "turn(1)", tooltip="next turn of a conversation", priority=True),
    Binding("{", "turn(-1)", tooltip="previous turn", priority=True),
]


class PracticeScreen(Screen[None], inherit_bindings=False):
    """Its places are the opening page at -1, the lessons from 0, and then the score."""

    app = getters.app(InOrderApp)
    AUTO_FOCUS = "#response"
    BINDINGS: ClassVar[list[BindingType]] = [
        *_KEYS,
        *(Binding(key, f"answer({key!r})", priority=True) for key in digits + ascii_lowercase),
    ]

    def __init__(self, study: Study, rater: str, lessons: list[Lesson], sitting: str) -> None:
        super().__init__()
        self._study, self._rater, self._lessons, self._sitting = study, rater, lessons, sitting
        # The worked examples are among the lessons, and would give their answers away.
        self._book = replace(study.codebook, examples=(), reasons=(), questions=())
        self._class_of_key = {entry.key: entry.name for entry in self._book.classes}
        self._answers: list[str] = []
        self._place = -1
        self._message = Content()
        self._ruled_at = -inf
        self._header, self._panes = Static(id="heading", markup=False), Panes()
        self._panel = Static(id="classes", markup=False)
        self._panel.auto_links = False

    def compose(self) -> ComposeResult:
        yield from (self._header, self._panes, self._panel, Footer(compact=True))

    def on_mount(self) -> None:
        self._show()

    def on_resize(self) -> None:
        self._draw_bars()

    @property
    def _lesson(self) -> Lesson | None:
        return self._lessons[self._place] if 0 <= self._place < len(self._lessons) else None

    @property
    def _given(self) -> str | None:
        return self._answers[self._place] if 0 <= self._place < len(self._answers) else None

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "leave":
            return len(self.app.screen_stack) > 1
        if action == "go" and parameters == (1,):
            return self._place < len(self._lessons)
        return action != "answer" or (self._lesson is not None and parameters[0] in self._class_of_key)

    def on_key(self, event: events.Key) -> None:
        """A key that no binding took, such as a reason's."""
        if self._lesson and event.is_printable:
            self._say((f"{event.character} does nothing here.", WARNING), " Practice asks only for the class.")

    def action_answer(self, key: str) -> None:
        if self._given:
            return
        try:
            practice.answer(self._study, self._sitting, self._place, self._class_of_key[key])
        except StudyError as error:
            self._say(("NOT SAVED.", WARNING), f" {error}")
            return
        self._answers.append(self._class_of_key[key])
        self._show_side()
        self._ruled_at = time.monotonic()

    def action_go(self, step: int) -> None:
        if step > 0 and self._lesson and not self._given:
            self._say(("Choose a class first.", WARNING))
        elif step > 0 and self.app.key_time < self._ruled_at + PAUSE:
            self._ruled_at = -inf  # it was the habit of review, where Enter follows a class
        elif -1 <= self._place + step <= len(self._lessons):
            self._place, self._ruled_at = self._place + step, -inf
            self._show()

    async def action_leave(self) -> None:
        await self.app.pop_screen()

    def action_turn(self, step: int) -> None:
        self._panes.pane.turn(step)

    async def action_help(self) -> None:
        keys = {"Practice": _KEYS, "Reading": [*Panes.BINDINGS, *TextPane.BINDINGS]}
        await self.app.push_screen(HelpScreen(self._book, keys))

    def _show(self) -> None:
        panes, lesson = self._panes, self._lesson
        panes.zoomed = False
        panes.set_class(lesson is None, "idle")
        panes.go_to(panes.response)
        if lesson:
            title = "Response"
            panes.prompt.heading = styled(("Prompt", STRONG))
            panes.show(lesson.prompt, lesson.response)
        elif self._place < 0:
            title = "Before you start"
            panes.response.show(opening_lines(self._study, self._lessons, self._book))
        else:
            title = "Your score"
            panes.response.show(score_lines(self._study, self._sitting, self._book))
        panes.response.heading = styled((title, STRONG))
        self._show_side()

    def _show_side(self) -> None:
        panes, lesson, given = self._panes, self._lesson, self._given
        panes.set_class(given is not None, "votes")
        if lesson and given:
            panes.zoomed = False
            panes.side.heading = styled(("Ruling", STRONG))
            panes.side.show(feedback_lines(lesson, given, self._book))
        else:
            panes.side.heading = styled(("Codebook", STRONG))
            panes.side.show(side_lines(self._book))
        panes.side.refresh(layout=True)
        self._say()

    def _say(self, *pieces: Piece) -> None:
        self._message = styled(*pieces)
        self._draw_bars()

    def _draw_bars(self) -> None:
        width, total = self.app.size.width, len(self._lessons)
        place = f" case {self._place + 1} of {total}" if self._lesson else ""
        title = styled((" practice", STRONG), place, (" · no answer counts as a label", MUTED))
        self._header.update(spread(title, styled(f" {one_line(self._rater, 14)} "), width))
        rows = [rule(self._message or self._question(), width)]
        if self._lesson:
            rows += grid(self._book.classes, width, live=not self._given, chosen=self._given)
        self._panel.update(Content("\n").join(rows))

    def _question(self) -> Content:
        lesson, given = self._lesson, self._given
        if lesson is None:
            return hint("enter", "start") if self._place < 0 else styled(hint("q", "quit"), "  ", hint("left", "back"))
        if given is None:
            return styled(("Which class?", STRONG))
        if given == lesson.ruling:
            return styled(("✓ Right.", GOOD), "  ", hint("enter", "next"))
        return styled((f"✗ The ruling is {spoken(lesson.ruling)}.", WARNING), "  ", hint("enter", "next"))
