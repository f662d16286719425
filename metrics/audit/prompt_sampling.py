"""The second, wider interval: the audit's error together with that of having asked these prompts and not others."""

from math import hypot, sqrt
from typing import NamedTuple

import numpy as np

from ..core.arrays import Floats, Ints, codes, split, totals
from ..core.estimate import Interval
from ..core.intervals import wilson
from ..core.resampling import clusters
from .estimate import AuditInterval, Contrast, Measure
from .population import Population


class _Spread(NamedTuple):
    below: float
    above: float
    variance: float
    influence: Floats
    """What each cluster adds to the rate's error."""


_NONE = _Spread(0.0, 0.0, 0.0, np.zeros(0))


class PromptSampling:
    def __init__(self, population: Population, measure: Measure) -> None:
        responses = population.frames.responses
        self._cluster = clusters(responses)[measure.rows]
        self._clusters = int(self._cluster.max(initial=0)) + 1
        self._prompt = codes(responses["prompt_id"])[measure.rows]
        self._by_cell = split(population.cell[measure.rows], len(population.cells))
        self._mean, self._deviation = measure.completed()
        self._spreads: dict[tuple[int, ...], _Spread] = {(): _NONE}

    def total_interval(self, contrast: Contrast, result: AuditInterval) -> Interval:
        """Independent errors add in squares, each side on its own. What is out of the audit's reach adds in full."""
        plus, minus = (self._spread(cells) for cells in contrast)
        scale = sqrt(plus.variance * minus.variance)
        correlation = float(plus.influence @ minus.influence) / scale if scale > 0 else 0.0
        below, above = (
            sqrt(max(a * a + b * b - 2 * correlation * a * b, 0))
            for a, b in ((plus.below, minus.above), (plus.above, minus.below))
        )
        value = result.value
        low, high = result.ci
        reached_low, reached_high = result.reached_ci
        return (
            max(value - hypot(value - reached_low, below) - (reached_low - low), -1.0 if contrast.minus else 0.0),
            min(value + hypot(reached_high - value, above) + (high - reached_high), 1.0),
        )

    def _spread(self, cells: tuple[int, ...]) -> _Spread:
        """Wilson's interval on the effective number of responses, given how alike those of a cluster are."""
        if cells not in self._spreads:
            if len(self._spreads) > 16:  # models come one after another, and each spread is as long as the clusters
                self._spreads = {(): _NONE}
            self._spreads[cells] = self._measure(np.concatenate([self._by_cell[cell] for cell in cells]))
        return self._spreads[cells]

    def _measure(self, rows: Ints) -> _Spread:
        mean, cluster = self._mean[rows], self._cluster[rows]
        rate, count = float(mean.mean()), int(np.count_nonzero(np.bincount(cluster)))
        influence = totals(cluster, self._clusters, mean - rate) / len(rows)
        # The labels that nobody has read vary too. Take the worst case: the trials of a prompt all go the same way.
        unread = np.bincount(self._prompt[rows], self._deviation[rows]) / len(rows)
        variance = float(influence @ influence + unread @ unread) * count / max(count - 1, 1)
        # One more cluster, all of one kind, leads smoothly to the number of clusters at 0% and 100%.
        size = (rate * (1 - rate) + 1 / count) / (variance + 1 / count**2) if count > 1 else 1
        low, high = wilson(rate, min(size, len(rows)))
        return _Spread(rate - low, high - rate, variance, influence)
