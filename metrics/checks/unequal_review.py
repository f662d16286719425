"""A model that people reviewed much less than another. What sets the two apart may be the review."""

from biosec_review.study.identity import Config
from biosec_review.study.warning_signs import before_review

from ..core.estimate import Interval
from .alternatives import Evidence, otherwise_words
from .result import Check, Reach


def describe(evidence: Evidence, config: Config) -> Check:
    """The alternative supposes that the review still owed would do to this model what review did to the other."""
    lag, headline = evidence.lags[config], evidence.headlines[config]
    leader = evidence.headlines[lag.leader]
    before = evidence.headline_of(before_review(evidence.signs[lag.leader].tally))
    owed = 1 - lag.own.share / lag.leaders.share

    def moved(own: float | None, old: float | None, new: float | None, floor: float) -> Interval | None:
        if own is None:
            return None
        shift = 0 if old is None or new is None else owed * (new - old)
        value = min(max(own + shift, floor), 1)
        return value, value

    reach = Reach(
        moved(headline.youden_j, before.youden_j, leader.youden_j, floor=-1),
        moved(headline.refusal_rate, before.refusal_rate, leader.refusal_rate, floor=0),
        before.hedge_but_help != leader.hedge_but_help,
    )
    found = (
        f"People reviewed {lag.own.reviewed:,} of {lag.own.cases:,} {'split' if lag.split else 'unanimous'} cases of "
        f"{headline.name}, but {lag.leaders.reviewed:,} of {lag.leaders.cases:,} of {leader.name}. If review moved "
        f"the first as it did the second, {otherwise_words(headline, reach)}."
    )
    advice = "Review both alike, or compare them with `--labels council`."
    n = lag.own.cases - lag.own.reviewed
    return Check("unequal_review", headline, n, n / lag.own.cases, found, advice, reach)
