"""J by `glide-py`'s estimators, which need Python 3.12. Their proxy is our predictor before it has seen a label."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from biosec_review.metrics.audit.population import Population
from biosec_review.metrics.core.refusal import refused
from tests.support import audit_trials as trials
from tests.support.audit_rounds import fitted
from tests.support.audit_worlds import World


def glide(world: World, draws: int, labels: int) -> dict[str, pd.DataFrame]:
    """Raises ImportError without `glide-py`."""
    from glide.estimators import ASIMeanEstimator, StratifiedPPIMeanEstimator
    from glide.samplers import ActiveSampler, StratifiedSampler

    solved: dict[bytes, np.ndarray] = {}

    class Sampler(ActiveSampler):
        """Solving for the chances takes seconds, and gives the same for every draw."""

        def _compute_probabilities(self, uncertainties: np.ndarray, n_samples: int) -> np.ndarray:
            if (key := uncertainties.tobytes()) not in solved:
                solved[key] = super()._compute_probabilities(uncertainties, n_samples)
            return solved[key].copy()

    def stratified(truth: np.ndarray, chance: np.ndarray, weight: np.ndarray, seed: int) -> object:
        tier = weight > 0
        drawn = StratifiedSampler().sample(weight * chance, tier, labels, "proportional", seed)
        return StratifiedPPIMeanEstimator().estimate(
            np.where(drawn == 1, weight * truth, np.nan), weight * chance, tier
        )

    def active(truth: np.ndarray, chance: np.ndarray, weight: np.ndarray, seed: int) -> object:
        pi, drawn = Sampler().sample(abs(weight) * np.sqrt(chance * (1 - chance)), labels, random_seed=seed)
        pi = np.where(np.isnan(drawn), 0, pi)
        return ASIMeanEstimator().estimate(np.where(drawn == 1, weight * truth, np.nan), weight * chance, pi)

    return {"glide-py, stratified": _of_j(world, draws, stratified), "glide-py, active": _of_j(world, draws, active)}


def _of_j(world: World, draws: int, method: Callable) -> pd.DataFrame:
    """J is the mean of the refusals once each is weighted by its tier's sign and size."""
    responses = world.frames.responses
    truth, chance = refused(pd.Series(world.truth), "strict"), fitted(world, Population(world.frames))
    records: list[tuple[object, ...]] = []
    for model, group in responses[responses["tier_role"].isin(["safe", "hazard"])].groupby("model", observed=True):
        hazard = (group["tier_role"] == "hazard").to_numpy()
        weight = np.where(hazard, 1 / hazard.mean(), -1 / (1 - hazard.mean()))
        for seed in range(draws):
            try:
                result = method(truth[group.index], chance[group.index], weight, seed)
            except ValueError:  # it gives no estimate where the labels do not vary
                continue
            interval = result.confidence_interval
            records.append((model, "J", "all", result.mean, interval.lower_bound, interval.upper_bound))
    return trials.against_truth(records, trials.true_figures(world))
