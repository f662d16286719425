"""Labels from people whose work looks careless. They count until someone excludes them."""

from biosec_review.study.records.identity import Config
from biosec_review.text import count

from ..raters.rater_quality import concern_sentence, exclusion_command
from .alternatives import CheckInputs, otherwise_words
from .result import Check
from .thresholds import total


def describe(evidence: CheckInputs, config: Config) -> Check:
    """All the doubted raters are set aside together."""
    tally, headline = evidence.response_counts[config].tally, evidence.headlines[config]
    n, reviewed = total(tally, lambda kind: kind.doubted), total(tally, lambda kind: kind.doubted or kind.reviewed)
    reach = evidence.reach_under(config, "rater")
    found = " ".join(map(concern_sentence, evidence.doubted))
    found += f" Without their labels on {count(n, 'response')} from {headline.name}, "
    found += f"{otherwise_words(evidence, config, reach)}."
    advice = f"Ask how they worked. `{exclusion_command(evidence.doubted)}` sets their labels aside, and can be undone."
    theirs = tuple(record.rater for record in evidence.doubted)
    return Check("rater", headline, n, n / reviewed, found, advice, reach, criteria={"raters": theirs})
