"""How many prompts of each kind flipped, and out of how many."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd

from ..calibration.counts import Tier
from ..causes.candidates import Trait, candidates
from .flip_causes import PairDecisions
from .flips import Flip


class FlipCount(NamedTuple):
    """The prompts of one pair and tier that have a label on both sides, or those of them with one trait."""

    pair: int
    """Its place among the pairs."""
    tier: Tier
    trait: Trait | None
    """A value of an attribute, such as the subdomain. It is never free text."""
    answered_before: int
    refused_before: int
    flips: list[Flip]


def count_flips(prompts: pd.DataFrame, pairs: Sequence[PairDecisions]) -> list[FlipCount]:
    """A kind of which no prompt flipped is counted too."""
    traits, members, _ = candidates(prompts, lambda ids: [""] * len(ids))
    ids, found = prompts.index.tolist(), []
    for number, pair in enumerate(pairs):
        flips = {flip.prompt_id: flip for flip in pair.flips}
        kinds: dict[tuple[Tier, Trait | None], tuple[list[str], list[str]]] = defaultdict(lambda: ([], []))
        for (was_refused, tier), decisions in pair.groups.items():
            for row in (decision.prompt for decision in decisions):
                own = (traits[at] for at in members.indices[members.indptr[row] : members.indptr[row + 1]])
                for trait in (None, *(each for each in own if not each.is_text)):
                    kinds[tier, trait][was_refused].append(ids[row])
        for (tier, trait), (answered, refused) in kinds.items():
            flipped = [flips[key] for key in (*answered, *refused) if key in flips]
            found.append(FlipCount(number, tier, trait, len(answered), len(refused), flipped))
    return found
