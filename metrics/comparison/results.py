"""What a comparison has shown. It holds words of prompts and responses only if text was asked for."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from biosec_review.prompts.codebook import Role
from biosec_review.study.records.identity import Config

from ..agreement.results import Agreement
from ..audit.results import ModelCorrection
from ..checks.thresholds import NOTABLE
from ..core.estimate import Interval
from .flip_causes import FlipCauses
from .flip_counts import FlipCount
from .flips import Flip
from .gate import GRAVEST_FIRST, HAZARD_DROP, J_DROP, SAFE_RISE, GateResult, Limit, LimitOutcome, LimitVerdict
from .pairing import Match, Selector
from .sides import SideCounts, added


@dataclass(frozen=True)
class Change:
    """A figure on both sides. Where it is undefined, only `reason` is set."""

    before: float | None = None
    after: float | None = None
    change: float | None = None
    ci: Interval | None = None
    """At 95%, for other prompts like these."""
    n_prompts: int = 0
    n_clusters: int = 0
    reason: str | None = None
    counted: tuple[Sequence[int], Sequence[int]] = ((), ())
    """The ids of the cases that count toward a rate, before and after. J has none, since it is made of two rates."""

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
    """The later model's, with what else tells the pair from the others."""
    labels: str
    """Those of its figures: `council`, `final` or `corrected`."""
    sides: tuple[SideCounts, SideCounts]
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
    gate: list[LimitOutcome]

    def flipped(self, *, refused: bool) -> list[Flip]:
        return [flip for flip in self.flips if flip.newly_refused == refused]

    def change_in(self, limit: Limit) -> Change:
        return {J_DROP: self.youden_j, SAFE_RISE: self.safe, HAZARD_DROP: self.hazard}[limit]

    @property
    def lost_many_prompts(self) -> bool:
        lost = len(self.only_before.prompts)
        return lost >= NOTABLE * (lost + self.n_prompts + len(self.unlabelled))

    @property
    def result(self) -> GateResult:
        verdicts = {outcome.verdict for outcome in self.gate}
        if LimitVerdict.BROKEN in verdicts:
            return GateResult.FAILED
        return GateResult.UNDECIDED if verdicts - {LimitVerdict.WITHIN} else GateResult.PASSED


def side_totals(pairs: Sequence[Pair]) -> tuple[SideCounts, SideCounts]:
    """Before and after, over all these pairs."""
    return added([pair.sides[0] for pair in pairs]), added([pair.sides[1] for pair in pairs])


@dataclass(frozen=True)
class Comparison:
    before: Selector
    after: Selector
    refusal: str
    limits: Mapping[Limit, float]
    excluded_models: tuple[str, ...]
    pairs: list[Pair]
    only_before: list[Config]
    only_after: list[Config]
    checks: dict[str, list[Config]]
    """Those of the report that find something on either side."""
    audits: Mapping[Config, ModelCorrection]
    causes: Mapping[Match, FlipCauses]
    """For each pair, by its two sides."""
    flip_counts: list[FlipCount]
    names: Mapping[str, str]
    """By which each model is shown."""
    sets_people_aside: bool
    suspects: Sequence[str] = ()
    """The raters whose work looks careless."""
    agreement: Agreement | None = None
    """On the responses of the models that are compared."""

    def outcomes(self, *verdicts: LimitVerdict) -> list[tuple[Pair, LimitOutcome]]:
        return [(pair, outcome) for pair in self.pairs for outcome in pair.gate if outcome.verdict in verdicts]

    def causes_of(self, pair: Pair) -> FlipCauses:
        return self.causes[Match(pair.before, pair.after)]

    @property
    def labels(self) -> str:
        first, *others = {pair.labels for pair in self.pairs}
        return "mixed" if others else first

    @property
    def gone(self) -> list[Config]:
        """The models, each in its harness, that the earlier side has and that are in no pair."""
        compared = {(pair.before.model, pair.before.harness) for pair in self.pairs}
        return [config for config in self.only_before if (config.model, config.harness) not in compared]

    @property
    def result(self) -> GateResult:
        """With no limit, there is nothing to fail."""
        results = {pair.result for pair in self.pairs}
        if self.limits and self.gone:
            results.add(GateResult.UNDECIDED)
        return min(results, key=GRAVEST_FIRST.index)
