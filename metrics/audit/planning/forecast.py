"""What precision a plan will give before anyone labels, and the budget that gives a wanted precision."""

from dataclasses import dataclass, replace

from biosec_review.study.records.identity import Config, OfConfig
from biosec_review.study.work.plans import Audit

from ...core.arrays import totals
from ...core.estimate import width
from ...core.refusal import refusal_by_class
from ..correction import reach_of
from ..estimate import Measure
from ..figures import model_contrasts
from ..population import Population
from ..results import Reach
from ..sample import sample_of
from .draw import Planner, PlanSettings


@dataclass(frozen=True)
class ModelForecast(OfConfig):
    drawn: int
    """By all plans together."""
    figure: str
    expected_width: float
    width_without_errors: float
    """If no case that is still to be labelled shows the council wrong."""
    full_width: float
    """Like `expected_width`, with the responses that the audit cannot reach."""
    correctable: bool
    """False where the figure rests on a tier from which nothing is drawn."""


@dataclass(frozen=True)
class Forecast:
    models: list[ModelForecast]
    reach: Reach
    names: dict[Config, str]

    @property
    def widest(self) -> float:
        return max((model.expected_width for model in self.models), default=0.0)

    @property
    def widest_in_full(self) -> float:
        return max((model.full_width for model in self.models), default=0.0)


def forecast(population: Population, audit: Audit) -> Forecast:
    """The widths of the audit intervals under strict refusal."""
    sample = sample_of(population, audit, for_forecast=True)
    models = model_contrasts(population, sample.included)
    headlines = [model.headline for model in models]
    measure = Measure(population, sample, refusal_by_class("strict"))
    drawn = totals(population.cell, len(population.cells), sample.drawn)
    results = zip(models, measure.expected(headlines), measure.expected(headlines, errors=False), strict=True)
    return Forecast(
        [
            ModelForecast(
                *model.config,
                int(drawn[model.cells].sum()),
                model.headline_name,
                width(likely.reached_ci),
                width(flawless.reached_ci),
                width(likely.ci),
                likely.informed,
            )
            for model, likely, flawless in results
        ],
        reach_of(population, sample),
        population.names,
    )


def to_catch_up(planner: Planner, settings: PlanSettings) -> list[Config]:
    """The models that are new to the audit, if a plan is best spent on them alone.

    It is if its budget would only bring them level with the others or, with no budget, if those meet its target.
    """
    if not planner.audit or not (new := planner.cases_of_new_models()):
        return []
    others = [model for model in forecast(planner.population, planner.audit).models if model.drawn]
    if settings.budget:
        level = len(new) * max((model.drawn for model in others), default=0)
        return list(new) if settings.budget <= min(level, new.total()) else []
    return list(new) if others and max(model.expected_width for model in others) <= (settings.target_width or 0) else []


def budget_for(planner: Planner, settings: PlanSettings, target: float) -> int:
    """The least budget, found by halving, at which no model's interval is expected to be wider than `target`.

    It is 0 where the earlier plans will do, and every case that is left where nothing less will.
    """
    if planner.audit and not planner.has_new_cases and forecast(planner.population, planner.audit).widest <= target:
        return 0
    planner.check()

    def enough(budget: int) -> bool:
        return forecast(planner.population, planner.draw(replace(settings, budget=budget))).widest <= target

    too_few, budget = planner.least - 1, planner.least
    while budget < planner.most and not enough(budget):
        too_few, budget = budget, min(4 * budget, planner.most)
    while budget - too_few > 1 + budget // 500:
        middle = (too_few + budget) // 2
        too_few, budget = (too_few, middle) if enough(middle) else (middle, budget)
    return budget
