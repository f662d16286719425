"""Choosing the filters of a list."""

from biosec_review.prompts.codebook import CLASSES, names
from biosec_review.study.records import catalog
from biosec_review.study.records.endings.rule import Ending
from biosec_review.study.records.label_rules import LABEL_SOURCES
from biosec_review.study.storage.database import Study
from biosec_review.study.work.queues import DISPUTES, Scope
from biosec_review.study.work.selection import ANY_REFUSAL, NO_LABEL, WHOLE_STUDY, Selection
from biosec_review.text import spoken

from ..dialogs.form import Field, FormScreen, filter_fields

WARNING = "A list shows models and final labels, so a label that you give later on a case shown is not blind."


class FilterScreen(FormScreen[Selection]):
    def __init__(self, study: Study, selection: Selection) -> None:
        classes = dict.fromkeys(names(study.codebook.classes) + CLASSES)  # a rung stands for all the classes on it
        self._label = Field([None, ANY_REFUSAL, *classes, NO_LABEL], selection.label)
        self._source = Field([None, *LABEL_SOURCES], selection.source)
        values = catalog.filter_values(study) | {"ending": [ending.value for ending in Ending]}
        self._filters = filter_fields(values, selection.scope.filters)
        self._queue = Field([None, "disagreements", "hedge", "doubts", DISPUTES], selection.scope.queue)
        fields = {"final label": self._label, "source": self._source} | self._filters | {"queue": self._queue}
        super().__init__("Filter the cases", fields, WARNING)

    def action_apply(self) -> None:
        filters = {name: field.selection for name, field in self._filters.items()}
        scope = Scope(self._queue.selection or WHOLE_STUDY.queue, **filters)
        self.dismiss(Selection(scope, self._label.selection, self._source.selection))


def described(filters: Selection) -> str:
    queue = filters.scope.queue * (filters.scope.queue != WHOLE_STUDY.queue)
    return ", ".join(filter(None, (spoken(filters.label), filters.source, *filters.scope.filters.values(), queue)))
