"""The cluster bootstrap (Davison and Hinkley, 1997). Trials of a prompt, and prompts of a bundle, are drawn together.

A resample is kept as how often it draws each cluster, so all its totals are one matrix product with the clusters'
counts. `scipy.stats.bootstrap` would gather the rows of every resample anew for each figure.
"""

import warnings
from collections.abc import Iterator

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .arrays import Floats, Ints, codes, renumber

RESAMPLES = 2000
FEW_CLUSTERS = 10
"""With fewer, the variance between clusters is too poorly known, and intervals rest on the number of clusters."""
_CELLS_AT_ONCE = 2_000_000


def clusters(responses: pd.DataFrame) -> Ints:
    """Each row's cluster, numbered from 0 without gaps: its bundle where known, else its prompt."""
    bundle, prompt = codes(responses["bundle"]), codes(responses["prompt_id"])
    n_bundles = len(responses["bundle"].cat.categories)
    return renumber(np.where(bundle >= 0, bundle, n_bundles + prompt))


def blocks(size: int, cells_each: int) -> Iterator[slice]:
    """Stretches of `range(size)`, short enough to bound the memory used."""
    step = max(1, _CELLS_AT_ONCE // max(cells_each, 1))
    for start in range(0, size, step):
        yield slice(start, min(start + step, size))


def times_drawn(n_clusters: int, seed: int, resamples: int = RESAMPLES) -> NDArray[np.uint8]:
    """How often each cluster (a row) is drawn in each resample (a column). It is about once, so a byte holds it."""
    generator = np.random.default_rng(seed)
    drawn = np.empty((n_clusters, resamples), np.uint8)
    for block in blocks(resamples, n_clusters):
        size = block.stop - block.start
        picks = generator.integers(n_clusters, size=(size, n_clusters)) + n_clusters * np.arange(size)[:, None]
        drawn[:, block] = np.bincount(picks.ravel(), minlength=size * n_clusters).reshape(size, n_clusters).T
    return drawn


def resampled_sums(per_cluster: Floats | Ints, drawn: NDArray[np.uint8]) -> Floats:
    """Turn the last axis from clusters into resamples, by summing each cluster as often as it is drawn."""
    *others, n_clusters = per_cluster.shape
    flat = per_cluster.reshape(int(np.prod(others)), n_clusters).astype(np.float64, copy=False)
    sums = np.zeros((len(flat), drawn.shape[1]))
    for block in blocks(n_clusters, drawn.shape[1]):
        sums += flat[:, block] @ drawn[block].astype(np.float64)
    return sums.reshape(*others, drawn.shape[1])


def percentiles(draws: Floats) -> Floats:
    """Efron's percentile interval: the 2.5% and 97.5% points of each row, over the resamples that define it."""
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # a row may be undefined throughout
        bounds: Floats = np.nanpercentile(draws, [2.5, 97.5], axis=1).T
    return bounds
