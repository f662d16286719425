"""Alpha from the `krippendorff` package. That package is GPL-3.0-or-later, and no other module imports it."""

import krippendorff
import numpy as np

from ..core.arrays import Floats, Ints

_MOST_CELLS = 500_000
"""The package holds several arrays of cases by classes by classes."""


def library_alpha(counts: Floats, n_cases: Ints, *, ordinal: bool) -> float | None:
    """Alpha for `n_cases` of each pattern of `counts`, where it is defined. None if that would take much memory.

    Unanimous cases of one class give the same coincidences as a single case that holds all their ratings, so only the
    split cases go in one by one.
    """
    split = (counts > 0).sum(axis=1) > 1
    if n_cases[split].sum() * counts.shape[1] ** 2 > _MOST_CELLS:
        return None
    unanimous = ~split & (counts.max(axis=1) > 1)
    merged = np.diag(n_cases[unanimous] @ counts[unanimous])
    value_counts = np.vstack([merged, np.repeat(counts[split], n_cases[split], axis=0)]).astype(np.int64)
    return float(
        krippendorff.alpha(value_counts=value_counts, level_of_measurement="ordinal" if ordinal else "nominal")
    )
