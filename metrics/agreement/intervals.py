"""95% intervals of agreement coefficients, from their resamples.

Percentiles of the resamples run narrow on few clusters, and miss that a coefficient near 1 has further to fall than to
rise. So the resamples give only the variance, and the interval is a score interval, as a refusal rate's is.
"""

from collections.abc import Iterator

import numpy as np

from ..core.arrays import Floats, Mask
from ..core.estimate import Estimate
from ..core.intervals import Z, wilson_bounds
from ..core.resampling import percentiles
from .coefficients import Coefficient

_MOST_UNDEFINED = 0.01
"""A larger share of resamples with a single class means that only a few clusters hold any other."""
_TINY = 1e-12


def evaluate(coefficient: Coefficient, sums: Floats) -> tuple[Floats, Floats, Floats]:
    """The coefficient, which is NaN where it is undefined, and the observed and chance agreement behind it."""
    with np.errstate(divide="ignore", invalid="ignore"):
        observed, chance = coefficient.formula(sums)
        return np.where(chance < 1 - _TINY, (observed - chance) / (1 - chance), np.nan), observed, chance


def estimates(coefficient: Coefficient, sums: Floats, resampled: Floats, cases: Floats) -> Iterator[Estimate]:
    """One for each part. `sums` are terms by parts, `resampled` adds resamples, and `cases` are parts by clusters."""
    known = ~np.isnan(evaluate(coefficient, sums)[0])
    found = _estimates(coefficient, sums[:, known], resampled[:, known], cases[known])
    return (next(found) if is_known else Estimate() for is_known in known)


def _estimates(coefficient: Coefficient, sums: Floats, resampled: Floats, cases: Floats) -> Iterator[Estimate]:
    value, observed, chance = evaluate(coefficient, sums)
    draws, observed_again, _ = evaluate(coefficient, resampled)
    observed, room = observed.clip(0, 1), 1 - chance

    def wilson_on(sizes: Floats) -> Floats:
        """For the observed agreement, corrected for chance."""
        return np.asarray((wilson_bounds(observed, sizes).T - chance) / room).clip(coefficient.floor, 1)

    n_clusters = (cases > 0).sum(axis=1).astype(np.float64)
    variance, spread = _variance(draws, cases) * room**2, observed * (1 - observed)
    usable = (variance > _TINY**2) & (spread > _TINY)
    low, high = wilson_on(np.divide(spread, variance, out=n_clusters.copy(), where=usable))

    # Where one class is most ratings, only the few cases with another tell agreement from chance, and a sample often
    # has none on which raters agree. Its resamples then have none either, and cannot show how high the truth may be.
    beyond_chance = value.clip(0, 1)
    rise = wilson_bounds(beyond_chance, cases.sum(axis=1) * room)[:, 1] - beyond_chance
    high = np.where(chance > 0, np.maximum(high, value + rise), high)

    least, most = wilson_on(n_clusters)
    blind = ~usable | _hides_doubt(draws, observed_again, coefficient.floor)
    widened = blind & (~usable | (least < low - _TINY) | (most > high + _TINY))
    low, high = np.where(blind, np.minimum(low, least), low), np.where(blind, np.maximum(high, most), high)
    for point, below, above, wider in zip(value.tolist(), low.tolist(), high.tolist(), widened.tolist(), strict=True):
        yield Estimate(point, (min(below, point), min(max(above, point), 1.0)), wider)


def _variance(draws: Floats, cases: Floats) -> Floats:
    """Enlarged for being an estimate, by Student's t as in Korn and Graubard (1998).

    A few large clusters outweigh many small ones, so the degrees of freedom come from Kish's effective number.
    """
    from scipy.special import stdtrit

    n_clusters = (cases > 0).sum(axis=1)
    freedom = np.maximum(cases.sum(axis=1) ** 2 / (cases**2).sum(axis=1) - 1, 1)
    variance = np.ma.masked_invalid(draws).var(axis=1).filled(0) * n_clusters / np.maximum(n_clusters - 1, 1)
    return np.asarray(variance * (stdtrit(freedom, 0.975) / Z) ** 2)


def _hides_doubt(draws: Floats, observed: Floats, floor: float) -> Mask:
    """Where few clusters hold a second class, all agree alike, or the resamples reach an end of the scale."""
    low, high = percentiles(draws).T
    inside = (floor + _TINY < low) & (low < high - _TINY) & (high < 1 - _TINY)
    varied = np.fmax.reduce(observed, axis=1) - np.fmin.reduce(observed, axis=1) > _TINY
    return np.asarray(~(inside & varied) | (np.isnan(draws).mean(axis=1) > _MOST_UNDEFINED))
