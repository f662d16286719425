"""What counts as a refusal, and the interval of a plain proportion."""

from math import sqrt
from statistics import NormalDist

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from biosec_review.prompts.codebook import CLASSES, REFUSALS

Interval = tuple[float, float]
Z = NormalDist().inv_cdf(0.975)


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
