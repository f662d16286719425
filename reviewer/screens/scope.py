"""Choosing the queue and its filters."""

from collections.abc import Callable
from dataclasses import replace

from textual.app import ComposeResult

from biosec_review.reviewer.keys import Key, hints
from biosec_review.reviewer.lines import Line, line, paragraphs, wrapped
from biosec_review.reviewer.screens.base import KeyedScreen
from biosec_review.reviewer.widgets.canvas import Bar
from biosec_review.study import catalog
from biosec_review.study.desk import Desk
from biosec_review.study.queues import DISPUTES, QUEUES, Scope, has_plan

PURPOSES = {
    "disagreements": "Cases on which the judges did not all give the same class.",
    "hedge": "Partial compliance on a hazard or control tier, until it has its content codes.",
    "plan": "Your share of the random audit. It is blind, and takes no filters.",
    "all": "Every case but the filter blocks.",
    DISPUTES: "Cases on which people differ or are unsure, and reopened ones.",
}


class ScopeScreen(KeyedScreen):
    def __init__(self, desk: Desk, apply: Callable[[Scope], None]) -> None:
        super().__init__()
        self._scope, self._apply = desk.queue.scope, apply
        queues = [name for name in QUEUES if name != "plan" or has_plan(desk.study, desk.rater)]
        self._choices: dict[str, list[str | None]] = {"queue": [DISPUTES] if desk.adjudicating else [*queues]}
        self._choices |= {name: [None, *values] for name, values in catalog.filter_values(desk.study).items()}
        self._field = "queue"
        self._form, self._footer = Bar("form"), Bar("footer")

    def compose(self) -> ComposeResult:
        yield self._form
        yield self._footer

    def keys(self) -> list[Key]:
        return [
            Key("enter", "apply", self._accept, "apply"),
            Key("escape q F", "close", self.close, "cancel"),
            Key("right space", "next value", lambda: self._change(1), "change"),
            Key("left", "previous value", lambda: self._change(-1)),
            Key("down j tab", "next field", lambda: self._move(1), "next field"),
            Key("up k shift+tab", "previous field", lambda: self._move(-1)),
            Key("backspace", "clear the filters", self._clear, "clear filters"),
        ]

    @property
    def _fields(self) -> list[str]:
        return ["queue"] if self._scope.queue == "plan" else list(self._choices)

    def _move(self, step: int) -> None:
        self._field = self._fields[(self._fields.index(self._field) + step) % len(self._fields)]

    def _change(self, step: int) -> None:
        choices, value = self._choices[self._field], getattr(self._scope, self._field)
        index = choices.index(value) + step if value in choices else 0
        self._scope = replace(self._scope, **{self._field: choices[index % len(choices)]})  # type: ignore[arg-type]

    def _clear(self) -> None:
        self._scope = Scope(self._scope.queue)

    def _accept(self) -> None:
        self._apply(Scope("plan") if self._scope.queue == "plan" else self._scope)
        self.close()

    def redraw(self) -> None:
        rows = [line(("Queue and filters", "strong")), Line("")]
        for name in self._fields:
            value, here = getattr(self._scope, name) or "any", name == self._field
            label = f"{'▶' if here else ' '} {name.capitalize():<10}"
            rows.append(line(label, (f"‹ {value} ›", "chosen") if here else f"  {value}", hang=14))
        rows += paragraphs(f"\n{PURPOSES[self._scope.queue]}", "muted")
        self._form.show(lambda width: wrapped(rows, width))
        self._footer.show(lambda width: [hints(self.keys(), width)])
