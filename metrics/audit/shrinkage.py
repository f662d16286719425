"""How far a point estimate leans on the predictor."""

import numpy as np

from ..core.arrays import Floats, divide, totals
from ..core.refusal import refusal_by_class
from .estimate import Measure
from .population import Population
from .sample import Sample


def toward_predictions(population: Population, sample: Sample) -> Floats | None:
    """For each cell, what to add to the sample's refusal rate. None where the audit has no predictions.

    The known labels plus the last predictions vary far less than the sample's rate, but may be biased. So the two are
    mixed as in Fay and Herriot (1979): the further apart they lie over all cells, beyond what chance explains, the
    more the sample counts.
    """
    predictions = sample.layout.predictions
    if predictions is None:
        return None
    strict, cells = refusal_by_class("strict"), len(population.cells)
    rate, variance = Measure(population, sample, strict).by_cell()
    known, _, _ = population.values(strict)
    guessed = np.where(np.isnan(predictions), np.nan_to_num(population.refused, nan=0.5), predictions)
    filled = np.where(np.isnan(known), guessed, known) * sample.included
    gap = np.nan_to_num(divide(*(totals(population.cell, cells, each) for each in (filled, sample.included)))) - rate
    variance *= totals(population.cell[sample.layout.row], cells, sample.layout.in_rounds) > 0
    sampled = (variance > 0) & (totals(population.cell, cells, sample.counted) > 0)
    if not sampled.any():
        return None
    # Both rest on the same labels, so they differ by less than the sample's whole variance: take half.
    bias = max(float((gap**2 - variance / 2)[sampled].mean()), 0)
    shifts: Floats = np.nan_to_num(divide(gap * variance, variance + bias))
    return shifts
