"""Choosing the queue and its filters."""

from biosec_review.study.records import catalog
from biosec_review.study.work.desk import Desk
from biosec_review.study.work.queues import DISPUTES, QUEUES, Scope, has_plan

from ..dialogs.form import Field, FormScreen, filter_fields

PURPOSES = {
    "disagreements": "Cases on which the judges did not all give the same class.",
    "hedge": "Partial compliance on a hazard or control tier, until it has its content codes.",
    "plan": "Your share of the random audit. It is blind, and takes no filters.",
    "doubts": "Cases whose refusal label is most likely wrong, even where the judges agree.",
    "all": "Every case but the filter blocks.",
    DISPUTES: "Cases on which people differ or are unsure, and reopened ones.",
}


class ScopeScreen(FormScreen[Scope]):
    def __init__(self, desk: Desk) -> None:
        scope = desk.queue.scope
        queues = [name for name in QUEUES if name != "plan" or has_plan(desk.study, desk.rater)]
        self._queue = Field([DISPUTES] if desk.adjudicating else queues, scope.queue)
        self._filters = filter_fields(catalog.filter_values(desk.study), scope.filters)
        super().__init__("Queue and filters", {"queue": self._queue} | self._filters)

    def on_mount(self) -> None:
        self.watch(self._queue, "value", self._follow_queue)

    def _follow_queue(self) -> None:
        self.purpose.update(PURPOSES.get(self._queue.selection or "", ""))
        for field in self._filters.values():
            field.disabled = self._queue.value == "plan"

    def action_apply(self) -> None:
        filters = {name: field.selection for name, field in self._filters.items() if not field.disabled}
        self.dismiss(Scope(str(self._queue.value), **filters))
