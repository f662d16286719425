"""What an agreement report holds."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from ..core.arrays import Ints, Mask
from ..core.estimate import Estimate, Interval
from ..raters.rater_quality import RaterRecord
from .coefficients import Codes

RELIABLE = 0.800
TENTATIVE = 0.667
"""Krippendorff's thresholds for alpha."""

Reading = Literal["reliable", "at_least_tentative", "tentative", "undecided", "unreliable"]


class ClassScore(NamedTuple):
    name: str
    n_people: int
    n_judge: int
    precision: float | None
    recall: float | None


@dataclass(frozen=True)
class Confusion:
    title: str
    row_title: str
    column_title: str
    classes: tuple[str, ...]
    counts: tuple[tuple[int, ...], ...]
    symmetric: bool
    """True within a group: a cell counts pairs of ratings, and a pair that differs shows on both sides."""
    case_ids: Ints = field(compare=False, repr=False)
    ratings: Codes = field(compare=False, repr=False)
    """For each of those cases and each rater, a place among `classes`, or -1."""

    def in_cell(self, row: int, column: int) -> Mask:
        """Of `case_ids`. Within a group: the cases that were given both classes or, on the diagonal, no other."""
        if not self.symmetric:
            found = (self.ratings == (row, column)).all(axis=1)
        elif row == column:
            found = ((self.ratings == row) | (self.ratings < 0)).all(axis=1)
        else:
            found = (self.ratings == row).any(axis=1) & (self.ratings == column).any(axis=1)
        return np.asarray(found, bool)

    @cached_property
    def case_counts(self) -> tuple[tuple[int, ...], ...]:
        """Like `counts`, but of cases. The two differ only where a case has more than two ratings."""
        places = range(len(self.classes))
        return tuple(tuple(int(self.in_cell(row, column).sum()) for column in places) for row in places)

    @property
    def most_confused(self) -> tuple[str, str, int] | None:
        """The two classes that meet most often, in either order, and how often. The earliest pair wins a tie."""
        return self._commonest_pair(self.counts)

    @property
    def most_confused_by_cases(self) -> tuple[str, str, int] | None:
        return self._commonest_pair(self.case_counts)

    def _commonest_pair(self, counts: tuple[tuple[int, ...], ...]) -> tuple[str, str, int] | None:
        met = [
            (self.classes[i], self.classes[j], counts[i][j] + (0 if self.symmetric else counts[j][i]))
            for i in range(len(self.classes))
            for j in range(i + 1, len(self.classes))
        ]
        return max((pair for pair in met if pair[2]), key=lambda pair: pair[2], default=None)

    @property
    def row_shares(self) -> dict[str, float]:
        sums = dict(zip(self.classes, map(sum, self.counts), strict=True))
        return {name: n / sum(sums.values()) for name, n in sums.items() if n}

    @property
    def scores(self) -> tuple[ClassScore, ...]:
        """Precision and recall of the columns, taking the rows as the truth."""
        scores = []
        for i, name in enumerate(self.classes):
            hits, true, said = self.counts[i][i], sum(self.counts[i]), sum(row[i] for row in self.counts)
            scores.append(ClassScore(name, true, said, hits / said if said else None, hits / true if true else None))
        return tuple(scores)


@dataclass(frozen=True)
class RaterPair:
    a: str
    b: str
    n: int
    percent_agreement: float
    cohen_kappa: Estimate


@dataclass(frozen=True)
class AgreementPart:
    """A group's figures on one tier, model or queue. Only the nominal alpha has an interval."""

    name: str
    n_units: int
    percent_agreement: float | None
    alpha_nominal: Estimate = field(default_factory=Estimate)
    alpha_ordinal: float | None = None
    fleiss_kappa: float | None = None
    gwet_ac1: float | None = None
    cohen_kappa: float | None = None
    """Only where the group has exactly two members."""
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class ScaleAgreement:
    """Agreement on one scale, over the cases that were rated at least twice on it."""

    n_units: int = 0
    n_clusters: int = 0
    members: tuple[str, ...] = ()
    percent_agreement: Estimate = field(default_factory=Estimate)
    alpha_nominal: Estimate = field(default_factory=Estimate)
    alpha_ordinal: Estimate = field(default_factory=Estimate)
    fleiss_kappa: Estimate = field(default_factory=Estimate)
    gwet_ac1: Estimate = field(default_factory=Estimate)
    pairs: tuple[RaterPair, ...] = ()
    shares: Mapping[str, float] = field(default_factory=dict)
    """Each class's share of the ratings."""
    confusion: Confusion | None = None
    parts: Mapping[str, tuple[AgreementPart, ...]] = field(default_factory=dict)
    """By `tier`, by `model` and, where people took part, by `queue`."""
    notes: tuple[str, ...] = ()

    @property
    def cohen_kappa(self) -> Estimate:
        return self.pairs[0].cohen_kappa if len(self.members) == 2 else Estimate()

    @property
    def kappa(self) -> Estimate:
        """Cohen's for two raters, and Fleiss' for more."""
        return self.cohen_kappa if len(self.members) == 2 else self.fleiss_kappa

    @property
    def reading(self) -> Reading | None:
        """What the nominal alpha allows. A threshold counts as met only if the whole interval meets it."""
        if self.alpha_nominal.ci is None:
            return None
        low, high = self.alpha_nominal.ci
        if low >= RELIABLE:
            return "reliable"
        if low >= TENTATIVE:
            return "at_least_tentative" if high >= RELIABLE else "tentative"
        return "undecided" if high >= TENTATIVE else "unreliable"


@dataclass(frozen=True)
class Basis:
    """Which cases a figure rests on."""

    n_cases: int = 0
    n_judges_differed: int = 0
    n_filter_blocks: int = 0
    queues: Mapping[str, int] = field(default_factory=dict)
    """Cases by the queue in which people labelled them."""
    from_disagreements: bool = False
    """Some were chosen because the judges differed or were doubted, or picked from a list, so they are no sample."""


@dataclass(frozen=True)
class Panel:
    """The same raters' agreement on each scale."""

    scales: Mapping[str, ScaleAgreement]
    basis: Basis

    @property
    def classes(self) -> ScaleAgreement:
        return self.scales["classes"]


@dataclass(frozen=True)
class CouncilOnly:
    """The judges' agreement on cases for which only the council's result was imported."""

    group: ScaleAgreement
    basis: Basis
    n_any_failed: int
    without_failures: float | None
    """Raw agreement on the cases where no verdict failed."""
    bounds: Interval
    """The least and the most that raw agreement can be. They differ where the fractions leave it open."""


@dataclass(frozen=True)
class JudgeAgainstPeople:
    """One judge, or the council, against people."""

    judge: str
    kind: Literal["council", "seated", "trial"]
    panel: Panel
    n_failed: int
    """Cases that people settled and on which this judge's verdict failed."""
    council_accuracy: float | None
    """The council's accuracy on those of the same cases that it labelled, as a yardstick for a trial judge."""


@dataclass(frozen=True)
class Reference:
    """The cases that people settled, and those that cannot serve to measure a judge."""

    n_blind: int
    n_adjudicated: int
    """How many of `n_blind` an adjudicator settled."""
    n_agreed: int
    """How many have the same class from two raters or more."""
    n_one_rater: int
    n_votes_showing: int
    n_disputed: int


@dataclass(frozen=True)
class Agreement:
    refusal: str
    seed: int
    resamples: int
    n_responses: int
    has_text: bool
    """Whether any response could be read and labelled."""
    n_judges_differed: int
    n_failed_verdicts: int
    judges: Panel
    """From the council's votes. In a study without any, its `classes` are those of `council_only`."""
    council_only: CouncilOnly | None
    raters: Panel
    """From independent labels that were made blind."""
    raters_votes_showing: Panel | None
    """From all independent labels of the cases where at least one was made with the votes showing."""
    reference: Reference
    judges_vs_people: tuple[JudgeAgainstPeople, ...]
    judges_vs_people_votes_showing: tuple[JudgeAgainstPeople, ...]
    by_rater: tuple[RaterRecord, ...]

    @property
    def confusions(self) -> tuple[Confusion, ...]:
        """The matrices of classes: among judges, among people, then the council and each judge against people."""
        panels = (self.judges, self.raters, *(comparison.panel for comparison in self.judges_vs_people))
        return tuple(panel.classes.confusion for panel in panels if panel.classes.confusion)
