"""A 95% interval for a weighted sum of proportions, each from a small sample of a finite stratum.

For a proposed value of the sum, find the proportions that are most likely given the samples and add up to it. The
value is ruled out if those fit the samples badly. This is the construction of Wilson's (1927) interval, which it gives
for a single stratum, and of Mee's (1984) for a difference. It needs no prior, and a stratum with no error found still
widens it by the errors that the sample could have missed.

Fit is judged by both Pearson's statistic and the likelihood ratio, and a value is ruled out only when both reject it.
Pearson's alone trusts a single error too far; the likelihood ratio alone trusts the absence of errors too far.

Pearson's statistic is the power divergence (Cressie and Read, 1984) of power 1. A lower power allows for fewer missed
errors: where a large sample shows none, 3.8 at power 1, 2.9 at 1/2 and 2.6 at 1/3. Jeffreys's interval allows for 2.5.
"""

from typing import NamedTuple

import numpy as np

from ..core.arrays import Floats, Ints, totals
from ..core.intervals import Z

_TINY = 1e-12
_LOG_PULL = (-6.0, 24.0)
_STEPS = 26


class Terms(NamedTuple):
    """The terms of several sums at once."""

    sum_number: Ints
    weight: Floats
    """Positive."""
    n: Floats
    """The effective sample size; 0 where there is no sample."""
    observed: Floats
    most: Floats
    """The highest proportion that the labels given so far leave possible."""


def effective_size(n: Floats, size: Floats) -> Floats:
    """The sample with replacement that is as precise as `n` of `size` without. A census is held by its bounds."""
    effective: Floats = n * np.maximum(size - 1, 1) / np.maximum(size - n, 1)
    return effective


def upper_limits(terms: Terms, sums: int, power: Floats | float = 1) -> Floats:
    """The upper end of each sum's interval. For a lower end, pass the complements of the proportions."""
    observed = np.where(terms.n > 0, np.minimum(terms.observed, terms.most), terms.most)
    leverage = terms.weight / np.maximum(terms.n, _TINY)
    low, high = (np.full(sums, end) for end in _LOG_PULL)

    def pulled(log_pull: Floats) -> Floats:
        """The most likely proportions under a Lagrange multiplier: p - observed = pull * p * (1 - p)."""
        pull = np.exp(log_pull)[terms.sum_number] * leverage
        root = np.sqrt((1 - pull) ** 2 + 4 * pull * observed)
        p = np.where(pull < 1, 2 * observed / np.maximum(1 - pull + root, _TINY), (pull - 1 + root) / (2 * pull))
        return np.clip(p, observed, terms.most)

    for _ in range(_STEPS):
        middle = (low + high) / 2
        statistics = _misfit(observed, pulled(middle), power)
        misfit = np.minimum(*(totals(terms.sum_number, sums, terms.n * each) for each in statistics))
        low, high = np.where(misfit > Z * Z, low, middle), np.where(misfit > Z * Z, middle, high)
    return totals(terms.sum_number, sums, terms.weight * pulled(high))


def _misfit(observed: Floats, p: Floats, power: Floats | float) -> tuple[Floats, Floats]:
    observed, p = np.clip(observed, _TINY, 1 - _TINY), np.clip(p, _TINY, 1 - _TINY)
    deviance = 2 * (observed * np.log(observed / p) + (1 - observed) * np.log((1 - observed) / (1 - p)))
    ratios = observed * (observed / p) ** power + (1 - observed) * ((1 - observed) / (1 - p)) ** power
    return 2 * (ratios - 1) / (power * (power + 1)), deviance
