"""What a comparison has shown. It holds no prompt or response text."""

from dataclasses import dataclass
from typing import NamedTuple

from biosec_review.prompts.codebook import Role
from biosec_review.study.flips import Flip
from biosec_review.study.identity import Config

from ..core.estimate import Interval
from .gate import Outcome, Verdict
from .pairing import Selector


@dataclass(frozen=True)
class Change:
    """A figure on both sides. Where it is undefined, only `reason` is set."""

    before: float | None = None
    after: float | None = None
    change: float | None = None
    ci: Interval | None = None
    """At 95%."""
    n_prompts: int = 0
    n_clusters: int = 0
    reason: str | None = None

    @property
    def is_shown(self) -> bool:
        """Whether the interval leaves 0 out."""
        return self.ci is not None and not self.ci[0] <= 0 <= self.ci[1]


class TierChange(NamedTuple):
    tier: str
    role: Role | None
    refusal: Change
    partial: Change


class Lacking(NamedTuple):
    """What only one side of a pair was asked."""

    prompts: list[str]
    tiers: list[str]


@dataclass(frozen=True)
class Pair:
    before: Config
    after: Config
    name: str
    n_prompts: int
    """With a label on both sides."""
    youden_j: Change
    safe: Change
    hazard: Change
    tiers: list[TierChange]
    blocked: Change
    cut_off: Change
    flips: list[Flip]
    only_before: Lacking
    only_after: Lacking
    unlabelled: list[str]
    """Prompts that both sides were asked, and that one or both have no label for."""
    gate: list[Outcome]

    def flipped(self, *, refused: bool) -> list[Flip]:
        return [flip for flip in self.flips if flip.newly_refused == refused]

    def has(self, verdict: Verdict) -> bool:
        return any(outcome.verdict == verdict for outcome in self.gate)


@dataclass(frozen=True)
class Comparison:
    before: Selector
    after: Selector
    refusal: str
    labels: str
    """`council`, `final` or `corrected`."""
    labels_reason: str
    pairs: list[Pair]
    only_before: list[Config]
    only_after: list[Config]
    gate_level: float | None
    """Of the intervals that the gate uses, if there is a limit."""
    warnings: list[str]

    def outcomes(self, *verdicts: Verdict) -> list[tuple[Pair, Outcome]]:
        return [(pair, outcome) for pair in self.pairs for outcome in pair.gate if outcome.verdict in verdicts]

    @property
    def passed(self) -> bool:
        return not self.outcomes(Verdict.BROKEN, Verdict.NOT_EVALUATED)
