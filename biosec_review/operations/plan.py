"""Drawing an audit. The statistics load only when one is drawn or forecast, so the app can hold a request."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from biosec_review.errors import ReviewError
from biosec_review.study.records.spellings import name_key
from biosec_review.study.storage.database import Study
from biosec_review.study.storage.opening import open_study
from biosec_review.study.work.rounds import last_raters

if TYPE_CHECKING:
    from biosec_review.analysis.audit import Budgets
    from biosec_review.metrics.audit.planning.draw import PlanSettings
    from biosec_review.metrics.audit.planning.workload import PlanOutcome

MOST_ROUNDS = 50


class NoRaters(ReviewError):
    """The first plan has no earlier one to take its raters from."""


@dataclass(frozen=True)
class PlanRequest:
    budget: int | None = None
    """None to have the target width find it."""
    target_width: float | None = None
    rounds: int | None = None
    raters: tuple[str, ...] = ()
    """With none, those of the last plan."""
    overlap: float | None = None
    """None for the study's."""
    seed: int = 0
    runs: tuple[str, ...] = ()
    models: tuple[str, ...] = ()
    """Each of these two narrows the plan to what it names, unless it is empty."""


def check_width(width: float | None) -> None:
    if width is not None and not 0 < width <= 1:
        raise ReviewError("a width is above 0 and at most 1. For J to about ±0.05, give 0.1.")


def check_raters(names: Sequence[str]) -> None:
    if len(set(map(name_key, names))) < len(names):
        raise ReviewError("a name is given twice. Capitals make no difference.")


def draw_audit(db: Path, request: PlanRequest, *, save: bool = True) -> "PlanOutcome":
    """Add a plan to the study's audit, and tell what it will cost and give."""
    from biosec_review.analysis.audit import draw_plan

    with open_study(db, write=save) as study:
        settings = _settings(study, request)
        if request.overlap and len(settings.raters) == 1:
            logging.getLogger(__name__).warning("Warning: there is only one rater, so no case is shared.")
        return draw_plan(study, settings, request.runs, save=save)


def compare_budgets(db: Path, request: PlanRequest) -> "Budgets":
    """What `draw_audit` would give for the request, and for other budgets."""
    from biosec_review.analysis.audit import forecast_budgets

    with open_study(db) as study:
        return forecast_budgets(study, _settings(study, request), request.runs)


def _settings(study: Study, request: PlanRequest) -> "PlanSettings":
    from biosec_review.metrics.audit.planning.draw import PlanSettings

    study.refuse_packet()
    if not (raters := request.raters or last_raters(study)):
        raise NoRaters("the first plan needs to know who shares the cases.")
    overlap = study.settings.overlap if request.overlap is None else request.overlap
    return PlanSettings(
        request.budget or 0, raters, overlap, request.seed, request.target_width, request.rounds, request.models
    )
