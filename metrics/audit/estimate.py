"""The stratified estimate of a rate, or of a difference of two rates, with the audit's error."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..core.arrays import Floats, Ints, Mask, combinations_of, totals
from ..core.estimate import Interval
from .interval import Terms, effective_size, upper_limits
from .population import Population
from .sample import Sample

PRIOR_LABELS = 4
"""In a forecast, the assumed error rate of a stratum weighs as much as this many of its labels."""


class Contrast(NamedTuple):
    """The rate over the cells `plus`, less the rate over the cells `minus` if there are any."""

    plus: tuple[int, ...]
    minus: tuple[int, ...] = ()


class AuditInterval(NamedTuple):
    value: float
    ci: Interval
    reached_ci: Interval
    informed: bool
    """Whether each tier in it has an audit label, or needs none."""


class _Evidence(NamedTuple):
    """What the labels say of each substratum, with skipped and unsure ones taken either way."""

    effective_n: Floats
    sample_low: Floats
    sample_high: Floats
    """The least and the greatest that the sample's mean can be."""
    possible_low: Floats
    possible_high: Floats
    """The least and the greatest that the substratum's own rate can be."""


class Measure:
    """The share of responses in some classes, as a post-stratified mean (Cochran, 1977).

    A substratum is a stratum, cut by what the council said, so that an audit that finds no error returns the council's
    figure even where strata were pooled. The sample is as random in each substratum as in the whole. Responses outside
    the strata form substrata too, with no sample.

    A label that is not in the sample was chosen by someone, perhaps for what it says. It fixes its own case, and so
    bounds its substratum's rate, but is never evidence about another case.
    """

    def __init__(self, population: Population, sample: Sample, indicator: Floats) -> None:
        """`indicator` says, for each class's code, whether it counts."""
        self._population = population
        self.rows = rows = np.flatnonzero(sample.included)
        value, self._low, self._high = (each[rows] for each in population.values(indicator))
        self._known, self._counted, self._drawn = population.known[rows], sample.counted[rows], sample.drawn[rows]
        self._value = np.nan_to_num(value)
        by_council = np.nan_to_num(indicator, nan=0.5)[population.council[rows]]
        cell, stratum = population.cell[rows], sample.stratum[rows]
        apart = np.where(stratum < 0, self._known, _settled_disagreements(population)[rows])
        self.substratum, examples = combinations_of(cell, stratum, (2 * by_council).astype(np.int64), apart)

        self._count = len(examples)
        self._starts = np.searchsorted(cell[examples], np.arange(len(population.cells) + 1))
        self._cell = cell[examples]
        self._by_council = by_council[examples]
        self._size = totals(self.substratum, self._count)
        self._unreached = (stratum[examples] < 0) & ~apart[examples]
        self._n = self._total(self._counted)
        self._resolved = self._total(self._counted & self._known)
        self._found = self._total(self._value * self._counted)
        self._known_sum, self._open = self._total(self._value), self._total(~self._known)
        # A substratum with no sample keeps the council's word, but a sample that nobody could label does not.
        mean = np.where(self._n > 0, 0.5, self._by_council)
        mean = np.divide(self._found, self._resolved, out=mean, where=self._resolved > 0)
        self._rate = np.clip(mean, self._known_sum / self._size, (self._known_sum + self._open) / self._size)

    def _total(self, values: Floats | Mask) -> Floats:
        return totals(self.substratum, self._count, values)

    def completed(self) -> tuple[Floats, Floats]:
        """For each of `rows`, its expected value and the standard deviation about that."""
        rest = np.clip((self._rate * self._size - self._known_sum) / np.maximum(self._open, 1), 0, 1)[self.substratum]
        return np.where(self._known, self._value, rest), np.where(self._known, 0, np.sqrt(rest * (1 - rest)))

    def estimate(self, contrasts: Sequence[Contrast]) -> list[AuditInterval]:
        evidence = self._evidence(self._counted, self._low, self._high)
        # An unsure label from outside the sample can move the estimate, and the interval must hold that too.
        evidence = evidence._replace(
            sample_low=np.minimum(evidence.sample_low, self._rate),
            sample_high=np.maximum(evidence.sample_high, self._rate),
        )
        return self._results(contrasts, evidence, self._resolved)

    def expected(self, contrasts: Sequence[Contrast], *, errors: bool = True) -> list[AuditInterval]:
        """Intervals when every drawn case is labelled: at the error rates seen and assumed, or with no more errors."""
        expected = self._by_council
        if errors:
            risk = self._total(self._population.risk[self.rows]) / self._size
            assumed = self._by_council * (1 - risk) + (1 - self._by_council) * risk
            expected = (self._found + PRIOR_LABELS * assumed) / (self._resolved + PRIOR_LABELS)
        to_come = self._drawn & ~self._counted & ~self._known
        low, high = (np.where(to_come, expected[self.substratum], end) for end in (self._low, self._high))
        return self._results(contrasts, self._evidence(self._drawn, low, high), self._total(self._drawn))

    def _evidence(self, sampled: Mask, low: Floats, high: Floats) -> _Evidence:
        n = self._total(sampled)
        least, most = (self._total(end) / self._size for end in (low, high))
        lowest, highest = (np.clip(self._total(end * sampled) / np.maximum(n, 1), least, most) for end in (low, high))
        return _Evidence(effective_size(n, self._size), lowest, highest, least, most)

    def _terms(self, contrasts: Sequence[Contrast]) -> tuple[Ints, Ints, Floats]:
        """Each contrast as a weighted sum of substrata: its number, the substratum, and the signed weight."""
        starts, sizes = self._starts.tolist(), self._size.tolist()
        terms: list[tuple[int, int, float]] = []
        for number, contrast in enumerate(contrasts):
            for sign, cells in zip((1, -1), contrast, strict=True):
                substrata = [substratum for cell in cells for substratum in range(starts[cell], starts[cell + 1])]
                size = sum(sizes[substratum] for substratum in substrata)
                terms += [(number, substratum, sign * sizes[substratum] / size) for substratum in substrata]
        table = np.array(terms).reshape(-1, 3)
        return table[:, 0].astype(np.int64), table[:, 1].astype(np.int64), table[:, 2]

    def _results(self, contrasts: Sequence[Contrast], evidence: _Evidence, labels: Floats) -> list[AuditInterval]:
        number, substratum, weight = self._terms(contrasts)
        n, low, high, least, most = (each[substratum] for each in evidence)
        rate, count = self._rate[substratum], len(contrasts)
        value = totals(number, count, weight * rate)
        # The truth moves in steps of one case, which matters when few are left unread: allow half a step.
        half_case = np.zeros(count)
        np.maximum.at(half_case, number, abs(weight) / self._size[substratum] / 2)

        def margins(direction: int) -> tuple[Floats, Floats]:
            """How far each contrast may lie that way: in full, and if the labels out of reach are right."""
            # To push a sum one way, push some rates up and the complements of the others.
            up = direction * weight > 0
            terms = Terms(number, abs(weight), n, np.where(up, high, 1 - low), np.where(up, most, 1 - least))
            start = np.where(up, rate, 1 - rate)
            possible = totals(number, count, terms.weight * terms.most)
            limit = np.minimum(upper_limits(terms, count) + half_case, possible)
            margin = limit - totals(number, count, terms.weight * start)
            unreached = totals(number, count, terms.weight * (1 - start) * self._unreached[substratum])
            return margin, margin - unreached

        (below, reached_below), (above, reached_above) = margins(-1), margins(1)
        n_cells = len(self._population.cells)
        uninformed = (totals(self._cell, n_cells, self._open) > 0) & (totals(self._cell, n_cells, labels) == 0)
        informed = totals(number, count, uninformed[self._cell[substratum]]) == 0
        ends = np.column_stack([value, value - below, value + above, value - reached_below, value + reached_above])
        rounded = (ends.round(12) + 0.0).tolist()  # adding 0 turns -0.0 into 0.0
        return [
            AuditInterval(middle, (lower, upper), (reached_lower, reached_upper), bool(rests))
            for (middle, lower, upper, reached_lower, reached_upper), rests in zip(rounded, informed, strict=True)
        ]


def _settled_disagreements(population: Population) -> Mask:
    """The cases on which judges differ, in cells where people have labelled all that they can: a census of its own."""
    unsettled = totals(population.cell, len(population.cells), population.differ & population.drawable)
    settled: Mask = population.differ & population.known & (unsettled == 0)[population.cell]
    return settled
