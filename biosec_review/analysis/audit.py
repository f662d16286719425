"""Reads a study to draw its audit or to rank its doubts, and saves the result."""

import logging
from collections.abc import Collection, Sequence
from dataclasses import replace
from enum import Enum
from functools import partial
from pathlib import Path

from biosec_review.errors import ReviewError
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
from biosec_review.study.work.rounds import end_rounds, has_audit, last_raters, upcoming
from biosec_review.text import count

_notify = logging.getLogger(__name__).warning


class NoRound(Enum):
    """Why no round was drawn."""

    BUDGET_SPENT = "The budget is spent, so no round was drawn."
    NO_CASE_LEFT = "Every case is labelled or drawn already, so no round was drawn."
    OVERTAKEN = "Someone else has just drawn the next round, so no other was drawn."


def draw_plan(study: Study, settings: PlanSettings, runs: Sequence[str] = (), *, save: bool = True) -> PlanOutcome:
    """Add a plan to the study's audit, and tell what it will cost and give.

    With a budget of 0, the target width finds the budget, and nothing is drawn if the earlier plans will do. With no
    raters, those of the last plan share the cases. With no `runs`, the plan is for all that the study has now.
    """
    coming = upcoming(study)
    outcome = _plan(study, replace(settings, raters=_checked_raters(study, settings.raters)), runs)
    if save:
        (save_plan if outcome.workload else save_target)(study, outcome.audit)
    if settings.budget > outcome.available:
        left = count(outcome.available, "case")
        _notify(f"Warning: the budget is more than the {left} left to draw, so all are drawn.")
    if coming and outcome.workload:
        dropped = count(coming.cases, "case")
        _notify(f"Warning: this plan takes the place of the {dropped} that the last had yet to draw.")
    return outcome


def draw_next_round(path: Path, after: int | None = None, *, save: bool = True) -> PlanOutcome | NoRound:
    """Draw the next round of the study's last plan. It opens the study itself, so a worker process can call it.

    `after` is the id of the last draw that the caller has seen. If another has been saved since, nothing is drawn, so
    of two apps that ask for the same round only one draws it.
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
        if after is None:
            total, done, _ = Queue(study, Scope("plan")).tally()
            if waiting := total - done:
                _notify(f"Note: this round cannot learn from the {count(waiting, 'drawn case')} with no label yet.")
        outcome = _next_round(study, coming.after)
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
    raters, names = [known_spelling(study, name) for name in given] or last_raters(study), known(study)
    for name in raters:
        refuse_excluded(study, name)
    if names and (new := [name for name in raters if name not in names]):
        _notify(f"Warning: new to this study: {', '.join(new)}. Check the spelling; it knows {', '.join(names)}.")
    return raters


def _plan(study: Study, settings: PlanSettings, runs: Sequence[str]) -> PlanOutcome:
    with study.reading():
        for run in runs:
            catalog.require_run(study, run)
        frames, earlier, paces = load_frames(study), load_audit(study), measured_paces(study)
    settings = replace(settings, models=model_ids(frames, settings.models))

    def planner_for(runs: Collection[str], models: Sequence[str]) -> Planner:
        return Planner(Population(with_responses(frames, in_plan(frames, {"runs": runs, "models": models}))), earlier)

    planner = planner_for(runs or frames.responses["run"].cat.categories, settings.models)
    if not settings.models and (new := to_catch_up(planner, settings)):
        settings = replace(settings, models=sorted({config.model for config in new}))
        planner = planner_for({config.run for config in new}, settings.models)
    population = planner.population
    # A plan that is not split has only the labels so far to learn from. With none, no response needs to be read.
    if planner.most and ((settings.rounds or 1) > 1 or len(frames.labels)):
        planner = Planner(population, earlier, _predictions(study, frames, population, settings.seed))
    if settings.target_width and not settings.budget:
        settings = replace(settings, budget=budget_for(planner, settings, settings.target_width))
    if earlier and not settings.budget:
        audit, work = earlier.with_target(settings.target_width), None
    else:
        audit = planner.draw(settings)
        work = workload(audit, paces)
    return PlanOutcome(audit, work, forecast(planner.population, audit), planner.most)


def _next_round(study: Study, after: int) -> PlanOutcome | NoRound:
    with study.reading():
        frames, earlier, paces = load_frames(study), load_audit(study), measured_paces(study)
    if not earlier or len(earlier.plans) != after or not earlier.to_come:
        return NoRound.OVERTAKEN
    population = Population(with_responses(frames, in_plan(frames, earlier.plans[-1])))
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
