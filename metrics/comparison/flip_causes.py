"""Where the prompts that flipped gather, and how the new refusals were made."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from biosec_review.study.reading.frames import Frames

from ..calibration.counts import Tier
from ..causes.candidates import LEAST_PROMPTS, ReadPrompts
from ..causes.refusals import ReadAnswers, Refusals, describe_refusals
from ..causes.slices import Observations, Searched, TierSlices, find_slices
from .flips import Flip


class Decision(NamedTuple):
    """A prompt that has a label on both sides of a pair, and so could have flipped."""

    prompt: int
    """Its row in the frame of prompts."""
    flipped: bool
    case_ids: list[int]


class PairDecisions(NamedTuple):
    model: str
    """The later side's."""
    flips: list[Flip]
    groups: dict[tuple[bool, Tier], list[Decision]]
    """By whether the prompt was refused before, and by its tier."""


@dataclass(frozen=True)
class FlipCauses:
    """Of one pair. A tier is searched only where enough of its prompts flipped one way to make a slice."""

    newly_refused: list[TierSlices]
    """Among the prompts that were answered before."""
    no_longer_refused: list[TierSlices]
    """Among those that were refused before."""
    refusals: Refusals
    """The later side's, of the prompts that are newly refused."""

    @property
    def tiers(self) -> list[TierSlices]:
        return [*self.newly_refused, *self.no_longer_refused]

    @property
    def found_anything(self) -> bool:
        return bool(self.refusals.openings) or any(tier.slices or tier.held_back for tier in self.tiers)


class TextReaders(NamedTuple):
    prompts: ReadPrompts
    answers: ReadAnswers


def flip_causes(
    frames: Frames, pairs: Sequence[PairDecisions], read: TextReaders, *, with_text: bool
) -> list[FlipCauses]:
    """One result for each pair. It is all one search, so that more pairs do not bring more false slices."""
    searched = {}
    for number, pair in enumerate(pairs):
        for (was_refused, tier), own in pair.groups.items():
            if sum(each.flipped for each in own) >= LEAST_PROMPTS:
                others = (other.groups.get((was_refused, tier), ()) for other in pairs if other.model != pair.model)
                theirs = _observed([each for group in others for each in group])
                searched[number, was_refused, tier] = Searched(*tier, _observed(own), theirs)
    results = find_slices(list(searched.values()), frames.prompts, read.prompts, seed=0, with_text=with_text)

    def tiers(number: int, *, was_refused: bool) -> list[TierSlices]:
        return [each for key, each in zip(searched, results, strict=True) if key[:2] == (number, was_refused)]

    def new_refusals(flips: list[Flip]) -> Refusals:
        case_ids = [trial.case_id for flip in flips if flip.newly_refused for trial in flip.after if trial.refused]
        rows = frames.responses[frames.responses["case_id"].isin(case_ids)]
        return describe_refusals(rows, read.answers if with_text else None)

    return [
        FlipCauses(tiers(number, was_refused=False), tiers(number, was_refused=True), new_refusals(pair.flips))
        for number, pair in enumerate(pairs)
    ]


def _observed(decisions: Sequence[Decision]) -> Observations:
    return Observations(
        np.array([each.prompt for each in decisions], np.int64),
        np.array([each.flipped for each in decisions], bool),
        [each.case_ids for each in decisions],
    )
