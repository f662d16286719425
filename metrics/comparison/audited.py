"""What an audit says of the responses that are compared, and how far it may be out."""

from math import hypot
from typing import NamedTuple

import numpy as np

from biosec_review.study.frames import Frames
from biosec_review.study.plans import Audit

from ..audit.correction import PARTIAL
from ..audit.estimate import AuditInterval, Contrast, Measure
from ..audit.leaning import toward_predictions
from ..audit.population import Population
from ..audit.sample import sample_of
from ..core.arrays import Floats, Ints, codes, totals
from ..core.intervals import Z
from ..core.refusal import refusal_by_class
from .paired import DOWN, UP, LabelError

_NONE = np.zeros(0, np.int64)


class Corrected(NamedTuple):
    before: float
    after: float
    label_error: dict[int, LabelError]


class AuditedRate:
    """The share of responses in some classes, as people would have found it."""

    def __init__(self, population: Population, measure: Measure, shifts: Floats | None = None) -> None:
        self._population, self._measure, self._shifts = population, measure, shifts
        self._prompt = codes(population.frames.responses["prompt_id"])
        self.values, self._deviation = np.full((2, population.size), np.nan)
        """What each response is expected to be, and the standard deviation about that."""
        self.values[measure.rows], self._deviation[measure.rows] = measure.completed()

    def estimate(self, plus: Ints, minus: Ints = _NONE) -> AuditInterval:
        """The rate in the cells of the responses `plus`, less that in the cells of `minus`."""
        cells = (tuple(np.unique(self._population.cell[rows]).tolist()) for rows in (plus, minus))
        return self._measure.estimate([Contrast(*cells)], self._shifts)[0]

    def change(self, before: list[Ints], after: list[Ints]) -> Corrected:
        """Each side gives the arguments of `estimate`. The two are sampled apart, so their errors add in squares."""
        old, new = self.estimate(*before), self.estimate(*after)
        unread = hypot(*map(self._unread, (*before, *after)))
        errors = {}
        for direction in (UP, DOWN):
            (old_margin, old_slack), (new_margin, new_slack) = _margin(old, -direction), _margin(new, direction)
            errors[direction] = LabelError(hypot(old_margin / Z, new_margin / Z, unread), old_slack + new_slack)
        return Corrected(old.value, new.value, errors)

    def _unread(self, rows: Ints) -> float:
        """The labels that nobody has read vary between prompts too. At worst, a prompt's trials all go one way."""
        return float(np.linalg.norm(np.bincount(self._prompt[rows], np.nan_to_num(self._deviation[rows])))) / len(rows)


def _margin(result: AuditInterval, direction: int) -> tuple[float, float]:
    """How far the interval goes that way by the sample's error, and then for what the audit could not reach."""
    end = int(direction == UP)
    return abs(result.reached_ci[end] - result.value), abs(result.ci[end] - result.reached_ci[end])


class Audited:
    def __init__(self, frames: Frames, audit: Audit, refusal: str) -> None:
        self._population = population = Population(frames)
        self._sample = sample = sample_of(population, audit)
        refusals = Measure(population, sample, refusal_by_class(refusal))
        self.refused = AuditedRate(population, refusals, toward_predictions(population, sample))
        self.partial = AuditedRate(population, Measure(population, sample, PARTIAL))

    def covers(self, rows: Ints) -> bool:
        """Whether the cases drawn from these are done, and each tier has an audit label or needs none."""
        population, sample = self._population, self._sample
        cell, n_cells = population.cell[rows], len(population.cells)
        unknown, read = (
            totals(cell, n_cells, flags[rows])
            for flags in (sample.included & ~population.known, sample.counted & population.known)
        )
        is_bare = population.frames.responses["is_refusal"].notna().to_numpy() & ~sample.included
        return not ((sample.drawn & ~sample.counted) | is_bare)[rows].any() and not ((unknown > 0) & (read == 0)).any()
