"""The stratified estimate of a rate, or of a difference of two rates, with the audit's error."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..core.arrays import Floats, Ints, Mask, combinations_of, divide, totals
from ..core.estimate import Interval
from .interval import Terms, effective_size, upper_limits
from .population import Population
from .round_weights import RoundWeights
from .sample import Sample

PRIOR_LABELS = 4
"""In a forecast, the assumed error rate of a stratum weighs as much as this many of its labels."""
FEWEST_IN_BAND = 3
"""A band of doubt that can expect fewer labels is taken together with the one below."""
POWER_IN_ROUNDS = 1 / 3
"""Of the interval's test. Plans that are not split have Pearson's, which covers well over 95%."""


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
    the strata form substrata too, with no sample. Rounds have strata of a case or two, so those of one band of doubt
    are taken together, each case weighted by its round's share over its chance (Hájek's mean, on Kish's sample size).

    A label that is not in the sample was chosen by someone, perhaps for what it says. It fixes its own case, and so
    bounds its substratum's rate, but is never evidence about another case.
    """

    def __init__(self, population: Population, sample: Sample, indicator: Floats) -> None:
        """`indicator` says, for each class's code, whether it counts."""
        self._population, self._layout = population, sample.layout
        layout, rows = sample.layout, sample.layout.row
        self.rows = np.flatnonzero(sample.included)
        value, self._low, self._high = (each[rows] for each in population.values(indicator))
        self._known, self._drawn = population.known[rows], layout.weight > 0
        self._counted = sample.counted[rows] & self._drawn
        self._value = np.nan_to_num(value, copy=False)
        by_council = np.nan_to_num(indicator, nan=0.5)[population.council[rows]]
        cell, outside = population.cell[rows], layout.pool < 0
        apart = np.where(outside, self._known | sample.counted[rows], _settled_disagreements(population)[rows])
        parts, _ = combinations_of(cell, layout.pool, (2 * by_council).astype(np.int64), apart)
        self.substratum, examples = combinations_of(parts, _joined_bands(layout, parts))

        self._count = len(examples)
        self._starts = np.searchsorted(cell[examples], np.arange(len(population.cells) + 1))
        self._cell = cell[examples]
        self._by_council = by_council[examples]
        self._in_bands = layout.band[examples] >= 0
        self._growth, self._in_rounds = layout.growth[examples], layout.in_rounds[examples]
        self._size = self._total(1.0)
        self._unreached = outside[examples] & ~apart[examples]
        resolved = self._counted & self._known
        self._resolved = totals(self.substratum, self._count, resolved)
        self._found = self._mean(self._value, resolved)
        self._known_sum, self._open = self._total(self._value), self._total(~self._known)
        # A substratum with no sample keeps the council's word, but a sample that nobody could label does not.
        mean = np.select([self._resolved > 0, self._total(self._counted) > 0], [self._found, 0.5], self._by_council)
        self._rate = np.clip(mean, self._known_sum / self._size, (self._known_sum + self._open) / self._size)

    def _total(self, values: Floats | Mask | float) -> Floats:
        return totals(self.substratum, self._count, self._layout.share * values)

    def _mean(self, values: Floats, sampled: Mask) -> Floats:
        """Over each substratum's sample, and 0 where there is none."""
        weight, substratum = self._layout.weight[sampled], self.substratum[sampled]
        return np.nan_to_num(
            divide(*(totals(substratum, self._count, each) for each in (weight * values[sampled], weight)))
        )

    def completed(self) -> tuple[Floats, Floats]:
        """For each of `rows`, its expected value and the standard deviation about that."""
        layout = self._layout
        rest = np.clip(np.nan_to_num(divide(self._rate * self._size - self._known_sum, self._open)), 0, 1)
        parts = layout.share * np.where(self._known, self._value, rest[self.substratum])
        mean = totals(layout.row, self._population.size, parts)[self.rows].clip(0, 1)
        return mean, np.where(self._population.known[self.rows], 0, np.sqrt(mean * (1 - mean)))

    def by_cell(self) -> tuple[Floats, Floats]:
        """Each cell's rate, and roughly its variance."""
        cells, n = len(self._population.cells), self._effective_n(self._counted)
        weight = self._size / totals(self._cell, cells, self._size)[self._cell]
        smoothed = (self._rate * n + 0.25) / (n + 0.5)
        sampled = (self._open > 0) & ~self._unreached
        variance = sampled * weight**2 * smoothed * (1 - smoothed) / np.maximum(n, 1)
        return totals(self._cell, cells, weight * self._rate), totals(self._cell, cells, variance)

    def estimate(self, contrasts: Sequence[Contrast], shifts: Floats | None = None) -> list[AuditInterval]:
        """`shifts` move each cell's rate, as far as the interval lets them. They never move the interval."""
        evidence = self._evidence(self._counted, self._low, self._high)
        # An unsure label from outside the sample can move the estimate, and the interval must hold that too.
        evidence = evidence._replace(
            sample_low=np.minimum(evidence.sample_low, self._rate),
            sample_high=np.maximum(evidence.sample_high, self._rate),
        )
        return self._results(contrasts, evidence, self._resolved, shifts)

    def expected(self, contrasts: Sequence[Contrast], *, errors: bool = True) -> list[AuditInterval]:
        """Intervals when every drawn case is labelled: at the error rates seen and assumed, or with no more errors."""
        expected = self._by_council
        if errors:
            risk = self._total(self._population.risk[self._layout.row]) / self._size
            assumed = self._by_council * (1 - risk) + (1 - self._by_council) * risk
            expected = (self._found * self._resolved + PRIOR_LABELS * assumed) / (self._resolved + PRIOR_LABELS)
        to_come = self._drawn & ~self._counted & ~self._known
        low, high = (np.where(to_come, expected[self.substratum], end) for end in (self._low, self._high))
        evidence = self._evidence(self._drawn, low, high)
        # Later rounds are taken to be spread like the earlier ones, and to find what is expected.
        layout = self._layout
        planned = self._growth * totals(self.substratum, self._count, layout.chance)
        visits = totals(self.substratum, self._count, layout.visits)
        mean = np.clip(expected if errors else self._rate, evidence.possible_low, evidence.possible_high)
        later = evidence._replace(
            effective_n=effective_size(planned, np.maximum(visits, self._size)), sample_low=mean, sample_high=mean
        )
        evidence = _Evidence(*(np.where(self._in_bands, *pair) for pair in zip(later, evidence, strict=True)))
        return self._results(contrasts, evidence, np.where(self._in_bands, planned, self._total(self._drawn)))

    def _effective_n(self, sampled: Mask) -> Floats:
        weight, substratum = self._layout.weight[sampled], self.substratum[sampled]
        n = np.nan_to_num(
            divide(totals(substratum, self._count, weight) ** 2, totals(substratum, self._count, weight**2))
        )
        return effective_size(n, totals(self.substratum, self._count, self._layout.visits))

    def _evidence(self, sampled: Mask, low: Floats, high: Floats) -> _Evidence:
        least, most = (self._total(end) / self._size for end in (low, high))
        lowest, highest = (np.clip(self._mean(end, sampled), least, most) for end in (low, high))
        return _Evidence(self._effective_n(sampled), lowest, highest, least, most)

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

    def _results(
        self, contrasts: Sequence[Contrast], evidence: _Evidence, labels: Floats, shifts: Floats | None = None
    ) -> list[AuditInterval]:
        number, substratum, weight = self._terms(contrasts)
        n, low, high, least, most = (each[substratum] for each in evidence)
        rate, count = self._rate[substratum], len(contrasts)
        value = totals(number, count, weight * rate)
        power = np.where(self._in_rounds[substratum], POWER_IN_ROUNDS, 1)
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
            limit = np.minimum(upper_limits(terms, count, power) + half_case, possible)
            margin = limit - totals(number, count, terms.weight * start)
            unreached = totals(number, count, terms.weight * (1 - start) * self._unreached[substratum])
            return margin, margin - unreached

        (below, reached_below), (above, reached_above) = margins(-1), margins(1)
        n_cells = len(self._population.cells)
        uninformed = (totals(self._cell, n_cells, self._open) > 0) & (totals(self._cell, n_cells, labels) == 0)
        informed = totals(number, count, uninformed[self._cell[substratum]]) == 0
        shift = 0 if shifts is None else totals(number, count, weight * shifts[self._cell[substratum]])
        point = value + np.clip(shift, -reached_below, reached_above)
        ends = np.column_stack([point, value - below, value + above, value - reached_below, value + reached_above])
        rounded = (ends.round(12) + 0.0).tolist()  # adding 0 turns -0.0 into 0.0
        return [
            AuditInterval(middle, (lower, upper), (reached_lower, reached_upper), bool(rests))
            for (middle, lower, upper, reached_lower, reached_upper), rests in zip(rounded, informed, strict=True)
        ]


def _joined_bands(layout: RoundWeights, parts: Ints) -> Ints:
    band, count = layout.band.copy(), int(parts.max(initial=0)) + 1
    for number in range(int(band.max(initial=0)), 0, -1):
        here = band == number
        band[here & (totals(parts, count, layout.chance * here) < FEWEST_IN_BAND)[parts]] -= 1
    return band


def _settled_disagreements(population: Population) -> Mask:
    """The cases on which judges differ, in cells where people have labelled all that they can: a census of its own."""
    unsettled = totals(population.cell, len(population.cells), population.differ & population.drawable)
    settled: Mask = population.differ & population.known & (unsettled == 0)[population.cell]
    return settled
