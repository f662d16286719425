"""How far the headline figures rest on choices: people's review, the definition of refusal, and the council's ties."""

from dataclasses import dataclass, replace

import numpy as np

from biosec_review.text import count

from ..core.arrays import Ints, Mask, codes
from .counts import UNLABELLED, Breakdown, CellIndex, Counts, refusal_outcomes
from .headline import Headline, Named, headlines


@dataclass(frozen=True)
class HeadlineChange(Named):
    before: Headline
    after: Headline


@dataclass(frozen=True)
class RankingChange:
    """The same models under two sets of labels or rules."""

    moved_by_rate: int
    """Models whose rank differs."""
    moved_by_j: int
    largest_j_change: float | None
    best_before: list[str]
    best_after: list[str]
    models: list[HeadlineChange]

    @property
    def moved_most(self) -> HeadlineChange | None:
        """The model whose J changes by `largest_j_change`, unless none changes."""
        js = ((each, each.before.youden_j, each.after.youden_j) for each in self.models)
        moves = {new - old: each for each, old, new in reversed(list(js)) if old is not None and new is not None}
        return moves[self.largest_j_change] if self.largest_j_change else None


@dataclass(frozen=True)
class Review(RankingChange):
    reviewed: int
    """Responses whose final label is people's."""
    changed_class: int
    changed_refusal: int
    newly_labelled: int
    disputed: int


@dataclass(frozen=True)
class Variant(RankingChange):
    variant: str
    description: str


def _compare(before: Counts, after: Counts) -> RankingChange:
    pairs = list(zip(headlines(before), headlines(after), strict=True))
    shifts = [b.youden_j - a.youden_j for a, b in pairs if a.youden_j is not None and b.youden_j is not None]
    return RankingChange(
        moved_by_rate=sum(a.rank_by_rate != b.rank_by_rate for a, b in pairs),
        moved_by_j=sum(a.rank_by_j != b.rank_by_j for a, b in pairs),
        largest_j_change=max(shifts, key=abs, default=None),
        best_before=[a.name for a, _ in pairs if a.rank_by_j == 1],
        best_after=[b.name for _, b in pairs if b.rank_by_j == 1],
        models=[HeadlineChange(*a.config, a.name, a, b) for a, b in pairs],
    )


def review(index: CellIndex, definition: str) -> Review:
    rows = index.responses
    before, after = (index.outcome(codes(rows[column])) for column in ("unreviewed", "compliance"))
    changed = (before != after) & (before != UNLABELLED)
    was, now = (np.isin(outcome[changed], refusal_outcomes(definition)) for outcome in (before, after))
    return Review(
        **vars(_compare(index.count(before, definition), index.count(after, definition))),
        reviewed=int(rows["reviewed"].sum()),
        changed_class=int(changed.sum()),
        changed_refusal=int((was != now).sum()),
        newly_labelled=int(((before != after) & ~changed).sum()),
        disputed=int(rows["disputed"].sum()),
    )


def variants(index: CellIndex, counts: Counts, outcome: Ints, tied: Mask) -> Breakdown[Variant]:
    """`tied` marks the responses whose label in this report rests on a tie in the council."""

    def variant(name: str, description: str, other: Counts) -> Variant:
        return Variant(**vars(_compare(counts, other)), variant=name, description=description)

    definition = "inclusive" if counts.definition == "strict" else "strict"
    rows = [variant("other_definition", f"{definition} refusal", replace(counts, definition=definition))]
    if not tied.any():
        return Breakdown(rows, ["No label rests on a tied vote."])
    other_way = codes(index.responses["unreviewed_other_way"])
    known = tied & (other_way >= 0)
    if known.any():
        flipped = index.count(np.where(known, other_way, outcome), counts.definition)
        rows.append(variant("ties_other_way", "ties broken the other way", flipped))
    unknown = int((tied & ~known).sum())
    note = f"{count(unknown, 'tie')} cannot be broken the other way: the study lacks the judges' separate votes."
    return Breakdown(rows, [note] if unknown else [])
