"""Estimates and cluster-bootstrap intervals, from how often each pattern of ratings occurs in each cluster."""

from collections.abc import Iterator
from functools import lru_cache, partial

import numpy as np

from ..core.arrays import Floats, Ints, Mask
from ..core.estimate import Estimate, defined
from ..core.resampling import blocks, resampled_sums, times_drawn
from . import intervals
from .coefficients import Coefficient


class Draws:
    """The resamples of one report. Drawing costs more than summing, so recent draws are kept."""

    def __init__(self, seed: int, resamples: int) -> None:
        self.resamples = resamples
        self._times_drawn = lru_cache(maxsize=3)(partial(times_drawn, seed=seed, resamples=resamples))

    def sums(self, per_cluster: Floats) -> Floats:
        """Turn the last axis from clusters into resamples."""
        return resampled_sums(per_cluster, self._times_drawn(per_cluster.shape[-1]))


class PatternCounts:
    """Cases counted by part, cluster and pattern. Without `part`, all are in one.

    Every part is evaluated on the same resamples of all the clusters.
    """

    def __init__(self, pattern: Ints, cluster: Ints, draws: Draws, part: Ints | None = None) -> None:
        self.n_clusters, n_patterns = int(cluster.max()) + 1, int(pattern.max()) + 1
        place = cluster if part is None else part * self.n_clusters + cluster
        cells, self._count = np.unique(place * n_patterns + pattern, return_counts=True)
        self._place, self._pattern = np.divmod(cells, n_patterns)
        self._part = self._place // self.n_clusters
        self._draws = draws
        self.sizes = np.bincount(self._part, self._count).astype(np.int64)

    def values(self, coefficient: Coefficient) -> list[float | None]:
        """The coefficient in each part."""
        sums = self._sums(coefficient, slice(None), self._part, len(self.sizes))
        values, _, _ = intervals.evaluate(coefficient, sums)
        values = np.where(self._enough(coefficient), values, np.nan)
        return [defined(value) for value in values.tolist()]

    def estimates(self, coefficient: Coefficient) -> list[Estimate]:
        """The coefficient in each part, with its interval."""
        terms = np.column_stack([coefficient.terms, coefficient.terms.any(axis=1)]).astype(np.float64)
        found: list[Estimate] = []
        for block in self._per_cluster(coefficient._replace(terms=terms)):
            per_cluster, cases = block[:-1], block[-1]  # the added term counts the cases
            found += intervals.estimates(coefficient, per_cluster.sum(axis=2), self._draws.sums(per_cluster), cases)
        return [each if enough else Estimate() for each, enough in zip(found, self._enough(coefficient), strict=True)]

    def _enough(self, coefficient: Coefficient) -> Mask:
        """The parts that have as many cases as the coefficient needs, among those that count towards it."""
        counted = np.asarray(coefficient.terms.any(axis=1))[self._pattern] * self._count
        return np.bincount(self._part, counted) >= coefficient.least_cases

    def _per_cluster(self, coefficient: Coefficient) -> Iterator[Floats]:
        """Arrays of terms by parts by clusters, with few enough parts in each to bound the memory used."""
        n_terms = coefficient.terms.shape[1]
        for parts in blocks(len(self.sizes), n_terms * max(self.n_clusters, self._draws.resamples)):
            n_parts = parts.stop - parts.start
            cells = slice(*np.searchsorted(self._part, [parts.start, parts.stop]))
            places = self._place[cells] - parts.start * self.n_clusters
            yield self._sums(coefficient, cells, places, n_parts * self.n_clusters).reshape(n_terms, n_parts, -1)

    def _sums(self, coefficient: Coefficient, cells: slice, into: Ints, size: int) -> Floats:
        pattern, count = self._pattern[cells], self._count[cells]
        return np.array([np.bincount(into, term[pattern] * count, size) for term in coefficient.terms.T])
