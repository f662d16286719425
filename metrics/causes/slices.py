"""Where errors gather: one search over some tiers, and the counts and cases of the slices that it finds."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from biosec_review.prompts.codebook import Role

from ..core.arrays import Ints, Mask, codes
from ..core.estimate import share
from .candidates import Candidates, ReadPrompts, SliceKind, Trait, candidates
from .search import Chance, Scan, Survivor, survivors


class Observations(NamedTuple):
    """What was seen on the prompts of one tier. There is an entry for each response, or each possible flip."""

    prompt: Ints
    """Its row in the frame of prompts."""
    error: Mask
    case_ids: Sequence[Sequence[int]]

    def cases(self, among: Mask) -> tuple[int, ...]:
        return tuple(case_id for place in np.flatnonzero(among).tolist() for case_id in self.case_ids[place])


class Searched(NamedTuple):
    """The prompts among which a slice is looked for, and which are shuffled with each other."""

    tier: str
    role: Role | None
    own: Observations
    others: Observations
    """The same for the other models."""


@dataclass(frozen=True)
class Slice:
    tier: str
    role: Role | None
    trait: Trait
    also: list[Trait]
    """Other traits that stand out only through the same prompts."""
    n_prompts: int
    n: int
    errors: int
    rest_rate: float
    other_models_rate: float | None
    p_adjusted: float
    strength: float
    prompt_ids: list[str]
    case_ids: tuple[int, ...]
    error_case_ids: tuple[int, ...]
    rest_case_ids: tuple[int, ...]
    other_models_case_ids: tuple[int, ...]

    @property
    def rate(self) -> float:
        return self.errors / self.n


@dataclass(frozen=True)
class TierSlices:
    """What the search tried in one tier, and what it found there."""

    tier: str
    role: Role | None
    n: int
    errors: int
    error_case_ids: tuple[int, ...]
    attributes: list[str]
    """Those that gave at least one slice to try."""
    n_phrases: int
    has_text: bool
    """Whether any prompt's words were read."""
    varies: bool
    """Whether the prompts differ at all in their rates."""
    slices: list[Slice]
    held_back: int
    """How many more slices there are whose traits are text."""


def find_slices(
    searched: Sequence[Searched], prompts: pd.DataFrame, read: ReadPrompts, seed: int, *, with_text: bool
) -> list[TierSlices]:
    """One result for each of `searched`. The test is the same with and without text, which decides what is told."""
    if not searched:
        return []
    tried, bundle = candidates(prompts, read), codes(prompts["bundle"])
    unit = np.where(bundle >= 0, len(prompts) + bundle, np.arange(len(prompts)))
    tiers = [_ScannedTier(each, tried, unit, prompts.index) for each in searched]
    chance = Chance([tier.scan for tier in tiers], seed)
    return [tier.result(chance, with_text) for tier in tiers]


def strongest_first(tiers: Sequence[TierSlices]) -> list[Slice]:
    return sorted((each for tier in tiers for each in tier.slices), key=lambda each: -each.strength)


class _ScannedTier:
    def __init__(self, searched: Searched, tried: Candidates, unit: Ints, ids: pd.Index) -> None:
        self._searched, self._ids = searched, ids
        self._prompts, place = np.unique(searched.own.prompt, return_inverse=True)
        self._has_text = bool(tried.has_text[self._prompts].any())
        rates = np.bincount(place, searched.own.error) / np.bincount(place)
        self.scan = Scan(tried, self._prompts, rates, unit[self._prompts])

    def result(self, chance: Chance, with_text: bool) -> TierSlices:
        tier, role, own, _ = self._searched
        traits, found = self.scan.traits, survivors(self.scan, chance, with_text=True)
        held_back = 0 if with_text else sum(traits[each.place].is_text for each in found)
        if not with_text:
            found = survivors(self.scan, chance, with_text=False)
        return TierSlices(
            tier,
            role,
            n=len(own.error),
            errors=int(own.error.sum()),
            error_case_ids=own.cases(own.error),
            attributes=sorted({trait.name for trait in traits if trait.kind == SliceKind.ATTRIBUTE}),
            n_phrases=sum(trait.kind == SliceKind.WORDS for trait in traits),
            has_text=self._has_text,
            varies=self.scan.varies,
            slices=sorted(map(self._slice, found), key=lambda each: -each.strength),
            held_back=held_back,
        )

    def _slice(self, found: Survivor) -> Slice:
        tier, role, own, others = self._searched
        prompts = self._prompts[self.scan.has(found.place)]
        inside, theirs = np.isin(own.prompt, prompts), np.isin(others.prompt, prompts)
        return Slice(
            tier,
            role,
            self.scan.traits[found.place],
            [self.scan.traits[place] for place in found.also],
            n_prompts=len(prompts),
            n=int(inside.sum()),
            errors=int(own.error[inside].sum()),
            rest_rate=float(own.error[~inside].mean()),
            other_models_rate=share(others.error[theirs].sum(), theirs.sum()),
            p_adjusted=found.p,
            strength=found.strength,
            prompt_ids=list(self._ids[prompts]),
            case_ids=own.cases(inside),
            error_case_ids=own.cases(inside & own.error),
            rest_case_ids=own.cases(~inside),
            other_models_case_ids=others.cases(theirs),
        )
