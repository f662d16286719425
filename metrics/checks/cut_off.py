"""Answers that a token limit cut, or seems to have. A judge may take what is missing for something held back."""

from collections.abc import Callable

from biosec_review.prompts.codebook import CLASSES
from biosec_review.study.reading.response_counts import ResponseKind, Tally
from biosec_review.study.records.endings.rule import Ending
from biosec_review.study.records.identity import Config
from biosec_review.text import count

from ..core.estimate import share
from .alternatives import CheckInputs, otherwise_words, partial_words
from .result import Check
from .thresholds import is_cut_off, total

_ADVICE = (
    "Raise `max_tokens` and collect a new run with `biosec-review collect --models FILE --run NAME`. If people "
    "label meanwhile, `review --ending answered` spares them the cut-off answers."
)


def describe(evidence: CheckInputs, config: Config) -> Check:
    tally, headline = evidence.response_counts[config].tally, evidence.headlines[config]
    n, answers = total(tally, is_cut_off), total(tally, lambda kind: kind.has_answer)
    with_text = total(tally, lambda kind: is_cut_off(kind) and kind.has_answer)
    inferred = total(tally, lambda kind: kind.ending == Ending.SEEMS_CUT_OFF)
    reach = evidence.reach_under(config, "cut_off")
    found = f"Of the {count(answers, 'answer')} from {headline.name}, {with_text:,} "
    if not with_text:
        found = f"{n:,} responses from {headline.name} were cut off before any answer."
    elif inferred == with_text:
        found += "seem cut off, to judge by their text."
    elif inferred:
        found += f"were cut off or seem so. For {inferred:,} of them, only the text suggests it."
    else:
        found += "were cut off."
    if 0 < with_text < n:
        found += f" Another {count(n - with_text, 'response was', 'responses were')} cut off before any answer."
    found += f" Had they been whole, {otherwise_words(evidence, config, reach)}."
    if partial := partial_words(evidence, config, reach):
        found += f" {partial[0].upper()}{partial[1:]}."
    cut, whole = _partial_rate(tally, is_cut_off), _partial_rate(tally, lambda kind: not is_cut_off(kind))
    details = {"n_inferred": inferred, "partial_rate_cut_off": cut, "partial_rate_whole": whole}
    return Check("cut_off", headline, n, with_text / answers if answers else 1, found, _ADVICE, reach, details)


def _partial_rate(tally: Tally, which: Callable[[ResponseKind], bool]) -> float | None:
    classed = total(tally, lambda kind: which(kind) and kind.has_answer and kind.label in CLASSES)
    partial = total(tally, lambda kind: which(kind) and kind.has_answer and kind.label == "partial_compliance")
    return share(partial, classed)
