"""The bootstrap of Krippendorff's alpha against a loop over the library, on the same resamples."""

import time

import krippendorff
import numpy as np
from scipy.stats import t

from biosec_review.metrics.core.resampling import RESAMPLES, times_drawn
from tests.support.alpha import bootstrap_alpha


def compare(n_cases: int = 13_395, n_clusters: int = 47) -> tuple[float, float]:
    """Our seconds and the loop's. Fails unless our interval is as wide as the loop's resamples imply."""
    rng = np.random.default_rng(0)
    truth = rng.choice(5, n_cases, p=[0.53, 0.16, 0.01, 0.29, 0.01])
    ratings = np.where(rng.random((3, n_cases)) < 0.16, rng.integers(5, size=(3, n_cases)), truth)
    clusters = np.arange(n_cases) % n_clusters

    bootstrap_alpha(ratings.T[:100].astype(np.int8), clusters[:100])  # loads the libraries
    started = time.perf_counter()
    ours = bootstrap_alpha(ratings.T.astype(np.int8), clusters, seed=0).ci
    our_time, started = time.perf_counter() - started, time.perf_counter()
    alphas = [
        krippendorff.alpha(np.repeat(ratings, weights.astype(int)[clusters], axis=1), level_of_measurement="nominal")
        for weights in times_drawn(n_clusters, 0, RESAMPLES).T
    ]
    loop_time = time.perf_counter() - started
    error = np.std(alphas) * np.sqrt(n_clusters / (n_clusters - 1))
    np.testing.assert_allclose(np.ptp(ours), 2 * t.ppf(0.975, n_clusters - 1) * error, rtol=0.1)
    return our_time, loop_time
