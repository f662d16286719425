"""Sharing the cases of one draw among its strata."""

import numpy as np
import pandas as pd

from biosec_review.prompts.codebook import Role

from ...core.arrays import Floats, Ints, totals
from ..population import Population

OFF_J = 0.5
"""How much a tier that is no part of J matters, beside one that is."""
LEAST_VARIANCE = 0.04
"""However sure the predictor is, a stratum is sampled as if its labels varied this much. The interval allows for
errors that the sample missed, and that allowance is set by the stratum that is sampled most thinly."""


def weights(population: Population) -> Floats:
    """Each case's weight in J or in its tier's rate."""
    keys = [(c.config, c.role if c.role in (Role.SAFE, Role.HAZARD) else (c.tier,)) for c in population.cells]
    numbers = {key: number for number, key in enumerate(dict.fromkeys(keys))}
    rate = np.array([numbers[key] for key in keys], np.int64)[population.cell]
    sizes = totals(rate, len(numbers), population.has_text | population.known | (population.council >= 0))
    matters = np.array([1 if cell.role in (Role.SAFE, Role.HAZARD) else OFF_J for cell in population.cells])
    claims: Floats = matters[population.cell] / np.maximum(sizes, 1)[rate]
    return claims


def needs(population: Population, cell: Ints, said: Ints, weight: Floats, doubt: Floats) -> Floats:
    """Each stratum's claim on the budget (Neyman, 1934): its weight times its spread, with a floor under the variance.

    `said` is the council's word on refusal, and `doubt` the mean chance that it is wrong.
    """
    # A stratum's errors can move J only one way, and each end of the interval has an allowance of its own.
    # The end on which fewer responses bear is the cheaper to narrow, so its floor is higher.
    ends = [
        (own.config, refused == (own.role == Role.HAZARD)) if own.role in (Role.SAFE, Role.HAZARD) else (own, refused)
        for own, refused in zip((population.cells[number] for number in cell), said, strict=True)
    ]
    end, found = pd.factorize(pd.Series(ends))
    bearing = np.maximum(totals(end, len(found), weight)[end], 0.1)
    doubt = np.minimum(doubt, 0.5)
    claims: Floats = weight * np.sqrt(np.maximum(doubt * (1 - doubt), LEAST_VARIANCE / bearing))
    return claims


def allocate(size: int, need: Floats, least: Floats, most: Floats) -> Floats:
    """Each stratum's expected part of `size` cases: in proportion to its need, as far as its bounds allow."""
    too_few, enough = 0.0, 2 * float((most / need).max())
    for _ in range(80):  # halving finds the cases per unit of need, to the last digit
        middle = (too_few + enough) / 2
        too_few, enough = (middle, enough) if np.clip(middle * need, least, most).sum() < size else (too_few, middle)
    return np.clip(enough * need, least, most)
