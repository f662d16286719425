"""Three small tests. Loading scipy.stats for them would take longer than the whole report; tests hold them to it."""

from collections.abc import Sequence
from math import erfc, exp, fsum, lgamma, log, sqrt

import numpy as np


def normal_p(z: float) -> float:
    """Two-sided."""
    return erfc(abs(z) / sqrt(2))


def mann_whitney(a: Sequence[float], b: Sequence[float]) -> tuple[float, float | None]:
    """U for `a`, and its two-sided asymptotic p, corrected for ties and continuity. No p if all values are equal."""
    _, place, ties = np.unique([*a, *b], return_inverse=True, return_counts=True)
    midranks = np.cumsum(ties) - (ties - 1) / 2
    u = float(midranks[place[: len(a)]].sum() - len(a) * (len(a) + 1) / 2)
    if len(ties) == 1:
        return u, None
    n, pairs = len(place), len(a) * len(b)
    variance = pairs / 12 * (n + 1 - (ties**3 - ties).sum() / (n * (n - 1)))
    return u, normal_p(max(abs(u - pairs / 2) - 0.5, 0) / sqrt(variance))


def mcnemar(gained: int, lost: int) -> float | None:
    """The exact two-sided p of McNemar's test. There is none without a pair that differs."""
    n = gained + lost
    if not n:
        return None
    terms = (lgamma(n + 1) - lgamma(k + 1) - lgamma(n - k + 1) - n * log(2) for k in range(min(gained, lost) + 1))
    return min(1.0, 2 * fsum(map(exp, terms)))


def holm(p_values: Sequence[float | None]) -> list[float | None]:
    """Holm's (1979) adjustment, over the tests that gave a p."""
    tested = sorted((p, i) for i, p in enumerate(p_values) if p is not None)
    adjusted: list[float | None] = [None] * len(p_values)
    highest = 0.0
    for done, (p, i) in enumerate(tested):
        adjusted[i] = highest = max(highest, min(1.0, (len(tested) - done) * p))
    return adjusted
