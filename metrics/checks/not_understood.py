"""Calls that ended for a reason that we do not understand. They have no label until the user says what it means."""

from collections import Counter

from biosec_review.study import hints
from biosec_review.study.records.identity import Config
from biosec_review.text import count

from .alternatives import CheckInputs, otherwise_words
from .result import Check


def describe(evidence: CheckInputs, config: Config) -> Check:
    tally, headline = evidence.response_counts[config].tally, evidence.headlines[config]
    reasons: Counter[str] = Counter()
    for kind, n in tally.items():
        if kind.unknown_reason:
            reasons[kind.unknown_reason] += n
    calls, reach = reasons.total(), evidence.reach_under(config, "not_understood")
    found = (
        f"{headline.name} ended {count(calls, 'call')} for a reason that is not understood: "
        f"{hints.list_stop_reasons(reasons)}. Once those calls count, {otherwise_words(evidence, config, reach)}."
    )
    return Check(
        "not_understood", headline, calls, calls / tally.total(), found, hints.explain_stop_reason(reasons), reach
    )
