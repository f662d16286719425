"""Reads a study to draw its audit, rank its doubts, or tell what more review would give."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from biosec_review.metrics.audit.planning.draw import Planner, PlanSettings, check_budget
from biosec_review.metrics.audit.planning.forecast import budget_for, forecast
from biosec_review.metrics.audit.planning.rounds import RoundPlanner, left_to_draw
from biosec_review.metrics.audit.planning.workload import PlanOutcome, workload
from biosec_review.metrics.audit.population import Population
from biosec_review.metrics.audit.scope import in_plan
from biosec_review.metrics.calibration.selection import in_configs, model_ids, with_responses
from biosec_review.metrics.core.arrays import Floats
from biosec_review.study.reading.frames import Frames, load_frames
from biosec_review.study.records import catalog
from biosec_review.study.storage.database import Study
from biosec_review.study.work import doubts
from biosec_review.study.work.plans import load_audit, measured_paces


def plan_audit(study: Study, settings: PlanSettings, runs: Sequence[str] = ()) -> PlanOutcome:
    """The study's audit with one more plan, and what that will cost and give. Nothing is saved.

    With a budget of 0, the target width finds the budget, which stays 0 if the earlier plans will do. With no
    `runs`, the plan is for all that the study has now.
    """
    with study.reading():
        for run in runs:
            catalog.require_run(study, run)
        frames, earlier, paces = load_frames(study), load_audit(study), measured_paces(study)
    settings = replace(settings, models=model_ids(frames, settings.models))
    scope = {"runs": runs or frames.responses["run"].cat.categories, "models": settings.models}
    population = Population(with_responses(frames, in_plan(frames, scope)))
    planner: Planner | RoundPlanner
    if settings.rounds or (earlier and earlier.in_rounds):  # after rounds, a plan drawn at once is one more
        check_budget(population, None, 0, len(left_to_draw(population, earlier)))
        planner = RoundPlanner(population, earlier, _predictions(study, frames, population, settings.seed))
    else:
        planner = Planner(population, earlier)
    if settings.target_width and not settings.budget:
        settings = replace(settings, budget=budget_for(planner, settings, settings.target_width))
    if earlier and not settings.budget:
        audit, work = earlier.with_target(settings.target_width), None
    else:
        audit = planner.draw(settings)
        work = workload(audit, paces)
    return PlanOutcome(audit, work, forecast(planner.population, audit), planner.most)


def next_round(study: Study) -> PlanOutcome | None:
    """The audit with its next round, or None if no round or no case is left to draw. Nothing is saved."""
    with study.reading():
        frames, earlier, paces = load_frames(study), load_audit(study), measured_paces(study)
    if not earlier or not earlier.to_come:
        return None
    population = Population(with_responses(frames, in_plan(frames, earlier.plans[-1])))
    if not len(left_to_draw(population, earlier)):
        return None
    planner = RoundPlanner(population, earlier, _predictions(study, frames, population, earlier.plans[-1]["seed"]))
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
