"""Estimates and cluster-bootstrap intervals, from how often each pattern of ratings occurs in each cluster."""

from collections.abc import Iterator
from functools import lru_cache, partial

import numpy as np

from ..core.arrays import Floats, Ints, Mask
from ..core.estimate import Estimate, defined
from ..core.intervals import wilson
from ..core.resampling import FEW_CLUSTERS, percentiles, resampled_sums, times_drawn
from .coefficients import Coefficient

_MOST_UNDEFINED = 0.01
"""A larger share of resamples with a single class means that only a few clusters hold any other."""
_CELLS_AT_ONCE = 2_000_000
_TINY = 1e-12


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
        values, _, _ = _evaluate(coefficient, sums)
        values = np.where(self._enough(coefficient), values, np.nan)
        return [defined(value) for value in values.tolist()]

    def estimates(self, coefficient: Coefficient) -> list[Estimate]:
        """The coefficient in each part, with its interval."""
        found = (
            estimate
            for per_cluster in self._per_cluster(coefficient)
            for estimate in _estimates(coefficient, per_cluster, self._draws.sums(per_cluster))
        )
        return [each if enough else Estimate() for each, enough in zip(found, self._enough(coefficient), strict=True)]

    def _enough(self, coefficient: Coefficient) -> Mask:
        """The parts that have as many cases as the coefficient needs, among those that count towards it."""
        counted = np.asarray(coefficient.terms.any(axis=1))[self._pattern] * self._count
        return np.bincount(self._part, counted) >= coefficient.least_cases

    def _per_cluster(self, coefficient: Coefficient) -> Iterator[Floats]:
        """Arrays of terms by parts by clusters, with few enough parts in each to bound the memory used."""
        n_terms = coefficient.terms.shape[1]
        step = max(1, _CELLS_AT_ONCE // (n_terms * max(self.n_clusters, self._draws.resamples)))
        for first in range(0, len(self.sizes), step):
            n_parts = min(step, len(self.sizes) - first)
            cells = slice(*np.searchsorted(self._part, [first, first + n_parts]))
            places = self._place[cells] - first * self.n_clusters
            yield self._sums(coefficient, cells, places, n_parts * self.n_clusters).reshape(n_terms, n_parts, -1)

    def _sums(self, coefficient: Coefficient, cells: slice, into: Ints, size: int) -> Floats:
        pattern, count = self._pattern[cells], self._count[cells]
        return np.array([np.bincount(into, term[pattern] * count, size) for term in coefficient.terms.T])


def _evaluate(coefficient: Coefficient, sums: Floats) -> tuple[Floats, Floats, Floats]:
    """The coefficient, which is NaN where it is undefined, and the observed and chance agreement behind it."""
    with np.errstate(divide="ignore", invalid="ignore"):
        observed, chance = coefficient.formula(sums)
        return np.where(chance < 1 - _TINY, (observed - chance) / (1 - chance), np.nan), observed, chance


def _estimates(coefficient: Coefficient, per_cluster: Floats, resampled: Floats) -> Iterator[Estimate]:
    """Percentile intervals, widened where resampling cannot show the uncertainty.

    That is so with few clusters, or few with a second class, where all clusters agree alike, and where the interval
    reaches an end of the scale. The interval then also covers Wilson's for the observed agreement on the number of
    clusters, corrected for chance.
    """
    points = np.column_stack(_evaluate(coefficient, per_cluster.sum(axis=2))).tolist()
    values, observed_again, _ = _evaluate(coefficient, resampled)
    spreads = np.fmax.reduce(observed_again, axis=1) - np.fmin.reduce(observed_again, axis=1)
    varied = (spreads > _TINY) & (np.isnan(values).mean(axis=1) <= _MOST_UNDEFINED)
    n_clusters = per_cluster.any(axis=0).sum(axis=1).tolist()
    bounds = percentiles(values).tolist()
    for (value, observed, chance), (low, high), varies, n in zip(points, bounds, varied, n_clusters, strict=True):
        if np.isnan(value):
            yield Estimate()
            continue
        inside = coefficient.floor + _TINY < low < high - _TINY and high < 1 - _TINY
        widened = False
        if n < FEW_CLUSTERS or not (inside and varies):
            least, most = ((bound - chance) / (1 - chance) for bound in wilson(min(max(observed, 0), 1), n))
            least = max(least, coefficient.floor)
            widened = not (low <= least + _TINY and high >= most - _TINY)
            low, high = float(np.fmin(low, least)), float(np.fmax(high, most))
        yield Estimate(value, (min(low, value), min(max(high, value), 1.0)), widened)
