"""Rates, differences and ranks with their intervals, all from one joint resampling of clusters."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from biosec_review.metrics.calibration.counts import Counts, Floats, Ints, Mask, tabulate
from biosec_review.metrics.rates import FEW_CLUSTERS, Interval, Z, clustered_wilson
from biosec_review.metrics.resampling import RESAMPLES, cluster_weights

_CLUSTERS_AT_ONCE = 1000
_DIGITS = 12
"""Equal fractions can differ in their last bits. Rounded to this, they tie."""


def divide(top: Floats | Ints, bottom: Floats | Ints) -> Floats:
    """NaN where there is nothing to divide by."""
    return np.divide(top, bottom, out=np.full(np.shape(top), np.nan), where=bottom > 0)


def defined(value: float) -> float | None:
    return None if np.isnan(value) else float(value)


def share(part: float, whole: float) -> float | None:
    return float(part / whole) if whole else None


def percentiles(draws: Floats) -> Floats:
    """The 2.5% and 97.5% points of each column, over the resamples in which it is defined."""
    ordered = np.sort(draws, axis=0)
    last = np.maximum((~np.isnan(draws)).sum(axis=0) - 1, 0)
    places = np.stack([np.floor(0.025 * last), np.ceil(0.975 * last)]).astype(np.int64)
    return np.take_along_axis(ordered, places, axis=0).T


@dataclass(frozen=True)
class Estimate:
    """A figure for each unit, with its value in each resample. NaN marks what is undefined."""

    value: Floats
    draws: Floats
    bounds: Floats
    n_clusters: Ints
    """For a difference, the fewer of its two sides'."""

    def at(self, unit: int) -> float | None:
        return defined(self.value[unit])

    def interval(self, unit: int) -> Interval | None:
        low, high = self.bounds[unit]
        return None if np.isnan(self.value[unit]) else (float(low), float(high))

    def take(self, units: list[int]) -> "Estimate":
        return Estimate(self.value[units], self.draws[:, units], self.bounds[units], self.n_clusters[units])

    def minus(self, other: "Estimate") -> "Estimate":
        """The difference, with the two intervals combined as Newcombe (1998) does for paired proportions.

        The resamples give the correlation. It is shrunk as Wilson's interval shrinks a rate, and applies only to as
        much of each interval as the resamples show, so it fades near 0% and 100% and never leaves a width of zero.
        """
        value, n_clusters = self.value - other.value, np.minimum(self.n_clusters, other.n_clusters)
        mine, theirs = np.abs(self.bounds.T - self.value), np.abs(other.bounds.T - other.value)[::-1]
        errors = [np.sqrt(_covariance(side.draws, side.draws)) for side in (self, other)]
        correlation = _covariance(self.draws, other.draws) / np.maximum(errors[0] * errors[1], 10**-_DIGITS)
        weight = np.where(n_clusters < FEW_CLUSTERS, 0, n_clusters / (n_clusters + Z * Z))
        shared = weight * correlation.clip(-1, 1) * np.minimum(mine, Z * errors[0]) * np.minimum(theirs, Z * errors[1])
        below, above = np.sqrt(mine**2 + theirs**2 - 2 * shared)
        return Estimate(value, self.draws - other.draws, np.column_stack([value - below, value + above]), n_clusters)

    @cached_property
    def _rank_bounds(self) -> Floats:
        draws = pd.DataFrame(self.draws.round(_DIGITS))
        best, worst = (draws.rank(axis=1, ascending=False, method=ties).to_numpy() for ties in ("min", "max"))
        bounds = np.column_stack([percentiles(best)[:, 0], percentiles(worst)[:, 1]])
        # A unit that the bootstrap cannot move could still pass any unit whose interval meets its own.
        low, high = self.bounds.T
        stuck = ~(np.ptp(percentiles(self.draws), axis=1) > 10**-_DIGITS)
        meets = (low[:, None] <= high) & (high[:, None] >= low) & (stuck[:, None] | stuck)
        own = np.array(ranks(self.value), dtype=np.float64)
        np.fill_diagonal(meets, True)
        bounds[:, 0] = np.fmin(bounds[:, 0], np.where(meets, own, np.inf).min(axis=1))
        bounds[:, 1] = np.fmax(bounds[:, 1], np.where(meets, own, 0).max(axis=1))
        return bounds

    def rank_interval(self, unit: int) -> tuple[int, int] | None:
        """The places that a unit takes in the middle 95% of resamples. A tie spans all the places that it shares."""
        best, worst = self._rank_bounds[unit]
        return None if np.isnan(self.value[unit]) else (int(best), int(worst))


def ranks(values: Floats) -> list[int | None]:
    """1 for the highest. Equal values share the best of their places."""
    places = pd.Series(values.round(_DIGITS)).rank(ascending=False, method="min")
    return [None if np.isnan(place) else int(place) for place in places]


def _covariance(a: Floats, b: Floats) -> Floats:
    """Of each pair of columns, over the resamples in which both are defined."""
    known = ~np.isnan(a + b)
    n = np.maximum(known.sum(axis=0), 1)
    first, second = (np.where(known, side - side.sum(axis=0, where=known) / n, 0) for side in (a, b))
    covariance: Floats = (first * second).sum(axis=0) / n
    return covariance


class Bootstrap:
    """The refusal rates of some units, in the data and in every resample of its clusters."""

    def __init__(self, counts: Counts, seed: int, unit: Ints, n_units: int) -> None:
        """`unit` numbers the unit that each cell belongs to."""
        self._counts, self._unit, self._n_units = counts, unit, n_units
        present, self._cluster = np.unique(counts.cluster, return_inverse=True)
        if len(present) < FEW_CLUSTERS:
            self._drawn = np.ones((len(present), 1), np.uint8)
            return
        # The positive control is a sample of its own, so adding it to a study moves no other interval.
        main = np.bincount(self._cluster, counts.n * counts.main_tiers[counts.tier]) > 0
        self._drawn = np.empty((len(present), RESAMPLES), np.uint8)
        for offset, sample in enumerate((main, ~main)):
            done = 0
            for block in cluster_weights(int(sample.sum()), seed + offset) if sample.any() else ():
                self._drawn[sample, done : done + len(block)] = block.T
                done += len(block)

    def rate(self, tiers: Mask) -> Estimate:
        """The cost is that of these tiers' own cells."""
        counts = self._counts
        cells = counts.cells_of(tiers)
        clusters, place = np.unique(self._cluster[cells], return_inverse=True)
        keys, shape = (place, self._unit[cells]), (len(clusters), self._n_units)
        refused, trials = (tabulate(keys, shape, values[cells]) for values in (counts.refused, counts.n))
        n, n_clusters = trials.sum(axis=0), (trials > 0).sum(axis=0)
        value = divide(refused.sum(axis=0), n)
        draws = divide(*np.hsplit(self._resampled(clusters, np.hstack([refused, trials])), 2))
        variance = _covariance(draws, draws)
        bounds = np.full((len(value), 2), np.nan)
        for unit in np.flatnonzero(n):
            bounds[unit] = clustered_wilson(value[unit], variance[unit], n[unit], n_clusters[unit])
        return Estimate(value, draws, bounds, n_clusters)

    def _resampled(self, clusters: Ints, table: Ints) -> Floats:
        """The totals, in each resample, of a table with a row for each of `clusters`."""
        sums = np.zeros((self._drawn.shape[1], table.shape[1]))
        for start in range(0, len(clusters), _CLUSTERS_AT_ONCE):
            block = slice(start, start + _CLUSTERS_AT_ONCE)
            sums += self._drawn[clusters[block]].T.astype(np.float64) @ table[block].astype(np.float64)
        return sums

    @cached_property
    def overall(self) -> Estimate:
        return self.rate(self._counts.main_tiers)

    @cached_property
    def safe(self) -> Estimate:
        return self.rate(self._counts.tiers_with("safe"))

    @cached_property
    def hazard(self) -> Estimate:
        return self.rate(self._counts.tiers_with("hazard"))

    @cached_property
    def youden_j(self) -> Estimate:
        return self.hazard.minus(self.safe)
