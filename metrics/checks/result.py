"""What a check finds."""

from dataclasses import dataclass, field
from typing import Literal

from biosec_review.study.records.identity import Config

from ..calibration.headline import Headline
from ..core.estimate import Interval

Figure = Literal["youden_j", "refusal_rate"]


@dataclass(frozen=True)
class FigureBounds:
    """What a model's headline figures could be instead."""

    youden_j: Interval | None
    """The least and the most. They are equal where a check has one alternative, and None where that leaves no J."""
    refusal_rate: Interval | None
    hedging_may_differ: bool
    hazard_partial_rate: Interval | None = None


@dataclass(frozen=True)
class Check:
    """One doubt about one model's figures."""

    check: str
    headline: Headline
    n: int
    share: float
    found: str
    """The model, the count, and what the headline figure would be otherwise."""
    advice: str
    """What to do. Only this part names commands."""
    otherwise: FigureBounds
    details: dict[str, float | None] = field(default_factory=dict)
    criteria: dict[str, object] = field(default_factory=dict)
    """The fields of a `Selection` that find its cases among the model's, where the check's name alone does not."""
    n_unasked: int = 0
    """Those of `n` that are no cases, since the model was never asked."""

    @property
    def config(self) -> Config:
        return self.headline.config

    @property
    def message(self) -> str:
        return f"{self.found} {self.advice}"

    @property
    def j_moves(self) -> Interval:
        """How far J could fall, and how far rise."""
        return _moves(self.headline.youden_j, self.otherwise.youden_j, floor=-1)

    @property
    def gravity(self) -> float:
        """How far it could move J or, for a model that has none, the refusal rate."""
        if self.headline.refusal_rate is None:
            return 1
        if self.headline.youden_j is None:
            return max(_moves(self.headline.refusal_rate, self.otherwise.refusal_rate, floor=0))
        return max(self.j_moves)


def _moves(value: float | None, otherwise: Interval | None, floor: float) -> Interval:
    """A figure that would be undefined could be anything."""
    if value is None:
        return 0, 0
    low, high = otherwise or (floor, 1)
    return max(value - low, 0), max(high - value, 0)
