"""Reads a study to draw its audit or to rank its doubts, and saves the result."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import Enum
from functools import cache, partial
from pathlib import Path

from biosec_review.errors import ReviewError
from biosec_review.metrics.audit.correction import correct
from biosec_review.metrics.audit.planning.draw import Planner, PlanSettings, left_to_draw
from biosec_review.metrics.audit.planning.forecast import budget_for, forecast, to_catch_up
from biosec_review.metrics.audit.planning.workload import PlanOutcome, workload
from biosec_review.metrics.audit.population import Population
from biosec_review.metrics.audit.scope import in_plan
from biosec_review.metrics.calibration.selection import model_ids
from biosec_review.metrics.core.arrays import Floats
from biosec_review.metrics.core.subsets import in_configs, with_responses
from biosec_review.study.reading.frames import Frames, load_frames
from biosec_review.study.records import catalog
from biosec_review.study.records.raters import known, known_spelling, refuse_excluded
from biosec_review.study.storage.database import Study
from biosec_review.study.storage.opening import open_study
from biosec_review.study.work import doubts
from biosec_review.study.work.plans import Overtaken, load_audit, measured_paces, save_plan, save_target
from biosec_review.study.work.queues import Queue, Scope
from biosec_review.study.work.rounds import FIRST_AUDIT, end_rounds, has_audit, last_raters, upcoming
from biosec_review.text import count

_notify = logging.getLogger(__name__).warning


OFFERED_BUDGETS = 6
SMALLEST_OFFER = 12
"""Cases a model. Fewer tell nothing about J."""


@dataclass(frozen=True)
class Budgets:
    asked: PlanOutcome | None
    """For the budget or the target width of the settings, if they have one."""
    offered: list[PlanOutcome]
    rounds: int | None
    problem: str = ""
    """Why what was asked for cannot be drawn, or why nothing can."""


class NoRound(Enum):
    """Why no round was drawn."""

    BUDGET_SPENT = "The budget is spent, so no round was drawn."
    NO_CASE_LEFT = "Every case is labelled or drawn already, so no round was drawn."
    TARGET_REACHED = "The audit has reached its target width, so no round was drawn."
    OVERTAKEN = "Someone else has just drawn the next round, so no other was drawn."


def draw_plan(study: Study, settings: PlanSettings, runs: Sequence[str] = (), *, save: bool = True) -> PlanOutcome:
    """Add a plan to the study's audit, and tell what it will cost and give.

    With a budget of 0, the target width finds the budget, and nothing is drawn if the earlier plans will do. With no
    raters, those of the last plan share the cases. With no `runs`, the plan is for all that the study has now.
    """
    coming = upcoming(study)
    outcome = _Drafts(study, runs).plan(replace(settings, raters=_checked_raters(study, settings.raters)))
    if save:
        (save_plan if outcome.workload else save_target)(study, outcome.audit)
    if settings.budget > outcome.available:
        left = count(outcome.available, "case")
        _notify(f"Warning: the budget is more than the {left} left to draw, so all are drawn.")
    if coming and outcome.workload:
        dropped = count(coming.cases, "case")
        _notify(f"Warning: this plan takes the place of the {dropped} that the last had yet to draw.")
    return outcome


def forecast_budgets(study: Study, settings: PlanSettings, runs: Sequence[str] = ()) -> Budgets:
    """What `draw_plan` would give for these settings, and for a series of other budgets. Nothing is saved."""
    drafts = _Drafts(study, runs)
    settings = replace(settings, raters=[known_spelling(study, name) for name in settings.raters])
    planner, asked, problem = drafts.planner(settings), None, ""
    try:
        planner.check()
        asked = drafts.plan(settings) if settings.budget or settings.target_width else None
    except ReviewError as error:
        problem = error.in_app
    least = max(planner.least, SMALLEST_OFFER * len(planner.population.configs))
    advised = FIRST_AUDIT * len({config.model for config in planner.population.configs})  # as on Home
    doubling = (advised * 2**step // 4 for step in range(planner.most.bit_length()))
    budgets = [*(budget for budget in doubling if least <= budget < planner.most), planner.most][:OFFERED_BUDGETS]
    # Past half of the cases, later rounds have little to steer, and one round is the more precise. A target still
    # needs rounds to stop between.
    most_in_rounds = planner.most - 1 if settings.target_width else planner.most // 2
    offered = [
        drafts.plan(replace(settings, budget=n, rounds=settings.rounds if n <= most_in_rounds else None))
        for n in budgets
        if n and not (asked and asked.cases == n)
    ]
    return Budgets(asked, offered, settings.rounds, problem)


def draw_next_round(
    path: Path, after: int | None = None, *, save: bool = True, idle: bool = False
) -> PlanOutcome | NoRound:
    """Draw the next round of the study's last plan. It opens the study itself, so a worker process can call it.

    `after` is the id of the last draw that the caller has seen. If another has been saved since, nothing is drawn, so
    of two apps that ask for the same round only one draws it.

    No round is drawn while the target is reached. The labels that are still to come could widen an interval again, so
    the plan is ended only when there are none, or when the caller is `idle`: they have no case left to label.
    """
    with open_study(path, write=save) as study:
        study.refuse_packet()
        if not has_audit(study):
            raise ReviewError("there is no audit to continue. `plan --budget N --rounds 5` starts one.")
        coming = upcoming(study)
        if coming is None:
            return NoRound.BUDGET_SPENT
        if after not in (None, coming.after):
            return NoRound.OVERTAKEN
        total, done, _ = Queue(study, Scope("plan")).tally()
        outcome, waiting = _next_round(study, coming.after), total - done
        if after is None and waiting and isinstance(outcome, PlanOutcome):
            _notify(f"Note: this round cannot learn from the {count(waiting, 'drawn case')} with no label yet.")
        if save and outcome is NoRound.TARGET_REACHED and (idle or not waiting):
            end_rounds(study, coming.after, at_target=True)
        if save and outcome is NoRound.NO_CASE_LEFT:
            end_rounds(study, coming.after)
        if save and isinstance(outcome, PlanOutcome):
            try:
                save_plan(study, outcome.audit)
            except Overtaken:
                return NoRound.OVERTAKEN
        return outcome


def _checked_raters(study: Study, given: Sequence[str]) -> list[str]:
    """A mistyped name would get cases that nobody ever labels, so a new one is pointed out."""
    raters = list(dict.fromkeys(known_spelling(study, name) for name in given)) or last_raters(study)
    names = known(study)
    for name in raters:
        refuse_excluded(study, name)
    if names and (new := [name for name in raters if name not in names]):
        _notify(
            f"Warning: the study has no rater named {' or '.join(new)} yet, so check the spelling. Its raters are "
            f"{', '.join(names)}."
        )
    return raters


class _Drafts:
    """Draws plans for one moment of a study, and saves none. What several of them need is worked out once."""

    def __init__(self, study: Study, runs: Sequence[str]) -> None:
        with study.reading():
            for run in runs:
                catalog.require_run(study, run)
            self._frames, self._earlier, self._paces = load_frames(study), load_audit(study), measured_paces(study)
        self._study, self._runs = study, frozenset(runs or self._frames.responses["run"].cat.categories)
        self._planner, self._predicting = cache(self._new_planner), cache(self._with_predictions)

    def planner(self, settings: PlanSettings) -> Planner:
        return self._planner(self._runs, model_ids(self._frames, settings.models))

    def plan(self, settings: PlanSettings) -> PlanOutcome:
        earlier, planner = self._earlier, self.planner(settings)
        settings = replace(settings, models=model_ids(self._frames, settings.models))
        if not settings.models and (new := to_catch_up(planner, settings)):
            settings = replace(settings, models=sorted({config.model for config in new}))
            planner = self._planner(frozenset(config.run for config in new), tuple(settings.models))
        # A plan that is not split has only the labels so far to learn from. With none, no response needs to be read.
        if planner.most and ((settings.rounds or 1) > 1 or len(self._frames.labels)):
            planner = self._predicting(planner.population, settings.seed)
        if settings.target_width and not settings.budget:
            settings = replace(settings, budget=budget_for(planner, settings, settings.target_width))
        if earlier and not settings.budget:
            audit, work = earlier.with_target(settings.target_width), None
        else:
            audit = planner.draw(settings)
            work = workload(audit, self._paces)
        return PlanOutcome(audit, work, forecast(planner.population, audit), planner.most)

    def _new_planner(self, runs: frozenset[str], models: tuple[str, ...]) -> Planner:
        wanted = in_plan(self._frames, {"runs": runs, "models": models})
        return Planner(Population(with_responses(self._frames, wanted)), self._earlier)

    def _with_predictions(self, population: Population, seed: int) -> Planner:
        return Planner(population, self._earlier, _predictions(self._study, self._frames, population, seed))


def _next_round(study: Study, after: int) -> PlanOutcome | NoRound:
    with study.reading():
        frames, earlier, paces = load_frames(study), load_audit(study), measured_paces(study)
    if not earlier or len(earlier.plans) != after or not earlier.to_come:
        return NoRound.OVERTAKEN
    population = Population(with_responses(frames, in_plan(frames, earlier.plans[-1])))
    if earlier.target_width and correct(population.frames, earlier).target_reached:
        return NoRound.TARGET_REACHED
    if not len(left_to_draw(population, earlier)):
        return NoRound.NO_CASE_LEFT
    planner = Planner(population, earlier, _predictions(study, frames, population, earlier.plans[-1]["seed"]))
    audit = planner.draw_next()
    return PlanOutcome(audit, workload(audit, paces), forecast(population, audit), planner.most)


def rank_doubts(study: Study) -> None:
    """Put the `doubts` queue in order, by all labels so far."""
    from biosec_review.metrics.audit.planning.predictor import most_doubtful

    with study.reading():
        version, population = study.version(), Population(load_frames(study))
    case_ids = []
    if population.drawable.any():
        predictions = _predictions(study, population.frames, population, 0)
        case_ids = population.case_ids[most_doubtful(population, predictions)].tolist()
    doubts.save_ranking(study, case_ids, version)


def _predictions(study: Study, frames: Frames, population: Population, seed: int) -> Floats:
    """For `population`, learnt from the labels of every run. Only this needs scikit-learn, which is slow to load."""
    from biosec_review.metrics.audit.planning.features import Features
    from biosec_review.metrics.audit.planning.predictor import predict

    whole = population if population.frames is frames else Population(frames)
    return predict(Features(whole, partial(doubts.openings, study), seed), whole)[
        in_configs(frames, population.configs)
    ]
