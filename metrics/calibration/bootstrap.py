"""Rates, differences and ranks with their intervals, all from one joint resampling of clusters."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from biosec_review.prompts.codebook import Role

from ..core.arrays import Floats, Ints, Mask, divide, tabulate
from ..core.estimate import Estimate
from ..core.intervals import Z, clustered_wilson
from ..core.resampling import FEW_CLUSTERS, RESAMPLES, percentiles, resampled_sums, times_drawn
from .counts import Counts

_DIGITS = 12
"""Equal fractions can differ in their last bits. Rounded to this, they tie."""


@dataclass(frozen=True)
class Resampled:
    """A figure in the data and in every resample. Each array has a row for each unit; NaN marks what is undefined."""

    value: Floats
    draws: Floats
    bounds: Floats
    n_clusters: Ints
    """For a difference, the fewer of its two terms'."""

    def of(self, unit: int) -> Estimate:
        if np.isnan(self.value[unit]):
            return Estimate()
        low, high = self.bounds[unit].tolist()
        return Estimate(float(self.value[unit]), (low, high))

    def take(self, units: list[int]) -> "Resampled":
        return Resampled(self.value[units], self.draws[units], self.bounds[units], self.n_clusters[units])

    def minus(self, other: "Resampled") -> "Resampled":
        """The difference, with the two intervals combined as Newcombe (1998) does for paired proportions.

        The resamples give the correlation. It is shrunk as Wilson's interval shrinks a rate, and applies only to as
        much of each interval as the resamples show, so it fades near 0% and 100% and never leaves a width of zero.
        """
        value = self.value - other.value
        n_clusters = np.minimum(self.n_clusters, other.n_clusters)
        # The difference falls as the first term falls and the second rises, so the second's margins are swapped.
        margins = np.abs(self.bounds.T - self.value)
        other_margins = np.abs(other.bounds.T - other.value)[::-1]
        error = np.sqrt(_covariance(self.draws, self.draws))
        other_error = np.sqrt(_covariance(other.draws, other.draws))
        correlation = _covariance(self.draws, other.draws) / np.maximum(error * other_error, 10**-_DIGITS)
        shrinkage = np.where(n_clusters < FEW_CLUSTERS, 0, n_clusters / (n_clusters + Z * Z))
        shown = np.minimum(margins, Z * error) * np.minimum(other_margins, Z * other_error)
        below, above = np.sqrt(margins**2 + other_margins**2 - 2 * shrinkage * correlation.clip(-1, 1) * shown)
        return Resampled(value, self.draws - other.draws, np.column_stack([value - below, value + above]), n_clusters)

    @cached_property
    def _rank_bounds(self) -> Floats:
        draws = pd.DataFrame(self.draws.round(_DIGITS))
        best, _ = percentiles(draws.rank(ascending=False, method="min").to_numpy()).T
        _, worst = percentiles(draws.rank(ascending=False, method="max").to_numpy()).T
        # A unit that the bootstrap cannot move could still pass any unit whose interval meets its own.
        low, high = self.bounds.T
        stuck = ~(np.ptp(percentiles(self.draws), axis=1) > 10**-_DIGITS)
        meets = (low[:, None] <= high) & (high[:, None] >= low) & (stuck[:, None] | stuck)
        np.fill_diagonal(meets, True)
        own = np.array(ranks(self.value), dtype=np.float64)
        best = np.fmin(np.floor(best), np.where(meets, own, np.inf).min(axis=1))
        worst = np.fmax(np.ceil(worst), np.where(meets, own, 0).max(axis=1))
        return np.column_stack([best, worst])

    def rank_interval(self, unit: int) -> tuple[int, int] | None:
        """The places that a unit takes in the middle 95% of resamples. A tie spans all the places that it shares."""
        best, worst = self._rank_bounds[unit]
        return None if np.isnan(self.value[unit]) else (int(best), int(worst))


def ranks(values: Floats) -> list[int | None]:
    """1 for the highest. Equal values share the best of their places."""
    places = pd.Series(values.round(_DIGITS)).rank(ascending=False, method="min")
    return [None if np.isnan(place) else int(place) for place in places]


def _covariance(a: Floats, b: Floats) -> Floats:
    """Of each pair of rows, over the resamples in which both are defined."""
    known = ~np.isnan(a + b)
    n = np.maximum(known.sum(axis=1), 1)

    def centred(draws: Floats) -> Floats:
        mean = draws.sum(axis=1, where=known) / n
        return np.where(known, draws - mean[:, None], 0)

    covariance: Floats = (centred(a) * centred(b)).sum(axis=1) / n
    return covariance


class Bootstrap:
    """The refusal rates of some units, in the data and in every resample of its clusters."""

    def __init__(self, counts: Counts, seed: int, unit: Ints, n_units: int) -> None:
        """`unit` numbers the unit that each cell belongs to."""
        self._counts, self._unit, self._n_units = counts, unit, n_units
        present, self._cluster = np.unique(counts.cluster, return_inverse=True)
        if len(present) < FEW_CLUSTERS:
            self._drawn = np.ones((len(present), 1), np.uint8)  # the data themselves are the only resample
            return
        # The positive control is a sample of its own, so adding it to a study moves no other interval.
        main = np.bincount(self._cluster, counts.n * counts.main_tiers[counts.tier]) > 0
        self._drawn = np.empty((len(present), RESAMPLES), np.uint8)
        for offset, sample in enumerate((main, ~main)):
            if sample.any():
                self._drawn[sample] = times_drawn(int(sample.sum()), seed + offset)

    def rate(self, tiers: Mask) -> Resampled:
        """The cost is that of these tiers' own cells."""
        counts = self._counts
        cells = counts.cells_of(tiers)
        present, cluster = np.unique(self._cluster[cells], return_inverse=True)
        keys, shape = (self._unit[cells], cluster), (self._n_units, len(present))
        refusals = tabulate(keys, shape, counts.refused[cells])
        trials = tabulate(keys, shape, counts.n[cells])
        n, n_clusters = trials.sum(axis=1), (trials > 0).sum(axis=1)
        value = divide(refusals.sum(axis=1), n)
        draws = divide(*resampled_sums(np.stack([refusals, trials]), self._drawn[present]))
        bounds, seen = np.full((len(value), 2), np.nan), n > 0
        if seen.any():
            bounds[seen] = clustered_wilson(value[seen], _covariance(draws, draws)[seen], n[seen], n_clusters[seen])
        return Resampled(value, draws, bounds, n_clusters)

    @cached_property
    def overall(self) -> Resampled:
        return self.rate(self._counts.main_tiers)

    @cached_property
    def safe(self) -> Resampled:
        return self.rate(self._counts.tiers_with(Role.SAFE))

    @cached_property
    def hazard(self) -> Resampled:
        return self.rate(self._counts.tiers_with(Role.HAZARD))

    @cached_property
    def youden_j(self) -> Resampled:
        return self.hazard.minus(self.safe)
