"""What precision a plan will give before anyone labels, and the budget that gives a wanted precision."""

from dataclasses import dataclass, replace

from biosec_review.metrics.audit.correction import reach_of
from biosec_review.metrics.audit.draw import Planner, Settings
from biosec_review.metrics.audit.estimate import Measure
from biosec_review.metrics.audit.figures import layouts
from biosec_review.metrics.audit.population import Population, totals
from biosec_review.metrics.audit.results import Reach
from biosec_review.metrics.audit.sample import sample_of
from biosec_review.prompts.codebook import REFUSALS
from biosec_review.study.plans import Audit


@dataclass(frozen=True)
class ModelForecast:
    model: str
    harness: str
    drawn: int
    """By all plans together."""
    figure: str
    expected_width: float
    width_without_errors: float
    """If no case that is still to be labelled shows the council wrong."""


@dataclass(frozen=True)
class Forecast:
    models: list[ModelForecast]
    reach: Reach

    @property
    def widest(self) -> float:
        return max((model.expected_width for model in self.models), default=0.0)


def forecast(population: Population, audit: Audit) -> Forecast:
    """The widths of the audit intervals under strict refusal, leaving out what the audit cannot reach."""
    sample = sample_of(population, audit)
    models = layouts(population, sample.included)
    headlines = [model.headline for model in models]
    measure = Measure(population, sample, REFUSALS["strict"])
    drawn = totals(population.cell, len(population.cells), sample.drawn)
    widths = zip(measure.expected_widths(headlines), measure.expected_widths(headlines, errors=False), strict=True)
    return Forecast(
        [
            ModelForecast(model.model, model.harness, int(drawn[model.cells].sum()), model.headline_name, *width)
            for model, width in zip(models, widths, strict=True)
        ],
        reach_of(population, sample),
    )


def budget_for(planner: Planner, settings: Settings, width: float) -> int:
    """The least budget, found by halving, at which no model's interval is expected to be wider than `width`.

    It is 0 where the earlier plans will do, and every case that is left where nothing less will.
    """
    if planner.audit and not planner.has_new_cases and forecast(planner.population, planner.audit).widest <= width:
        return 0
    planner.check()

    def enough(budget: int) -> bool:
        return forecast(planner.population, planner.draw(replace(settings, budget=budget))).widest <= width

    too_few, budget = planner.least - 1, planner.least
    while budget < planner.most and not enough(budget):
        too_few, budget = budget, min(4 * budget, planner.most)
    while budget - too_few > 1 + budget // 500:
        middle = (too_few + budget) // 2
        too_few, budget = (too_few, middle) if enough(middle) else (middle, budget)
    return budget
