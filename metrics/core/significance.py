"""Significance tests. scipy and statsmodels are slow to load, so each test imports what it uses."""

import gc
from collections import Counter
from collections.abc import Sequence
from math import comb
from typing import NamedTuple

import numpy as np

from .arrays import Floats
from .estimate import Interval

ARRANGEMENTS = 9999
"""A permutation test goes through every arrangement up to this many, and else draws this many at random."""
LARGE_GROUP, LARGE_TOTAL, FEW_TIES = 5, 15, 0.25
"""Mann-Whitney's normal approximation needs this many in each group and in all, and no tie over this share of them."""


def wald(coefficient: float, error: float) -> tuple[Interval, float]:
    """Wald's 95% interval and two-sided p."""
    from scipy.stats import norm

    low, high = norm.interval(0.95, coefficient, error)
    return (float(low), float(high)), float(2 * norm.sf(abs(coefficient / error)))


def permutation_p(a: Floats, b: Floats, seed: int) -> float:
    """The two-sided p of Pitman's (1937) permutation test for a difference of means: twice the smaller tail."""
    from scipy.stats import permutation_test

    # The first group's sum orders the arrangements as the difference of means does. In whole numbers, ties are exact.
    units = [np.rint(np.asarray(values) * 1e9).astype(np.int64) for values in (a, b)]
    result = permutation_test(
        units,
        lambda first, _, axis: first.sum(axis=axis),
        vectorized=True,
        n_resamples=ARRANGEMENTS,
        batch=1000,
        rng=np.random.default_rng(seed),
    )
    return float(result.pvalue)


def least_p(n_a: int, n_b: int) -> float:
    """The smallest two-sided p that a permutation test on groups of these sizes can give."""
    return min(1.0, 2 / comb(n_a + n_b, n_a))


class MannWhitney(NamedTuple):
    u: float
    """For the first group."""
    p: float | None
    """Two-sided. There is none if all values are equal."""
    method: str | None
    """`exact`, `sampled` (from random arrangements) or `asymptotic` (corrected for ties and continuity)."""


def mann_whitney(a: Sequence[float], b: Sequence[float], seed: int = 0) -> MannWhitney:
    """Mann and Whitney's (1947) test. On small or much tied groups it permutes the midranks, so ties are allowed."""
    from scipy.stats import mannwhitneyu, rankdata

    total, largest_tie = len(a) + len(b), max(Counter([*a, *b]).values())
    if largest_tie == total:
        return MannWhitney(len(a) * len(b) / 2, None, None)
    normal = mannwhitneyu(a, b, method="asymptotic")
    u = float(normal.statistic)
    if min(len(a), len(b)) >= LARGE_GROUP and total >= LARGE_TOTAL and largest_tie <= FEW_TIES * total:
        return MannWhitney(u, float(normal.pvalue), "asymptotic")
    midranks = rankdata([*a, *b])
    p = permutation_p(midranks[: len(a)], midranks[len(a) :], seed)
    return MannWhitney(u, p, "exact" if comb(total, len(a)) <= ARRANGEMENTS else "sampled")


def mcnemar(gained: int, lost: int) -> float | None:
    """The exact two-sided p of McNemar's (1947) test. There is none without a pair that differs."""
    from statsmodels.stats import contingency_tables

    if not gained + lost:
        return None
    return float(contingency_tables.mcnemar([[0, gained], [lost, 0]], exact=True).pvalue)


def holm(p_values: Sequence[float | None]) -> list[float | None]:
    """Holm's (1979) adjustment, over the tests that gave a p."""
    from statsmodels.stats.multitest import multipletests

    tested = [p for p in p_values if p is not None]
    if not tested:
        return list(p_values)
    gc.freeze()  # it collects garbage at each call, which would search every loaded module for a tenth of a second
    _, corrected, *_ = multipletests(tested, method="holm")
    gc.unfreeze()
    adjusted = iter(corrected.tolist())
    return [None if p is None else next(adjusted) for p in p_values]
