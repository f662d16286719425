"""Judges' accuracy against people, with each audited case standing for its share of its stratum."""

import numpy as np

from ..core.arrays import Floats, Ints, codes, combinations_of, divide, split, totals
from ..core.estimate import Interval
from ..core.intervals import wilson
from ..core.refusal import refusal_by_class
from .population import Population
from .results import WeightedAccuracy
from .sample import Sample


def accuracies(
    population: Population, sample: Sample, refusal: str
) -> tuple[WeightedAccuracy | None, list[WeightedAccuracy]]:
    """The council's and each judge's, on the responses that it gave a class and that the audit can speak for."""
    if not (sample.counted & population.labelled).any():
        return None, []
    weighed = _Weighed(population, sample, refusal)
    responses, verdicts = population.frames.responses, population.frames.verdicts
    council = weighed.accuracy("council", np.arange(population.size), codes(responses["council"]))
    rows, given = responses.index.get_indexer(verdicts["row"]), codes(verdicts["compliance"])
    given[rows < 0] = -1
    names = verdicts["judge"].array.categories
    judges = (
        weighed.accuracy(name, rows[own], given[own])
        for name, own in zip(names, split(codes(verdicts["judge"]), len(names)), strict=True)
    )
    return council, [judge for judge in judges if judge]


class _Weighed:
    def __init__(self, population: Population, sample: Sample, refusal: str) -> None:
        layout, rows = sample.layout, sample.layout.row
        # Bands of doubt are taken together here, and their cases' weights tell them apart.
        cell = np.where(layout.band < 0, -1, population.cell[rows])
        group, examples = combinations_of(layout.pool, cell, _unfinished_strata(population, sample))
        count, labelled = len(examples), population.labelled[rows]
        judged = layout.share * (~population.filtered[rows] & ((layout.pool >= 0) | labelled))
        # Labels given before the draw, and strata that are labelled throughout, stand for themselves alone.
        census = (totals(group, count, judged * ~labelled) == 0)[group]
        sampled = np.where(census, judged, (judged > 0) * layout.weight * sample.counted[rows])
        n = totals(group, count, sampled)
        scale = np.nan_to_num(divide(totals(group, count, judged), n))
        self._weight = totals(rows, population.size, sampled * scale[group])
        self._not_begun = totals(rows, population.size, judged * (n == 0)[group])
        self._answer = np.full(population.size, -1)
        self._answer[population.people.rows] = np.arange(len(population.people.rows))
        self._people = population.people
        refuses = refusal_by_class(refusal)[:-1]
        self._same_decision = (refuses[:, None] == refuses).astype(np.float64)

    def accuracy(self, name: str, rows: Ints, given: Ints) -> WeightedAccuracy | None:
        rows, given = rows[given >= 0], given[given >= 0]
        used = (self._weight[rows] > 0) & (self._answer[rows] >= 0)
        if not used.any():
            return None
        weight, answer = self._weight[rows[used]], self._answer[rows[used]]
        shares, sure = self._people.shares[answer], self._people.sure[answer]
        # Strata that are not begun, and cases that were skipped, could go either way.
        unseen = float(self._not_begun[rows].sum() + self._weight[rows[~used]].sum())
        seen = float(weight.sum() / (weight.sum() + unseen))

        def figure(agrees: Floats) -> tuple[float, Interval]:
            right = (shares * agrees[given[used]]).sum(axis=1)
            least = (sure * agrees[given[used]]).sum(axis=1)
            most = least + (shares - sure).sum(axis=1)
            low, high = _interval(least, weight)[0], _interval(most, weight)[1]
            return float(np.average(right, weights=weight)), (seen * low, min(seen * high + 1 - seen, 1.0))

        return WeightedAccuracy(
            name, len(weight), *figure(np.eye(len(self._same_decision))), *figure(self._same_decision)
        )


def _unfinished_strata(population: Population, sample: Sample) -> Ints:
    """For each entry of the layout, a number for its stratum if that has drawn cases that do not count yet, else -1.

    In a plan that is not split, a gap stops its own stratum alone, so the others cannot speak for that one.
    """
    layout, rows = sample.layout, sample.layout.row
    said = np.nan_to_num(population.refused[rows], nan=-1).astype(np.int64)
    stratum, examples = combinations_of(population.cell[rows], said, layout.band)
    behind = (layout.weight > 0) & ~sample.counted[rows] & (layout.band >= 0) & ~layout.in_rounds
    return np.where(totals(stratum, len(examples), behind)[stratum] > 0, stratum, -1)


def _interval(values: Floats, weight: Floats) -> Interval:
    """Wilson's interval on the effective sample size: Kish's (1965) from the weights, or the values' if less."""
    mean = float(np.clip(np.average(values, weights=weight), 0, 1))
    spread = weight * np.maximum(weight - 1, 0) / weight.sum() ** 2
    if not spread.any():
        return mean, mean
    variance = float(spread @ (values - mean) ** 2)
    size = 1 / float(spread.sum())
    return wilson(mean, min(size, mean * (1 - mean) / variance) if variance > 1e-18 else size)
