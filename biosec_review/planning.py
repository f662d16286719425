"""Reads a study to draw its audit, rank its doubts, or tell what more review would give."""

from dataclasses import replace
from functools import partial

from biosec_review.metrics.audit.correction import correct
from biosec_review.metrics.audit.draw import Planner, Settings, check_budget
from biosec_review.metrics.audit.forecast import budget_for, forecast
from biosec_review.metrics.audit.outlook import Outlook, outlook
from biosec_review.metrics.audit.population import Population
from biosec_review.metrics.audit.rounds import RoundPlanner, left_to_draw
from biosec_review.metrics.audit.workload import PlanOutcome, workload
from biosec_review.metrics.core.arrays import Floats
from biosec_review.study import doubts
from biosec_review.study.database import Study
from biosec_review.study.frames import load_frames
from biosec_review.study.plans import load_audit, measured_paces


def plan_audit(study: Study, settings: Settings) -> PlanOutcome:
    """The study's audit with one more plan, and what that will cost and give. Nothing is saved.

    With a budget of 0, the target width finds the budget, which stays 0 if the earlier plans will do.
    """
    with study.reading():
        frames, earlier, paces = load_frames(study), load_audit(study), measured_paces(study)
    population = Population(frames)
    planner: Planner | RoundPlanner
    if settings.rounds or (earlier and earlier.in_rounds):  # after rounds, a plan drawn at once is one more
        check_budget(population, None, 0, len(left_to_draw(population, earlier)))
        planner = RoundPlanner(population, earlier, _predictions(study, population, settings.seed))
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
    population = Population(frames)
    if not earlier or not earlier.to_come or not len(left_to_draw(population, earlier)):
        return None
    planner = RoundPlanner(population, earlier, _predictions(study, population, earlier.plans[-1]["seed"]))
    audit = planner.draw_next()
    return PlanOutcome(audit, workload(audit, paces), forecast(population, audit), planner.most)


def rank_doubts(study: Study) -> None:
    """Put the `doubts` queue in order, by all labels so far."""
    from biosec_review.metrics.audit.predictor import most_doubtful

    with study.reading():
        version, population = study.version(), Population(load_frames(study))
    case_ids = []
    if population.drawable.any():
        case_ids = population.case_ids[most_doubtful(population, _predictions(study, population, 0))].tolist()
    doubts.save_ranking(study, case_ids, version)


def audit_outlook(study: Study) -> Outlook:
    with study.reading():
        frames, audit = load_frames(study), load_audit(study)
    return outlook(correct(frames, audit))


def _predictions(study: Study, population: Population, seed: int) -> Floats:
    """Only this needs scikit-learn, which is slow to load."""
    from biosec_review.metrics.audit.features import Features
    from biosec_review.metrics.audit.predictor import predict

    return predict(Features(population, partial(doubts.openings, study), seed), population)
