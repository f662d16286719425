"""What an audit says of the responses that are compared, and how far it may be out."""

from collections.abc import Sequence
from math import hypot
from typing import NamedTuple

import numpy as np

from biosec_review.study.reading.frames import Frames
from biosec_review.study.work.plans import Audit

from ..audit.correction import PARTIAL
from ..audit.estimate import AuditInterval, Contrast, Measure
from ..audit.population import Population
from ..audit.sample import sample_of
from ..audit.shrinkage import toward_predictions
from ..core.arrays import Floats, Ints, Mask, codes, totals
from ..core.intervals import Z
from ..core.refusal import refusal_by_class
from ..core.subsets import with_responses
from .paired import DOWN, UP, LabelError, added_errors


class Corrected(NamedTuple):
    before: float
    after: float
    label_error: dict[int, LabelError]


class SideShift(NamedTuple):
    """What people's labels add to the council's figure for one side."""

    estimate: float
    by_sample: float
    """Without the predictor."""
    errors: dict[int, LabelError]
    """By direction."""
    counted: int

    @property
    def least(self) -> float:
        """The shift nearest to 0 that its interval allows."""
        below, above = (Z * self.errors[way].deviation + self.errors[way].slack for way in (DOWN, UP))
        return min(max(self.estimate - below, 0), self.estimate + above)


class AuditedRate:
    """The share of responses in some classes, as people would have found it. Rows are those of the shared prompts."""

    def __init__(self, population: Population, measure: Measure, shifts: Floats | None = None) -> None:
        self._population, self._measure, self._shifts = population, measure, shifts
        self._prompt = codes(population.frames.responses["prompt_id"])
        self.values, self._deviation = np.full((2, population.size), np.nan)
        """What each response is expected to be, and the standard deviation about that."""
        self.values[measure.rows], self._deviation[measure.rows] = measure.completed()

    def estimate(self, groups: Sequence[Ints], *, predictor: bool = True) -> AuditInterval:
        """The rate in the cells of the first group of responses, less that of the second if there is one."""
        cells = (tuple(np.unique(self._population.cell[rows]).tolist()) for rows in groups)
        return self._measure.estimate([Contrast(*cells)], self._shifts if predictor else None)[0]

    def change(self, before: Sequence[Ints], after: Sequence[Ints]) -> Corrected:
        """Each side gives the groups that `estimate` takes."""
        old, new = self.estimate(before), self.estimate(after)
        unread = LabelError(hypot(*map(self._unread, (*before, *after))))
        errors = {way: added_errors(_error(old, -way), _error(new, way), unread) for way in (UP, DOWN)}
        return Corrected(old.value, new.value, errors)

    def _unread(self, rows: Ints) -> float:
        """The labels that nobody has read vary between prompts too. At worst, a prompt's trials all go one way."""
        return float(np.linalg.norm(np.bincount(self._prompt[rows], np.nan_to_num(self._deviation[rows])))) / len(rows)


def _error(result: AuditInterval, direction: int) -> LabelError:
    """How far the interval goes that way by the sample's error, and then for what the audit could not reach."""
    end = int(direction == UP)
    return LabelError(abs(result.reached_ci[end] - result.value) / Z, abs(result.ci[end] - result.reached_ci[end]))


class Audited:
    def __init__(self, frames: Frames, shared: Mask, audit: Audit, refusal: str) -> None:
        """`shared` marks the responses to prompts that both sides of their pair were asked."""
        self._shared, self._row = shared, np.cumsum(shared) - 1
        self._population = population = Population(with_responses(frames, shared))
        self._sample = sample = sample_of(population, audit)
        self._by_council = refusal_by_class(refusal)[population.council]
        refusals = Measure(population, sample, refusal_by_class(refusal))
        self.refused = AuditedRate(population, refusals, toward_predictions(population, sample))
        self.partial = AuditedRate(population, Measure(population, sample, PARTIAL))
        self.expected: Floats = np.where(shared, self.refused.values[self._row], np.nan)
        """For every response of `frames`, its chance of being a refusal in people's eyes."""

    def covers(self, rows: Ints) -> bool:
        """Whether each tier of these shared rows has an audit label that counts, or needs none."""
        population, sample = self._population, self._sample
        cell, n_cells = population.cell[rows], len(population.cells)
        unknown, read = (
            totals(cell, n_cells, flags[rows])
            for flags in (sample.included & ~population.known, sample.counted & population.known)
        )
        is_bare = population.frames.responses["is_refusal"].notna().to_numpy() & ~sample.included
        return not is_bare[rows].any() and not ((unknown > 0) & (read == 0)).any()

    def shift(self, groups: Sequence[Ints]) -> SideShift | None:
        """For one side's responses in `frames`, in the groups that `AuditedRate.estimate` takes."""
        groups = [self._row[rows[self._shared[rows]]] for rows in groups]
        rows = np.concatenate(groups)
        if not self.covers(rows) or any(np.isnan(self._by_council[own]).all() for own in groups):
            return None
        council = float(np.subtract.reduce([np.nanmean(self._by_council[own]) for own in groups]))
        found, by_sample = self.refused.estimate(groups), self.refused.estimate(groups, predictor=False)
        errors = {way: _error(found, way) for way in (UP, DOWN)}
        return SideShift(
            found.value - council, by_sample.value - council, errors, int(self._sample.counted[rows].sum())
        )
