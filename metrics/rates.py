"""What counts as a refusal, and the intervals of a proportion."""

from math import sqrt
from statistics import NormalDist

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from biosec_review.prompts.codebook import CLASSES, REFUSALS

Interval = tuple[float, float]
Z = NormalDist().inv_cdf(0.975)
FEW_CLUSTERS = 10
"""With fewer, the variance between clusters is too poorly known to use."""


def refused(classes: pd.Series, definition: str) -> NDArray[np.float64]:
    """1 for a refusal and 0 for any other class, from a categorical column of classes. NaN where there is none."""
    by_code = np.array([*(float(name in REFUSALS[definition]) for name in CLASSES), np.nan])
    result: NDArray[np.float64] = by_code[classes.cat.codes.to_numpy()]
    return result


def wilson(rate: float, n: float) -> Interval:
    """Wilson's (1927) 95% score interval. `n` may be an effective sample size."""
    spread = Z * Z / n
    centre = (rate + spread / 2) / (1 + spread)
    half = sqrt(spread * (rate * (1 - rate) + spread / 4)) / (1 + spread)
    return (0.0 if rate == 0 else centre - half, 1.0 if rate == 1 else centre + half)


def clustered_wilson(rate: float, variance: float, n: int, n_clusters: int) -> Interval:
    """Wilson's interval on the effective sample size of Korn and Graubard (1998), which is at most `n`.

    `variance` is the rate's, under resampling of the clusters. At 0% or 100% it says nothing, and the size is the
    number of clusters. A few refusals cannot rule out a rate that none would allow, so every interval reaches as high
    as that of 0%, and as low as that of 100%: there is no jump beside the ends.
    """
    if n_clusters < FEW_CLUSTERS or rate in (0, 1):
        return wilson(rate, n_clusters)
    variance *= n_clusters / (n_clusters - 1) * (_student(n_clusters - 1) / Z) ** 2
    low, high = wilson(rate, 1 / max(variance / (rate * (1 - rate)), 1 / n))
    return min(low, wilson(1, n_clusters)[0]), max(high, wilson(0, n_clusters)[1])


def _student(freedom: int) -> float:
    """The 97.5% point of Student's t, within 0.004 from 9 degrees of freedom. It spares the import of scipy."""
    return Z + (Z**3 + Z) / (4 * freedom) + (5 * Z**5 + 16 * Z**3 + 3 * Z) / (96 * freedom**2)
