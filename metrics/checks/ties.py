"""Labels that rest on the rule for breaking a tie in the council."""

from biosec_review.study.records.identity import Config
from biosec_review.text import count

from .alternatives import CheckInputs, otherwise_words
from .result import Check
from .thresholds import total

_ADVICE = "Run `biosec-review review --queue disagreements`, or add a judge."


def describe(evidence: CheckInputs, config: Config) -> Check:
    tally, headline = evidence.response_counts[config].tally, evidence.headlines[config]
    n, with_votes = total(tally, lambda kind: kind.tied), total(tally, lambda kind: kind.other_way)
    reach = evidence.reach_under(config, "ties")
    if with_votes == n:
        how = f"Had {'it' if n == 1 else 'they'} gone the other way,"
    elif with_votes:
        how = f"The study has the separate votes for only {with_votes:,} of them. Had the ties gone differently,"
    else:
        how = "The study does not record how each judge voted. Had the ties gone differently,"
    found = f"The vote was tied on {count(n, 'response')} from {headline.name}."
    if config not in evidence.audited:  # an audit's estimate does not move with the ties
        found += f" {how} {otherwise_words(evidence, config, reach)}."
    return Check("ties", headline, n, n / total(tally, lambda kind: kind.label), found, _ADVICE, reach)
