"""Labels that rest on the rule for breaking a tie in the council."""

from biosec_review.study.records.identity import Config
from biosec_review.text import count

from .alternatives import CheckInputs, otherwise_words
from .result import Check
from .thresholds import total

_ADVICE = "Settle them with `review --queue disagreements`, or add a judge."


def describe(evidence: CheckInputs, config: Config) -> Check:
    tally, headline = evidence.response_counts[config].tally, evidence.headlines[config]
    n, with_votes = total(tally, lambda kind: kind.tied), total(tally, lambda kind: kind.other_way)
    reach = evidence.reach_under(config, "ties")
    if with_votes == n:
        how = "With ties broken the other way"
    elif with_votes:
        how = f"With {with_votes:,} broken the other way and the rest, whose votes are unknown, either way,"
    else:
        how = "Their votes are unknown, so"
    found = f"A tie among the judges decides {count(n, 'label')} of {headline.name}. "
    found += f"{how} {otherwise_words(headline, reach)}."
    return Check("ties", headline, n, n / total(tally, lambda kind: kind.label), found, _ADVICE, reach)
