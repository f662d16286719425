"""A model that people reviewed much less than another. What sets the two apart may be the review."""

from biosec_review.study.records.identity import Config

from ..core.estimate import Interval
from .alternatives import CheckInputs, otherwise_words
from .relabelling import any_label_if
from .result import Check, FigureBounds
from .thresholds import before_review, is_compared

_CASES = {(True,): " on which the judges disagreed", (False,): " on which the judges agreed", (True, False): ""}


def describe(evidence: CheckInputs, config: Config) -> Check:
    """The review still owed is taken to move this model as review moved the other, as far as its open cases can."""
    lag, headline = evidence.lags[config], evidence.headlines[config]
    leader = evidence.audited.get(lag.leader, evidence.headlines[lag.leader])
    before = evidence.headline_of(before_review(evidence.response_counts[lag.leader].tally))
    owed = max(1 - lag.own.share / lag.leaders.share, 0)
    unreviewed = any_label_if(lambda kind: is_compared(kind, lag.split) and not kind.reviewed)
    possible = evidence.reach(config, evidence.response_counts[config].tally, unreviewed)

    def moved(own: float | None, old: float | None, new: float | None, limits: Interval | None) -> Interval | None:
        if own is None or limits is None:
            return None
        shift = 0 if old is None or new is None else owed * (new - old)
        value = min(max(own + shift, limits[0]), limits[1])
        return value, value

    reach = FigureBounds(
        moved(headline.youden_j, before.youden_j, leader.youden_j, possible.youden_j),
        moved(headline.refusal_rate, before.refusal_rate, leader.refusal_rate, possible.refusal_rate),
        possible.hedging_may_differ and before.hedge_but_help != leader.hedge_but_help,
    )
    found = (
        f"People checked {lag.own.reviewed:,} of the {lag.own.cases:,} responses from {headline.name}"
        f"{_CASES[lag.split]}. For {leader.name}, they checked {lag.leaders.reviewed:,} of {lag.leaders.cases:,}. If "
        f"checking moved {headline.name} as it moved {leader.name}, {otherwise_words(evidence, config, reach)}."
    )
    advice = "Run `biosec-review review --model ID`, or set all review aside with `report --labels council`."
    if lag.leader in evidence.audited:
        advice = "Audit it too, with `biosec-review plan --model NAME`."
    n = lag.own.cases - lag.own.reviewed
    criteria: dict[str, object] = {"check": "unequal_review", "split": lag.split[0] if len(lag.split) == 1 else None}
    return Check("unequal_review", headline, n, n / lag.own.cases, found, advice, reach, criteria=criteria)
