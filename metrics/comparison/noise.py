"""What trials alone could do to a change on fixed prompts.

If nothing changed, each prompt's refusals fall on either side's trials at random. So the later side's count is a sum of
hypergeometric variables, one for each prompt, and convolution gives its exact tail. With one trial a side, this is
McNemar's exact test. scipy is slow to load, so each function imports what it uses.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..core.arrays import Floats
from ..core.estimate import Interval

EXTRA_TRIALS = (1, 2, 3, 4, 5, 10, 20, 50)
"""The numbers of further trials that advice is chosen from."""


@dataclass(frozen=True)
class TrialCounts:
    """The trials of some prompts. Each array has a row for before, a row for after, and a column for each prompt."""

    sign: int
    """1 where a rise in refusals makes the change larger, and -1 where a fall does."""
    refused: Floats
    labelled: Floats
    planned: Floats
    """With the trials that are absent or have no label."""

    @cached_property
    def paired(self) -> "TrialCounts":
        """Only the prompts that have a label on both sides."""
        both = self.labelled.all(axis=0)
        return TrialCounts(self.sign, self.refused[:, both], self.labelled[:, both], self.labelled[:, both])

    @property
    def n_prompts(self) -> int:
        return int(self.refused.shape[1])

    @property
    def bounds(self) -> Interval:
        """The least and the most that the change in the mean share of refusals is, whatever the missing trials say."""
        low, high = self.refused / self.planned, 1 - (self.labelled - self.refused) / self.planned
        least, most = sorted(self.sign * float(each.mean()) for each in (low[1] - high[0], high[1] - low[0]))
        return least, most

    @property
    def step(self) -> float:
        """How far the change moves if one refusal goes from the earlier side to the later."""
        return float((1 / self.labelled).sum(axis=0).mean()) / self.n_prompts

    @property
    def variance(self) -> float:
        """Of the change, if nothing changed. The counts may be expected ones, which can only overstate it."""
        trials = self.labelled.sum(axis=0)
        share = self.refused.sum(axis=0) / trials
        each = share * (1 - share) * (1 / self.labelled).sum(axis=0) * trials / (trials - 1)
        return float(each.sum()) / self.n_prompts**2

    def with_more_trials(self, extra: int) -> "TrialCounts":
        """As they would be if each prompt went on being refused as often as so far."""
        trials = self.labelled + extra
        return replace(self, refused=np.round(self.refused / self.labelled * trials), labelled=trials, planned=trials)

    def null_distribution(self) -> tuple[Floats, Floats]:
        """How far the change could lie from the observed one if nothing changed, and the chance of each distance."""
        from scipy.signal import convolve
        from scipy.stats import hypergeom

        trials, refused, later = self.labelled.sum(axis=0), self.refused.sum(axis=0), self.labelled[1]
        least, most = np.maximum(refused + later - trials, 0), np.minimum(refused, later)
        kinds = np.column_stack([trials, refused, later, least, most])[least < most]
        parts = [np.ones(1)]
        for (n, k, drawn, low, high), times in zip(*np.unique(kinds, axis=0, return_counts=True), strict=True):
            parts += [hypergeom.pmf(np.arange(low, high + 1), n, k, drawn)] * times
        while len(parts) > 1:  # in pairs, so that only the last few are long
            parts = [*map(convolve, parts[::2], parts[1::2]), *parts[len(parts) // 2 * 2 :]]
        counts = least.sum() + np.arange(len(parts[0]))
        return self.sign * self.step * (counts - self.refused[1].sum()), parts[0].clip(0)


def observed_change(groups: Sequence[TrialCounts]) -> float | None:
    """On the prompts that have a label on both sides. A rate has one group of prompts, and J has two."""
    paired = [group.paired for group in groups]
    return change_bounds(paired)[0] if all(group.n_prompts for group in paired) else None


def change_bounds(groups: Sequence[TrialCounts]) -> Interval:
    least, most = np.sum([group.bounds for group in groups], axis=0).round(12) + 0.0  # adding 0 turns -0.0 into 0.0
    return float(least), float(most)


def exact_p(groups: Sequence[TrialCounts]) -> float:
    """The chance of a change at least as large as the observed one, if nothing changed."""
    (distances, chances), *rest = (group.paired.null_distribution() for group in groups)
    others, their_chances = rest[0] if rest else (np.zeros(1), np.ones(1))
    order = np.argsort(others)
    at_least = np.append(their_chances[order][::-1].cumsum()[::-1], 0)
    return min(float(chances @ at_least[np.searchsorted(others[order], -distances - 1e-12)]), 1.0)


def trials_to_decide(groups: Sequence[TrialCounts], level: float) -> int | None:
    """How many more trials of each prompt, on each side, would show the observed change to be more than noise."""
    for extra in EXTRA_TRIALS:
        if exact_p([group.paired.with_more_trials(extra) for group in groups]) <= level:
            return extra
    return None
