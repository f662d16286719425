"""Choosing the queue and its filters."""

from biosec_review.study.records import catalog
from biosec_review.study.work.desk import Desk
from biosec_review.study.work.queues import DISPUTES, QUEUES, Queue, Scope, has_plan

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
        self._desk, scope = desk, desk.queue.scope
        queues = [name for name in QUEUES if name != "plan" or has_plan(desk.study, desk.rater)]
        self._queue = Field([DISPUTES] if desk.adjudicating else queues, scope.queue)
        self._filters = filter_fields(catalog.filter_values(desk.study), scope.filters)
        super().__init__("Queue and filters", {"queue": self._queue} | self._filters)

    def on_mount(self) -> None:
        for field in (self._queue, *self._filters.values()):
            self.watch(field, "value", self._follow_queue)

    def _follow_queue(self) -> None:
        for field in self._filters.values():
            field.disabled = self._queue.value == "plan"
        sighted = not self._desk.adjudicating and Queue(self._desk.study, self._scope).tells_model
        warning = " You would know the model, so your labels would be recorded as not blind." * sighted
        self.purpose.update(PURPOSES.get(self._scope.queue, "") + warning)

    @property
    def _scope(self) -> Scope:
        filters = {name: field.selection for name, field in self._filters.items() if not field.disabled}
        return Scope(str(self._queue.value), **filters)

    def action_apply(self) -> None:
        self.dismiss(self._scope)
