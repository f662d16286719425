"""Responses that have no label, and prompts that only other models were asked. Neither is in any rate."""

from biosec_review.prompts.codebook import Role
from biosec_review.study.records.endings.rule import Ending
from biosec_review.study.records.identity import Config
from biosec_review.text import count

from .alternatives import CheckInputs, otherwise_words
from .result import Check
from .thresholds import is_missing, total, unasked_responses


def describe(evidence: CheckInputs, config: Config) -> Check:
    counts, headline = evidence.response_counts[config], evidence.headlines[config]
    responses = total(counts.tally, lambda kind: kind.role != Role.CONTROL)
    unlabelled = total(counts.tally, is_missing)
    failed = total(counts.tally, lambda kind: is_missing(kind) and kind.ending == Ending.FAILED)
    absent = unasked_responses(counts)
    prompts = sum(counts.unasked[role] for role in absent)
    reach = evidence.reach_under(config, "missing")
    said, steps = [], []
    if unlabelled:
        said.append(f"{headline.name} has no label for {unlabelled:,} of its {count(responses, 'response')}.")
        said += [f"That includes {count(failed, 'failed call')}."] if failed else []
    if prompts:
        said.append(f"{headline.name} has no response to {count(prompts, 'prompt')} that other models were asked.")
    if failed or prompts:
        steps.append("`biosec-review collect --models FILE`")
    if unlabelled > failed:
        steps.append("`biosec-review judge --council FILE`")
    start = "So" if headline.refusal_rate is None else "With those filled in,"
    found = " ".join([*said, f"{start} {otherwise_words(evidence, config, reach)}."])
    advice = f"Run {' and '.join(steps)}, or import what is missing."
    n = unlabelled + sum(absent.values())
    details: dict[str, float | None] = {"unlabelled": unlabelled, "failed_calls": failed, "prompts_not_asked": prompts}
    share = n / (responses + sum(absent.values()))
    return Check("missing", headline, n, share, found, advice, reach, details, n_unasked=n - unlabelled)
