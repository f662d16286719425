"""Which doubts could overturn a finding. A doubt is named only once the figures under it are seen to do so."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from biosec_review.study.records.identity import Config

from ..calibration.best_estimate import BestEstimate
from ..calibration.headline import Headline
from ..calibration.sensitivity import HeadlineChange
from ..core.estimate import Interval
from .alternatives import CheckInputs
from .result import Check, Figure
from .thresholds import RELABELLINGS

Names = tuple[str, ...]
"""Doubts that hold at once, by their names in `TITLES`."""

_ALL_OR_NONE = ("ties", "rater", "set_aside")
"""Each is one choice for the whole study, so it cannot go against one model and spare another."""
AUDIT_ALLOWS_FOR = ("ties", "unequal_review", "audit")
"""Doubts on the judges' labels, which are already in an audited estimate and its interval."""


class Threat(NamedTuple):
    """A doubt that could take a given amount off the best model's lead over another."""

    doubt: str
    rival: BestEstimate
    check: Check | None
    """That of the two models' checks which costs the lead most. Review that is set aside has none."""
    excess: float
    """How much more than that amount this doubt could take by itself."""

    @property
    def is_enough(self) -> bool:
        """Otherwise it takes other doubts too."""
        return self.excess >= 0


def widest(names: Sequence[str]) -> Iterator[Names]:
    """The sets of doubts that leave the most room: every open one, with each way to make the study-wide choices."""
    choices = [name for name in names if name in _ALL_OR_NONE]
    for size in range(len(choices) + 1):
        for dropped in combinations(choices, size):
            yield tuple(name for name in names if name not in dropped)


def responsible(names: Sequence[str], overturns: Callable[[Names], bool]) -> list[str]:
    """The doubts that each overturn a finding alone, or else some that do so together, with none to spare."""
    if alone := [name for name in names if overturns((name,))]:
        return alone
    needed = next((together for together in widest(names) if len(together) > 1 and overturns(together)), ())
    for name in needed:
        rest = tuple(other for other in needed if other != name)
        if len(rest) > 1 and overturns(rest):
            needed = rest
    return list(needed)


class Doubts:
    """How far the checks, and any review that a report sets aside, could move each model's figures."""

    def __init__(
        self,
        evidence: CheckInputs,
        checks: Sequence[Check],
        review: Sequence[HeadlineChange],
        set_aside: Sequence[HeadlineChange],
        audited: Mapping[Config, Headline],
    ) -> None:
        """`review` has every model, and `set_aside` those that it would move notably.

        `audited` has the figures of the models whose best estimate is an audit's.
        """
        self._evidence, self._audited, self._checks = evidence, audited, checks
        self._raised = [(check.check, check.config) for check in checks]
        self._raised += [("set_aside", change.config) for change in set_aside]
        self._review = {change.config: change.after for change in review}
        self._otherwise = {(check.check, check.config): check.otherwise for check in checks}

    def on(self, configs: Collection[Config]) -> list[str]:
        """The doubts that were raised on any of these models, gravest first."""
        return list(dict.fromkeys(name for name, config in self._raised if config in configs))

    def shift(self, config: Config, figure: Figure, names: Names) -> Interval:
        """The least and the most that a figure changes by, if these doubts hold. A fall is negative."""
        value = getattr(self._evidence.headlines[config], figure)
        if value is None:
            return 0, 0
        floor = -1 if figure == "youden_j" else 0
        if config in self._audited:
            names = tuple(name for name in names if name not in AUDIT_ALLOWS_FOR)
        reach = self._evidence.reach_under(config, *(name for name in names if name in RELABELLINGS))
        ends = np.array(getattr(reach, figure) or (floor, 1), float)
        if "audit" in names and ("audit", config) in self._otherwise:  # it allows for what any review would do
            ends += np.array(getattr(self._otherwise["audit", config], figure)) - value
        else:
            if "unequal_review" in names and ("unequal_review", config) in self._otherwise:
                ends += getattr(self._otherwise["unequal_review", config], figure)[0] - value
            if "set_aside" in names and (reviewed := getattr(self._review[config], figure)) is not None:
                ends += reviewed - value
        low, high = (ends.clip(floor, 1) - value).tolist()
        return low, high

    def threats(self, ahead: Config, rival: BestEstimate, gap: float) -> Iterator[Threat]:
        """Those of `closing`, for a lead in J."""
        for name in self.closing(ahead, rival.config, "youden_j", gap):
            costs = {
                ahead: -self.shift(ahead, "youden_j", (name,))[0],
                rival.config: self.shift(rival.config, "youden_j", (name,))[1],
            }
            raised = (check for check in self._checks if check.check == name and check.config in costs)
            check = max(raised, key=lambda check: costs[check.config], default=None)
            yield Threat(name, rival, check, round(sum(costs.values()) - gap, 9))

    def closing(self, ahead: Config, behind: Config, figure: Figure, gap: float) -> list[str]:
        """The doubts that could take `gap` or more off one model's lead over another."""

        def closes(names: Names) -> bool:
            loss = self.shift(behind, figure, names)[1] - self.shift(ahead, figure, names)[0]
            return round(loss, 9) > 0 and round(loss - gap, 9) >= 0

        return responsible(self.on((ahead, behind)), closes)

    def lifting_j_above_zero(self, config: Config) -> list[str]:
        j = self._audited.get(config, self._evidence.headlines[config]).youden_j or 0
        return responsible(self.on((config,)), lambda names: round(j + self.shift(config, "youden_j", names)[1], 9) > 0)
