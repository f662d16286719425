"""Choosing the filters of a list."""

from collections.abc import Iterable, Mapping

from biosec_review.metrics.checks.thresholds import TITLES
from biosec_review.prompts.codebook import CLASSES, names
from biosec_review.study.records import catalog, raters
from biosec_review.study.records.endings.rule import Ending
from biosec_review.study.records.label_rules import LABEL_SOURCES, NO_REASON
from biosec_review.study.storage.database import Study
from biosec_review.study.work.queues import DISPUTES, FILTERS, QUEUES, Scope
from biosec_review.study.work.selection import (
    ANY_REFUSAL,
    CHECKS,
    ERROR,
    NO_LABEL,
    NO_REFUSAL,
    PEOPLE,
    REFUSED_BY,
    WHOLE_STUDY,
    Selection,
    model_attribute_values,
    prompt_attribute_values,
)
from biosec_review.text import spoken

from ..dialogs.form import Field, FormScreen

_PURPOSE = "A list shows models and labels, so any label that you later give on a case shown is recorded as not blind."
_SPLIT = {"differ": True, "agree": False}
_STALE = "given on text since replaced"
_CHECKS = {TITLES[check]: check for check in CHECKS}


def _field(values: Iterable[str], value: str | None) -> Field:
    return Field([None, *values], value)


def _fields(values: Mapping[str, Iterable[str]], chosen: Iterable[tuple[str, str | None]]) -> dict[str, Field]:
    given = dict(chosen)
    return {name: _field(map(str, choices), given.get(name)) for name, choices in values.items()}


def _chosen(fields: Mapping[str, Field]) -> tuple[tuple[str, str], ...]:
    return tuple((name, field.selection) for name, field in fields.items() if field.selection is not None)


class FilterScreen(FormScreen[Selection]):
    """It offers only what the study has values for."""

    def __init__(self, study: Study, start: Selection) -> None:
        book, self._configs = study.codebook, list(catalog.configs(study).values())
        classes = dict.fromkeys(names(book.classes) + CLASSES)  # a rung stands for all the classes on it
        in_scope = catalog.filter_values(study) | {"ending": [ending.value for ending in Ending]}
        of_prompts = {name: values for name, values in prompt_attribute_values(study).items() if name not in FILTERS}
        self._scope = _fields(in_scope, start.scope.filters.items())
        self._of_prompts = _fields(of_prompts, start.attributes)
        self._of_models = _fields(model_attribute_values(study), start.model_attributes)
        self._answers = _fields({question.name: names(question.choices) for question in book.questions}, start.answers)
        self._label = _field([ANY_REFUSAL, NO_REFUSAL, ERROR, *classes, NO_LABEL], start.label)
        self._source = _field([PEOPLE, *LABEL_SOURCES], start.source)
        self._reason = _field([*book.known_reasons, NO_REASON], start.reason)
        self._refused_by = _field(REFUSED_BY, start.refused_by)
        harnesses = sorted({config.harness for config in self._configs} - {""})
        self._harness = _field(harnesses, start.configs[0].harness if start.configs else None)
        self._rater = _field(raters.known(study), start.raters[0] if start.raters else None)
        self._check = _field(_CHECKS, TITLES.get(start.check or ""))
        self._split = _field(_SPLIT, next((words for words, split in _SPLIT.items() if split == start.split), None))
        self._stale = _field([_STALE], _STALE if start.stale_labels else None)
        self._queue = _field([name for name in (*QUEUES, DISPUTES) if name != WHOLE_STUDY.queue], start.scope.queue)
        fields = {
            "final label": self._label,
            "source": self._source,
            **self._scope,
            "harness": self._harness,
            "reason": self._reason,
            "refused by": self._refused_by,
            "labelled by": self._rater,
            "check": self._check,
            "stale labels": self._stale,
            "the judges": self._split,
            "queue": self._queue,
            **{f"prompt's {spoken(name)}": field for name, field in self._of_prompts.items()},
            **{f"model's {spoken(name)}": field for name, field in self._of_models.items()},
            **{f"answer: {spoken(name)}": field for name, field in self._answers.items()},
        }
        super().__init__(
            "Filter the cases", {title: field for title, field in fields.items() if field.values[1:]}, _PURPOSE
        )

    def action_apply(self) -> None:
        harness, rater = self._harness.selection, self._rater.selection
        self.dismiss(
            Selection(
                Scope(self._queue.selection or WHOLE_STUDY.queue, **dict(_chosen(self._scope))),
                label=self._label.selection,
                source=self._source.selection,
                configs=tuple(config for config in self._configs if config.harness == harness) if harness else None,
                reason=self._reason.selection,
                refused_by=self._refused_by.selection,
                raters=(rater,) if rater else None,
                check=_CHECKS.get(self._check.selection or ""),
                split=_SPLIT.get(self._split.selection or ""),
                stale_labels=self._stale.selection is not None,
                attributes=_chosen(self._of_prompts),
                model_attributes=_chosen(self._of_models),
                answers=_chosen(self._answers),
            )
        )
