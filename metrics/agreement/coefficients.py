"""Agreement coefficients, each written as sums over cases so that a resample costs one matrix product.

All have the form (observed - chance) / (1 - chance). `counts` has a row for each pattern of ratings and a column for
each class. A formula gets the sums of its terms along the first axis, and keeps any other axes.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..core.arrays import Floats

Codes = NDArray[np.int8]
"""Positions in a list of classes; -1 where there is no rating."""


class Coefficient(NamedTuple):
    terms: Floats
    """What one case of each pattern adds to the sums: zeros for a case that does not count."""
    formula: Callable[[Floats], tuple[Floats, Floats]]
    """From the sums, the observed and the chance agreement."""
    floor: float = -1.0
    least_cases: int = 2
    """From one case, chance agreement would be estimated from the very ratings that it is to correct."""


def _agreeing_share(counts: Floats) -> Floats:
    size = counts.sum(axis=1)
    return np.asarray((counts * (counts - 1)).sum(axis=1) / (size * (size - 1)))


def mean_of(shares: Floats) -> Coefficient:
    terms = np.column_stack([shares, np.ones_like(shares)])
    return Coefficient(terms, lambda sums: (sums[0] / sums[1], np.zeros_like(sums[0])), floor=0.0, least_cases=1)


def raw_agreement(counts: Floats) -> Coefficient:
    """The share of a case's pairs of ratings that agree, with every case weighing the same."""
    return mean_of(_agreeing_share(counts))


def nominal_alpha(counts: Floats) -> Coefficient:
    """Krippendorff's (2004) alpha, from the diagonal and the margins of the coincidence matrix."""

    def formula(sums: Floats) -> tuple[Floats, Floats]:
        n = sums[1:].sum(axis=0)
        return sums[0] / n, (_squares(sums[1:]) - n) / (n * (n - 1))

    return Coefficient(np.column_stack([_agreeing_share(counts) * counts.sum(axis=1), counts]), formula)


def ordinal_alpha(counts: Floats) -> Coefficient:
    """Krippendorff's (2004) alpha for ordered classes, whose distance is the squared difference of their mid-ranks."""
    size = counts.sum(axis=1, keepdims=True)
    counts = counts * (size > 1)
    low, high = np.triu_indices(counts.shape[1], 1)

    def formula(sums: Floats) -> tuple[Floats, Floats]:
        coincidences, margins = sums[: len(low)], sums[len(low) :]
        n = margins.sum(axis=0)
        ranks = margins.cumsum(axis=0) - margins / 2
        distance = ((ranks[high] - ranks[low]) / (ranks[-1] - ranks[0])) ** 2
        observed = 2 * (distance * coincidences).sum(axis=0) / n
        return 1 - observed, 1 - 2 * (distance * margins[low] * margins[high]).sum(axis=0) / (n * (n - 1))

    return Coefficient(np.hstack([counts[:, low] * counts[:, high] / np.maximum(size - 1, 1), counts]), formula)


def _from_shares(counts: Floats, chance: Callable[[Floats], Floats]) -> Coefficient:
    """`chance` gets the probability that two ratings of different cases are the same."""

    def formula(sums: Floats) -> tuple[Floats, Floats]:
        n = sums[1:].sum(axis=0)
        return sums[0] / n, chance(_squares(sums[1:]) / n**2)

    return Coefficient(np.column_stack([_agreeing_share(counts), counts / counts.sum(axis=1, keepdims=True)]), formula)


def fleiss_kappa(counts: Floats) -> Coefficient:
    """Fleiss' (1971) kappa, in Gwet's form for an uneven number of ratings."""
    return _from_shares(counts, lambda same: same)


def gwet_ac1(counts: Floats) -> Coefficient:
    """Gwet's (2008) AC1, on a scale of as many classes as `counts` has columns."""
    return _from_shares(counts, lambda same: (1 - same) / (counts.shape[1] - 1))


def cohen_kappa(first: Codes, second: Codes, n_classes: int) -> Coefficient:
    """Cohen's (1960) kappa of two raters, on the patterns that both rated."""

    def formula(sums: Floats) -> tuple[Floats, Floats]:
        rows, columns = sums[1 : 1 + n_classes], sums[1 + n_classes :]
        n = rows.sum(axis=0)
        return sums[0] / n, (rows * columns).sum(axis=0) / n**2

    chosen = np.eye(n_classes)
    both = (first >= 0) & (second >= 0)
    return Coefficient(np.column_stack([first == second, chosen[first], chosen[second]]) * both[:, None], formula)


def _squares(values: Floats) -> Floats:
    return np.asarray(np.einsum("i...,i...->...", values, values))
