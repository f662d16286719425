"""The cluster bootstrap. Trials of a prompt, and prompts of a bundle, are resampled together."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from numpy.typing import NDArray

RESAMPLES = 2000
_CELLS_AT_ONCE = 4_000_000


def clusters(responses: pd.DataFrame) -> NDArray[np.int64]:
    """Each row's cluster, numbered from 0 without gaps: its bundle where known, else its prompt."""
    bundle = responses["bundle"].cat.codes.to_numpy(np.int64)
    prompt = responses["prompt_id"].cat.codes.to_numpy(np.int64)
    raw = np.where(bundle >= 0, bundle, len(responses["bundle"].cat.categories) + prompt)
    numbers: NDArray[np.int64] = (np.cumsum(np.bincount(raw) > 0) - 1)[raw]
    return numbers


def cluster_weights(n_clusters: int, seed: int, resamples: int = RESAMPLES) -> Iterator[NDArray[np.float64]]:
    """How often each cluster is drawn in each resample, in blocks of resamples that bound the memory used."""
    generator = np.random.default_rng(seed)
    step = max(1, _CELLS_AT_ONCE // n_clusters)
    for start in range(0, resamples, step):
        size = min(step, resamples - start)
        drawn = generator.integers(n_clusters, size=(size, n_clusters)) + n_clusters * np.arange(size)[:, None]
        yield np.bincount(drawn.ravel(), minlength=size * n_clusters).reshape(size, n_clusters).astype(np.float64)


def resampled_sums(per_cluster: NDArray[np.float64], seed: int, resamples: int = RESAMPLES) -> NDArray[np.float64]:
    """From counts with one row per cluster, their totals with one row per resample. Other axes keep their shape."""
    flat = per_cluster.reshape(len(per_cluster), -1)
    sums = np.concatenate([weights @ flat for weights in cluster_weights(len(flat), seed, resamples)])
    return sums.reshape(resamples, *per_cluster.shape[1:])
