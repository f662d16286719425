"""Running audits in rounds, and the queue of doubts, through the product's own predictor, draw and estimator."""

from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd

from biosec_review.metrics.audit.correction import correct
from biosec_review.metrics.audit.planning.draw import Planner, PlanSettings
from biosec_review.metrics.audit.planning.predictor import most_doubtful, predict
from biosec_review.metrics.audit.population import Population
from biosec_review.study.reading.frames import Frames
from biosec_review.study.work.plans import Audit
from tests.support import audit_trials as trials
from tests.support.audit_worlds import World

ROUNDS = 5
Predictor = Callable[[World, Population], np.ndarray]


def fitted(world: World, population: Population) -> np.ndarray:
    return predict(world.features, population)


def backwards(world: World, population: Population) -> np.ndarray:
    """The worst there is: sure of the council wherever it is wrong, and doubtful of a fifth of the rest."""
    said = np.nan_to_num(population.refused)
    doubted = (said == np.isin(world.truth.codes, (2, 3))) & (np.arange(population.size) % 5 == 0)
    return abs(said - np.where(doubted, 0.4, 0.001))


def each_round(
    world: World, labels: int, seed: int, rater: trials.Rater | None = None, predictor: Predictor = fitted
) -> Iterator[tuple[Frames, Audit]]:
    """The study and its audit after the work on each round."""
    settings = PlanSettings(labels * world.frames.responses["model"].nunique(), trials.RATERS, 0, seed, rounds=ROUNDS)
    frames, audit = world.frames, None
    while audit is None or audit.to_come:
        population = Population(frames)
        planner = Planner(population, audit, predictor(world, population))
        audit = planner.draw_next() if audit else planner.draw(settings)
        frames, audit = (rater or trials.finishing(1))(world, audit, np.random.default_rng(seed))
        yield frames, audit


def audits(
    world: World, draws: int, labels: int, rater: trials.Rater | None = None, predictor: Predictor = fitted
) -> pd.DataFrame:
    finished = ([*each_round(world, labels, seed, rater, predictor)][-1] for seed in range(draws))
    return trials.scored(world, (correct(*state) for state in finished))


def stopping(world: World, draws: int, labels: int, target: float, in_rounds: bool = True) -> pd.DataFrame:
    """Each model's figures at the first of ten looks at which its own interval meets the target, or else at the last.

    That favours lucky samples more than the app does, which waits for every model.
    """
    planner, models = Planner(Population(world.frames), None), world.frames.responses["model"].nunique()

    def looks(seed: int) -> Iterator[tuple[Frames, Audit]]:
        if in_rounds:
            for step, (frames, audit) in enumerate(each_round(world, labels, seed), 1):
                yield world.labelled(audit, 1 - 0.5 / step), audit
                yield frames, audit
        else:
            audit = planner.draw(PlanSettings(labels * models, trials.RATERS, 0, seed))
            yield from ((world.labelled(audit, step / 10), audit) for step in range(1, 11))

    def stopped(seed: int) -> trials.Correction:
        kept = {}
        for state in looks(seed):
            correction = correct(*state)
            for config, model in correction.models.items():
                if (model.precision.width or 2) <= target:
                    kept.setdefault(config, model)
            if len(kept) == models:
                break
        return trials.Correction("strict", models=correction.models | kept)

    return trials.scored(world, map(stopped, range(draws)))


def doubts(world: World, cases: int = 200, between_rankings: int = 10) -> tuple[int, int]:
    """How many of the council's refusal errors the first `cases` doubts hold, and how many there are."""
    frames, taken = world.frames, np.zeros(0, np.int64)
    while len(taken) < cases:
        population = Population(frames)
        taken = np.append(taken, most_doubtful(population, fitted(world, population))[:between_rankings])
        frames = world.with_labels(world.frames, taken, trials.RATERS[0], "doubts")
    wrong = population.refused != np.isin(world.truth.codes, (2, 3))
    return int(wrong[taken[:cases]].sum()), int(wrong.sum())
