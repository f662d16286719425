"""The search for slices of a tier in which an outcome gathers, and the permutation test over the whole of it.

A slice's strength is the likelihood ratio of Kulldorff's scan statistic, with each prompt counted once. Its p is the
share of shuffles whose strongest slice, anywhere in the search, is as strong (Westfall and Young's maximum statistic).
"""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import rel_entr

from ..core.arrays import Floats, Ints, Mask
from ..core.resampling import blocks
from .candidates import LEAST_PROMPTS, Candidates, SliceKind

SHUFFLES = 1999
LEVEL = 0.04
"""The promise is 5%. The rest is a margin, since real prompts are never perfectly exchangeable."""
SAME_SLICE = 0.7
"""Words restate an attribute if this share of the prompts that have either have both."""
_ROUNDING = 1e-9


class Scan:
    """The candidate slices of some prompts of one tier, each prompt with one outcome from 0 to 1."""

    def __init__(self, candidates: Candidates, prompts: Ints, outcome: Floats, unit: Ints) -> None:
        """`prompts` are rows of the candidates. Those with one number in `unit` are shuffled as one."""
        members = candidates.members[prompts]
        sizes = np.asarray(members.sum(axis=0), np.int64)
        tried = np.flatnonzero((sizes >= LEAST_PROMPTS) & (sizes <= len(prompts) - LEAST_PROMPTS))
        tried = tried[np.argsort(sizes[tried], kind="stable")]
        self.traits = [candidates.traits[column] for column in tried]
        self._members, self._sizes = members[:, tried].T.tocsr(), sizes[tried]
        self._outcome, self._unit = outcome, unit
        self.varies = bool(np.ptp(outcome) > _ROUNDING)
        mean = outcome.mean()
        # Shares of several trials vary less than yes or no would. To allow for that puts all tiers on one scale.
        self._dispersion = outcome.var() / (mean * (1 - mean)) if self.varies else np.inf

    def has(self, place: int) -> Mask:
        """Which of the prompts have the trait at this place."""
        found: Mask = self._members[[place]].toarray()[0] > 0
        return found

    def overlaps(self, prompts: Mask) -> Floats:
        """For each slice, the share of the prompts in it or among these that are in both."""
        both = self._members @ prompts.astype(np.float64)
        return np.asarray(both / (self._sizes + prompts.sum() - both))

    def strengths(self, without: Mask | None = None) -> Floats:
        """Of each slice, once the prompts of `without` are taken out of the tier."""
        kept = np.ones(len(self._outcome)) if without is None else (~without).astype(np.float64)
        outcome = self._outcome * kept
        return self._strength(self._members @ outcome, self._members @ kept, outcome.sum(), kept.sum())

    def strongest_by_chance(self, generator: np.random.Generator) -> Floats:
        """The greatest strength in each shuffle. Of the slices of one size, it can only be the one with most errors."""
        if not (self.traits and self.varies):
            return np.zeros(SHUFFLES)
        sizes, starts = np.unique(self._sizes, return_index=True)
        found = []
        for block in blocks(SHUFFLES, max(self._members.shape)):
            sums = self._members @ self._shuffled(generator, block.stop - block.start)
            most = np.maximum.reduceat(sums, starts)
            found.append(self._strength(most, sizes[:, None], self._outcome.sum(), len(self._outcome)).max(axis=0))
        return np.concatenate(found)

    def _shuffled(self, generator: np.random.Generator, times: int) -> Floats:
        """A column for each shuffle. Units of one size change places, and the prompts within each unit do too."""
        shuffled = np.empty((len(self._outcome), times))
        for units in _units_by_size(self._unit):
            order = generator.permuted(np.tile(np.arange(len(units)), (times, 1)), axis=1)
            moved = generator.permuted(units[order], axis=2) if units.shape[1] > 1 else units[order]
            shuffled[units.ravel()] = self._outcome[moved.reshape(times, -1).T]
        return shuffled

    def _strength(self, errors: Floats, size: NDArray[Any], all_errors: float, all_prompts: float) -> Floats:
        """0 for a slice whose rate is no higher than that of the rest."""
        rest, mean = all_prompts - size, all_errors / max(all_prompts, 1)
        inside, outside = errors / np.maximum(size, 1), (all_errors - errors) / np.maximum(rest, 1)
        if not _ROUNDING < mean < 1 - _ROUNDING:
            return np.zeros(inside.shape)
        ratio = size * _divergence(inside, mean) + rest * _divergence(outside, mean)
        return np.where((inside > outside + _ROUNDING) & (rest > 0), ratio / self._dispersion, 0)


def _divergence(rate: Floats, mean: float) -> Floats:
    rate = np.clip(rate, 0, 1)
    return np.asarray(rel_entr(rate, mean) + rel_entr(1 - rate, 1 - mean))


def _units_by_size(unit: Ints) -> Iterator[Ints]:
    """For each size, a table with a row of places for each unit of that size."""
    order = np.argsort(unit, kind="stable")
    size = np.bincount(unit)[unit[order]]
    for each in np.unique(size):
        yield order[size == each].reshape(-1, each)


class Chance:
    """How strong the strongest slice of a whole search is when the outcomes have nothing to do with the traits."""

    def __init__(self, scans: Sequence[Scan], seed: int) -> None:
        generator = np.random.default_rng(seed)
        strongest = [scan.strongest_by_chance(generator) for scan in scans]
        self._strongest = np.sort(np.max([np.zeros(SHUFFLES), *strongest], axis=0))

    def p(self, strengths: Floats) -> Floats:
        weaker = np.searchsorted(self._strongest, strengths * (1 - 1e-6) - _ROUNDING)
        return np.asarray((1 + SHUFFLES - weaker) / (1 + SHUFFLES))


class Survivor(NamedTuple):
    place: int
    """Among the traits of its scan."""
    strength: float
    p: float
    also: list[int]
    """The places of the slices that passed the test only through this one's prompts, the nearest first."""


def survivors(scan: Scan, chance: Chance, *, with_text: bool) -> list[Survivor]:
    """The slices that pass the test, told once: each must pass it again without the prompts of those before it."""
    strength = scan.strengths()
    p = chance.p(strength)
    passed = np.flatnonzero(p <= LEVEL).tolist()
    passed = [place for place in passed if with_text or not scan.traits[place].is_text]

    def preference(place: int) -> tuple[float, bool, int, int]:
        """Of equals, an attribute, then the fewest words, then the longest, which is least often a mere "the"."""
        trait = scan.traits[place]
        return -round(strength[place], 6), trait.kind == SliceKind.WORDS, trait.value.count(" "), -len(trait.value)

    passed.sort(key=preference)
    left = passed
    told: dict[int, Floats] = {}
    covered: Mask | None = None
    while left:
        best, overlap = left[0], scan.overlaps(scan.has(left[0]))
        if scan.traits[best].kind == SliceKind.WORDS:
            attributes = (place for place in left if scan.traits[place].kind == SliceKind.ATTRIBUTE)
            best = next((place for place in attributes if overlap[place] >= SAME_SLICE), best)
        told[best] = scan.overlaps(scan.has(best))
        covered = scan.has(best) if covered is None else covered | scan.has(best)
        stands = chance.p(scan.strengths(without=covered)) <= LEVEL
        left = [place for place in left if stands[place] and told[best][place] < SAME_SLICE]

    also: dict[int, list[int]] = {place: [] for place in told}
    for place in passed:
        if place not in told:
            nearest = max(told, key=lambda each: told[each][place])
            if told[nearest][place] > 0:
                also[nearest].append(place)
    return [
        Survivor(place, float(strength[place]), float(p[place]), sorted(others, key=lambda each: -told[place][each]))
        for place, others in also.items()
    ]
