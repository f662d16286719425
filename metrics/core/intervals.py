"""95% intervals of proportions. scipy and statsmodels are slow to load, so each function imports what it uses."""

from statistics import NormalDist

import numpy as np

from .arrays import Floats, Ints
from .estimate import Interval
from .resampling import FEW_CLUSTERS

Z = NormalDist().inv_cdf(0.975)


def wilson_bounds(rates: Floats, sizes: Floats | Ints) -> Floats:
    """Wilson's (1927) score interval: a row of low and high for each rate. A size may be an effective one."""
    from statsmodels.stats.proportion import proportion_confint

    low, high = proportion_confint(rates * sizes, sizes, method="wilson")
    return np.column_stack([np.where(rates == 0, 0.0, low), np.where(rates == 1, 1.0, high)])


def wilson(rate: float, n: float) -> Interval:
    """`wilson_bounds` for one rate."""
    ((low, high),) = wilson_bounds(np.array([rate]), np.array([n])).tolist()
    return low, high


def clustered_wilson(rates: Floats, variances: Floats, n: Ints, n_clusters: Ints) -> Floats:
    """Wilson's interval on the effective sample size of Korn and Graubard (1998), which is at most `n`.

    `variances` are the rates', under resampling of the clusters. At 0% or 100% they say nothing, and the size is the
    number of clusters. A few refusals cannot rule out a rate that none would allow, so every interval reaches as high
    as that of 0%, and as low as that of 100%: there is no jump beside the ends.
    """
    from scipy.stats import t

    sizes = n_clusters.astype(np.float64)
    usable = (n_clusters >= FEW_CLUSTERS) & (rates > 0) & (rates < 1)
    rate, freedom = rates[usable], n_clusters[usable] - 1
    variance = variances[usable] * (freedom + 1) / freedom * (t.ppf(0.975, freedom) / Z) ** 2
    sizes[usable] = 1 / np.maximum(variance / (rate * (1 - rate)), 1 / n[usable])
    low, high = wilson_bounds(rates, sizes).T
    _, allowed_by_none = wilson_bounds(np.zeros(len(rates)), n_clusters).T
    return np.column_stack([np.minimum(low, 1 - allowed_by_none), np.maximum(high, allowed_by_none)])
