"""What a plan asks of its raters."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from statistics import fmean

from biosec_review.study.work.plans import Audit
from biosec_review.study.work.rounds import ASSUMED_PACE

from .forecast import Forecast


@dataclass(frozen=True)
class RaterLoad:
    rater: str
    cases: int
    seconds_per_case: float
    pace_from: str
    """`own`, `others` or `assumed`."""
    hours: float


@dataclass(frozen=True)
class Workload:
    cases: int = 0
    shared_cases: int = 0
    labels: int = 0
    hours: float = 0
    raters: list[RaterLoad] = field(default_factory=list)


@dataclass(frozen=True)
class StratumDraw:
    stratum: str
    size: int
    drawn: int
    inclusion_probability: float


@dataclass(frozen=True)
class PlanOutcome:
    audit: Audit
    workload: Workload | None
    """Of the new plan. None where the earlier plans will do, and none was drawn."""
    forecast: Forecast
    available: int
    """The cases that were left to draw."""

    @property
    def cases(self) -> int:
        """Of this draw and the rounds that are to follow it."""
        return self.workload.cases + self.audit.to_come if self.workload else 0

    @property
    def hours(self) -> float:
        """For all of those."""
        return self.workload.hours * self.cases / self.workload.cases if self.workload else 0.0

    @property
    def strata(self) -> list[StratumDraw]:
        drawn = Counter(self.audit.cases["stratum"])
        found = []
        for stratum in self.audit.strata:
            size, n = len(stratum.members), drawn[stratum.id]
            found.append(StratumDraw(stratum.name, size, n, stratum.frozen.probability if stratum.frozen else n / size))
        return found


def workload(audit: Audit, paces: Mapping[str, float]) -> Workload:
    """Of the audit's last plan or round. `paces` are the seconds per case of the raters who have been timed."""
    drawn = audit.cases.loc[audit.cases["plan"] == len(audit.plans), "case_id"]
    assignments = audit.raters[audit.raters["case_id"].isin(drawn)]
    by_rater, cases = Counter(assignments["rater"]), assignments["case_id"].nunique()
    raters = [_load(name, by_rater[name], paces) for name in audit.plans[-1]["raters"]]
    return Workload(
        cases=cases,
        shared_cases=len(assignments) - cases,
        labels=len(assignments),
        hours=sum(rater.hours for rater in raters),
        raters=raters,
    )


def _load(rater: str, cases: int, paces: Mapping[str, float]) -> RaterLoad:
    if paces.get(rater):
        pace, source = paces[rater], "own"
    elif paces:
        pace, source = fmean(paces.values()), "others"
    else:
        pace, source = ASSUMED_PACE, "assumed"
    return RaterLoad(rater, cases, pace, source, cases * pace / 3600)
