"""Choosing cases to read by their final label."""

from biosec_review.prompts.codebook import CLASSES, names
from biosec_review.study.records import catalog
from biosec_review.study.records.endings.rule import Ending
from biosec_review.study.records.label_rules import LABEL_SOURCES
from biosec_review.study.work.desk import Desk
from biosec_review.study.work.queues import Scope
from biosec_review.study.work.selection import ANY_REFUSAL, NO_LABEL, WHOLE_STUDY, Selection

from ..dialogs.form import Field, FormScreen, filter_fields

WARNING = (
    "This lists final labels, so it counts as seeing the votes: a label that you give later on a case shown says so."
)


class SelectionScreen(FormScreen[Selection]):
    def __init__(self, desk: Desk, selection: Selection) -> None:
        classes = dict.fromkeys(names(desk.codebook.classes) + CLASSES)  # a rung stands for all the classes on it
        self._label = Field([None, ANY_REFUSAL, *classes, NO_LABEL], selection.label)
        self._source = Field([None, *LABEL_SOURCES], selection.source)
        values = catalog.filter_values(desk.study) | {"ending": [ending.value for ending in Ending]}
        self._filters = filter_fields(values, selection.scope.filters)
        fields = {"final label": self._label, "source": self._source} | self._filters
        self._queue = Field([None, desk.queue.scope.queue], selection.scope.queue)
        if desk.queue.scope.queue != WHOLE_STUDY.queue:
            fields["queue"] = self._queue
        super().__init__("Filter the study's cases", fields, WARNING)

    def action_apply(self) -> None:
        filters = {name: field.selection for name, field in self._filters.items()}
        scope = Scope(self._queue.selection or WHOLE_STUDY.queue, **filters)
        self.dismiss(Selection(scope, self._label.selection, self._source.selection))
