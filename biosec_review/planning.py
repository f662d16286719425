"""Reads a study and draws its audit."""

from dataclasses import replace

from biosec_review.metrics.audit.draw import Planner, Settings
from biosec_review.metrics.audit.forecast import budget_for, forecast
from biosec_review.metrics.audit.population import Population
from biosec_review.metrics.audit.workload import PlanOutcome, workload
from biosec_review.study.database import Study
from biosec_review.study.frames import load_frames
from biosec_review.study.plans import load_audit, measured_paces


def plan_audit(study: Study, settings: Settings) -> PlanOutcome:
    """The study's audit with one more plan, and what that will cost and give. Nothing is saved.

    With a budget of 0, the target width finds the budget, which stays 0 if the earlier plans will do.
    """
    with study.reading():
        frames, earlier, paces = load_frames(study), load_audit(study), measured_paces(study)
    planner = Planner(Population(frames), earlier)
    if settings.target_width and not settings.budget:
        settings = replace(settings, budget=budget_for(planner, settings, settings.target_width))
    if earlier and not settings.budget:
        audit, work = earlier.with_target(settings.target_width), None
    else:
        audit = planner.draw(settings)
        work = workload(audit, paces)
    return PlanOutcome(audit, work, forecast(planner.population, audit), planner.most)
