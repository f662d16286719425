"""The stratified estimate of a rate, or of a difference of two rates, with the audit's error."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from biosec_review.metrics.audit.interval import Terms, effective_size, upper_limits
from biosec_review.metrics.audit.population import Flags, Floats, Ints, Population, groups, indicator, totals
from biosec_review.metrics.audit.sample import Sample
from biosec_review.metrics.rates import Interval

PRIOR_LABELS = 4
"""In a forecast, the assumed error rate of a stratum weighs as much as this many of its labels."""


class Contrast(NamedTuple):
    """The rate over the cells `plus`, less the rate over the cells `minus` if there are any."""

    plus: tuple[int, ...]
    minus: tuple[int, ...] = ()


class Result(NamedTuple):
    value: float
    ci: Interval
    reached_ci: Interval
    informed: bool
    """Whether each tier in it has an audit label, or needs none."""


class _Evidence(NamedTuple):
    """For each part: the size of its sample, that sample's least and greatest mean, and the part's own."""

    n: Floats
    low: Floats
    high: Floats
    least: Floats
    most: Floats


class Measure:
    """The share of responses in some classes, estimated part by part.

    A part is a stratum, cut by what the council said, so that an audit that finds no error returns the council's
    figure even where strata were pooled. The sample is as random in each part as in the whole. Responses outside the
    strata form parts too, with no sample.

    A label that is not in the sample was chosen by someone, perhaps for what it says. It fixes its own case, and so
    bounds its part's rate, but is never evidence about another case.
    """

    def __init__(self, population: Population, sample: Sample, classes: Sequence[str]) -> None:
        self._population = population
        self.rows = rows = np.flatnonzero(sample.included)
        value, self._low, self._high = (each[rows] for each in population.values(classes))
        self._known, self._counted, self._drawn = population.known[rows], sample.counted[rows], sample.drawn[rows]
        self._value = np.nan_to_num(value)
        said = np.nan_to_num(indicator(classes), nan=0.5)[population.council[rows]]
        cell, stratum = population.cell[rows], sample.stratum[rows]
        apart = np.where(stratum < 0, self._known, _settled_disagreements(population)[rows])
        self.part, examples = groups(cell, stratum, (2 * said).astype(np.int64), apart)

        self._count = len(examples)
        self._starts = np.searchsorted(cell[examples], np.arange(len(population.cells) + 1))
        self._cell = cell[examples]
        self._said = said[examples]
        self._size = totals(self.part, self._count)
        self._unreached = (stratum[examples] < 0) & ~apart[examples]
        self._n = self._total(self._counted)
        self._resolved = self._total(self._counted & self._known)
        self._found = self._total(self._value * self._counted)
        self._known_sum, self._open = self._total(self._value), self._total(~self._known)
        # A part with no sample keeps the council's word, but a sample that nobody could label does not.
        mean = np.where(self._n > 0, 0.5, self._said)
        mean = np.divide(self._found, self._resolved, out=mean, where=self._resolved > 0)
        self._rate = np.clip(mean, self._known_sum / self._size, (self._known_sum + self._open) / self._size)

    def _total(self, values: Floats | Flags) -> Floats:
        return totals(self.part, self._count, values)

    def completed(self) -> tuple[Floats, Floats]:
        """For each of `rows`, its expected value and the standard deviation about that."""
        rest = np.clip((self._rate * self._size - self._known_sum) / np.maximum(self._open, 1), 0, 1)[self.part]
        return np.where(self._known, self._value, rest), np.where(self._known, 0, np.sqrt(rest * (1 - rest)))

    def estimate(self, contrasts: Sequence[Contrast]) -> list[Result]:
        evidence = self._evidence(self._counted, self._low, self._high)
        # An unsure label from outside the sample can move the estimate, and the interval must hold that too.
        evidence = evidence._replace(
            low=np.minimum(evidence.low, self._rate), high=np.maximum(evidence.high, self._rate)
        )
        return self._results(contrasts, evidence, self._resolved)

    def expected(self, contrasts: Sequence[Contrast], *, errors: bool = True) -> list[Result]:
        """Intervals when every drawn case is labelled: at the error rates seen and assumed, or with no more errors."""
        expected = self._said
        if errors:
            risk = self._total(self._population.risk[self.rows]) / self._size
            assumed = self._said * (1 - risk) + (1 - self._said) * risk
            expected = (self._found + PRIOR_LABELS * assumed) / (self._resolved + PRIOR_LABELS)
        to_come = self._drawn & ~self._counted & ~self._known
        low, high = (np.where(to_come, expected[self.part], end) for end in (self._low, self._high))
        return self._results(contrasts, self._evidence(self._drawn, low, high), self._total(self._drawn))

    def _evidence(self, sampled: Flags, low: Floats, high: Floats) -> _Evidence:
        n = self._total(sampled)
        least, most = (self._total(end) / self._size for end in (low, high))
        lowest, highest = (np.clip(self._total(end * sampled) / np.maximum(n, 1), least, most) for end in (low, high))
        return _Evidence(effective_size(n, self._size), lowest, highest, least, most)

    def _terms(self, contrasts: Sequence[Contrast]) -> tuple[Ints, Ints, Floats]:
        """Each contrast as a weighted sum of parts: the contrast's number, the part, and its signed weight."""
        starts, sizes = self._starts.tolist(), self._size.tolist()
        terms: list[tuple[int, int, float]] = []
        for number, contrast in enumerate(contrasts):
            for sign, cells in zip((1, -1), contrast, strict=True):
                parts = [part for cell in cells for part in range(starts[cell], starts[cell + 1])]
                size = sum(sizes[part] for part in parts)
                terms += [(number, part, sign * sizes[part] / size) for part in parts]
        table = np.array(terms).reshape(-1, 3)
        return table[:, 0].astype(np.int64), table[:, 1].astype(np.int64), table[:, 2]

    def _results(self, contrasts: Sequence[Contrast], evidence: _Evidence, labels: Floats) -> list[Result]:
        number, part, weight = self._terms(contrasts)
        n, low, high, least, most = (each[part] for each in evidence)
        rate, count = self._rate[part], len(contrasts)
        value = totals(number, count, weight * rate)
        # The truth moves in steps of one case, which matters when few are left unread: allow half a step.
        half_case = np.zeros(count)
        np.maximum.at(half_case, number, abs(weight) / self._size[part] / 2)
        ends = []
        for sign in (-1, 1):
            # To push a sum one way, push some rates up and the complements of the others.
            up = sign * weight > 0
            terms = Terms(number, abs(weight), n, np.where(up, high, 1 - low), np.where(up, most, 1 - least))
            start = np.where(up, rate, 1 - rate)
            limit = np.minimum(upper_limits(terms, count) + half_case, totals(number, count, terms.weight * terms.most))
            reach = limit - totals(number, count, terms.weight * start)
            unreached = totals(number, count, terms.weight * (1 - start) * self._unreached[part])
            ends += [value + sign * reach, value + sign * (reach - unreached)]
        labelled, unknown = (totals(self._cell, len(self._population.cells), each) > 0 for each in (labels, self._open))
        informed = totals(number, count, (unknown & ~labelled)[self._cell[part]]) == 0
        rounded = (np.round([value, *ends], 12) + 0.0).T.tolist()
        return [
            Result(middle, (lower, upper), (reached_lower, reached_upper), bool(rests))
            for (middle, lower, reached_lower, upper, reached_upper), rests in zip(rounded, informed, strict=True)
        ]


def _settled_disagreements(population: Population) -> Flags:
    """The cases on which judges differ, in cells where people have labelled all that they can: a census of its own."""
    unsettled = totals(population.cell, len(population.cells), population.differ & population.drawable)
    settled: Flags = population.differ & population.known & (unsettled == 0)[population.cell]
    return settled
