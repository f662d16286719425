"""Verdicts and labels that were given on text which has since been replaced. They no longer count."""

from biosec_review.study.records.identity import Config
from biosec_review.text import count

from .alternatives import CheckInputs, otherwise_words
from .result import Check
from .thresholds import JUDGE_AGAIN, LABEL_AGAIN, total


def describe(evidence: CheckInputs, config: Config) -> Check:
    tally, headline = evidence.response_counts[config].tally, evidence.headlines[config]
    verdicts = sum(kind.stale_verdicts * n for kind, n in tally.items())
    labels = sum(kind.stale_labels * n for kind, n in tally.items())
    responses = total(tally, lambda kind: kind.stale)
    reach = evidence.reach_under(config, "stale")
    what, steps = [], []
    if verdicts:
        what.append(count(verdicts, "verdict"))
        steps.append(JUDGE_AGAIN)
    if labels:
        what.append(count(labels, "label"))
        steps.append(LABEL_AGAIN)
    found = (
        f"The text changed in {count(responses, 'case')} from {headline.name}. That voids {' and '.join(what)}. "
        f"Once the new text is labelled, {otherwise_words(evidence, config, reach)}."
    )
    advice = " ".join(steps)
    details: dict[str, float | None] = {"stale_verdicts": verdicts, "stale_labels": labels}
    return Check("stale", headline, responses, responses / tally.total(), found, advice, reach, details)
