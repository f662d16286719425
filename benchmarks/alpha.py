"""The bootstrap of Krippendorff's alpha against a loop over the library, on the same resamples."""

import time

import krippendorff
import numpy as np
from scipy.stats import t

from biosec_review.metrics.core.resampling import RESAMPLES, times_drawn
from tests.support.alpha import bootstrap_alpha


def compare(n_cases: int = 13_395, n_clusters: int = 47) -> tuple[float, float]:
    """Our seconds and the loop's. Fails unless our interval has the margins that the loop's resamples imply."""
    rng = np.random.default_rng(0)
    truth = rng.choice(5, n_cases, p=[0.53, 0.16, 0.01, 0.29, 0.01])
    ratings = np.where(rng.random((3, n_cases)) < 0.16, rng.integers(5, size=(3, n_cases)), truth)
    clusters = np.arange(n_cases) % n_clusters

    bootstrap_alpha(ratings.T[:100].astype(np.int8), clusters[:100])  # loads the libraries
    started = time.perf_counter()
    ours = bootstrap_alpha(ratings.T.astype(np.int8), clusters, seed=0)
    our_time, started = time.perf_counter() - started, time.perf_counter()
    alphas = [
        krippendorff.alpha(np.repeat(ratings, weights.astype(int)[clusters], axis=1), level_of_measurement="nominal")
        for weights in times_drawn(n_clusters, 0, RESAMPLES).T
    ]
    loop_time = time.perf_counter() - started
    error = np.std(alphas) * np.sqrt(n_clusters / (n_clusters - 1))
    (low, high), margin = ours.ci, t.ppf(0.975, n_clusters - 1) * error
    np.testing.assert_allclose(ours.value - low, margin, rtol=0.1)
    # The upper end also allows for classes too rare for the resamples to show, so it may lie further out.
    np.testing.assert_array_less(0.9 * margin, high - ours.value)
    return our_time, loop_time
