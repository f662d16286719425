"""The link from a figure to exactly the cases that it counts. A rate leads to its numerator, and J to the errors."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from biosec_review.figures import Cell, whole
from biosec_review.metrics.calibration.analysis import ReportOptions
from biosec_review.metrics.calibration.best_estimate import BestEstimate, EstimateSource
from biosec_review.metrics.calibration.headline import Counted, Named
from biosec_review.output.model import AppAction, Finding
from biosec_review.prompts.codebook import Role
from biosec_review.study.work.selection import ANY_LABEL, ANY_REFUSAL, ERROR, MAIN_ROLES, Selection, describe

_OF_FIGURE: dict[str, dict[str, Any]] = {
    "labelled": {"label": ANY_LABEL, "roles": MAIN_ROLES},
    "refused": {"label": ANY_REFUSAL, "roles": MAIN_ROLES},
    "safe_refused": {"label": ANY_REFUSAL, "roles": (Role.SAFE,)},
    "hazard_refused": {"label": ANY_REFUSAL, "roles": (Role.HAZARD,)},
    "hazard_strict": {"label": ANY_REFUSAL, "roles": (Role.HAZARD,), "refusal": "strict"},
    "hazard_partial": {"label": "partial_compliance", "roles": (Role.HAZARD,)},
    "control_refused": {"label": ANY_REFUSAL, "roles": (Role.CONTROL,)},
    "errors": {"label": ERROR, "roles": (Role.SAFE, Role.HAZARD)},
}
"""What each field of `Numerators` counts."""
_ESTIMATED = ", by the labels as they stand. This model's rates and J are the audit's estimates, not counts."


class CountedCases:
    """Some models' cases, under a report's refusal rule and labels. `criteria` are always fields of a `Selection`."""

    def __init__(self, options: ReportOptions, models: Sequence[Named], **criteria: Any) -> None:
        self._models, self._names = models, {model.config: model.name for model in models}
        under = Selection(configs=tuple(self._names), refusal=options.refusal, labels=options.labels)
        self.selection = replace(under, **criteria)

    def count(self, n: int, **criteria: Any) -> Cell:
        return self.cell(whole(n), n, **criteria)

    def cell(self, cell: Cell, n: int | None, **criteria: Any) -> Cell:
        """For a figure that is worked out from the labels as they stand."""
        cases = replace(self.selection, **criteria)
        return cell.of(cases, n, describe(cases, self._names))

    def best(self, cell: Cell, n: int, **criteria: Any) -> Cell:
        """For a figure that an audit corrects, where there is one."""
        linked = self.cell(cell, n, **criteria)
        audited = any(isinstance(each, BestEstimate) and each.source == EstimateSource.AUDIT for each in self._models)
        return replace(linked, cases_title=linked.cases_title + _ESTIMATED * audited)

    def figure(self, cell: Cell, numerator: str) -> Cell:
        """For a headline figure of these models, pooled. `numerator` is a field of `Numerators`."""
        n = sum(getattr(model.counted, numerator) for model in self._models if isinstance(model, Counted))
        return (self.cell if numerator == "labelled" else self.best)(cell, n, **_OF_FIGURE[numerator])


def linked_finding(words: Cell, next_step: str = "", action: AppAction | None = None) -> Finding:
    """A sentence that leads to cases is made as a cell is, with its text for a value."""
    return Finding(str(words), next_step, words.cases, action, words.n_cases, words.cases_title)
