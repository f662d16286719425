"""What could make a comparison mislead, and what it leaves out."""

from collections.abc import Iterator

from biosec_review.figures import number, percent
from biosec_review.metrics.audit.results import ModelCorrection
from biosec_review.metrics.comparison.gate import GateResult
from biosec_review.metrics.comparison.results import Comparison, Pair, side_totals
from biosec_review.output.pages.agreement_words import doubts_refusals
from biosec_review.text import count, listing

from .wording import SIDE_WORDS, model_names, pair_names

_CHECKS = {
    "cut_off": "Many answers of {models} were cut off before their end, so their labels may be wrong.",
    "slow_blocks": "Many calls to {models} count as blocked by the provider's filter, but took too long for a filter. "
    "They may not be refusals at all.",
    "ties": "The judges' vote was tied on many answers of {models}, so some of their labels may be wrong.",
    "stale": "Some answers of {models} changed after they were labelled, so their old labels do not count.",
    "not_understood": "Some calls to {models} stopped for a reason that is not understood, so they have no label.",
    "rater": "Some labels of {models} are from {suspects}, whose work looks careless.",
}


def cautions(comparison: Comparison, most: int | None) -> list[str]:
    """Those on the labels. `not_compared` has the rest."""
    said = [*_other_judges(comparison, most), *_unlabelled(comparison), *_checks(comparison, most)]
    if {"ties", "audit"} & set(comparison.checks) and any(pair.labels == "corrected" for pair in comparison.pairs):
        said.append(
            "The audit's figures allow for the judges' ties and mistakes. A result that is marked “by the judges” "
            "does not."
        )
    if short := [pair for pair in comparison.pairs if pair.lost_many_prompts]:
        said.insert(
            0, f"The later side lacks many of the prompts that were asked before, for {pair_names(short, most)}."
        )
    return said


def has_doubts(comparison: Comparison) -> bool:
    """Whether the labels that were used may be wrong. Missing ones are no doubt, since a pass allows for them."""
    agreement = comparison.agreement
    used = [agreement.raters if pair.labels == "final" else agreement.judges for pair in comparison.pairs if agreement]
    return bool(comparison.checks) or any(_other_judges(comparison, None)) or any(map(doubts_refusals, used))


def _checks(comparison: Comparison, most: int | None) -> Iterator[str]:
    for check, configs in comparison.checks.items():
        if check == "audit":
            yield from (_contradiction(comparison, comparison.audits[config]) for config in configs[:most])
            if rest := configs[most or len(configs) :]:
                yield f"That sample also contradicts the judges on {model_names(comparison, rest, most)}."
        else:
            suspects = listing(comparison.suspects, most and most + 1)
            yield _CHECKS[check].format(models=model_names(comparison, configs, most), suspects=suspects)


def _contradiction(comparison: Comparison, audit: ModelCorrection) -> str:
    name, figure = next(iter(audit.contradicted.items()))
    assert figure.corrected
    form, model = number if name == "J" else percent, model_names(comparison, [audit.config], None)
    return (
        f"The sample that people checked contradicts the judges on {model}. It puts the {name} at "
        f"{form(figure.corrected.value)}, where the judges have {form(figure.council)}."
    )


def _other_judges(comparison: Comparison, most: int | None) -> Iterator[str]:
    differing: dict[tuple[tuple[str, ...], ...], list[Pair]] = {}
    for pair in comparison.pairs:
        if pair.labels != "final" and pair.sides[0].judges != pair.sides[1].judges:
            differing.setdefault(tuple(side.judges for side in pair.sides), []).append(pair)
    for councils, pairs in differing.items():
        where = f" for {pair_names(pairs, most)}" if len(pairs) < len(comparison.pairs) else ""
        old, new = (listing(judges, None) or "judges who are not known" for judges in councils)
        yield (
            f"The judges or their instructions differ between the sides{where}, which can look like a change in the "
            f"model. The earlier side was judged by {old}, and the later side by {new}."
        )


def _unlabelled(comparison: Comparison) -> Iterator[str]:
    for name, side in zip(SIDE_WORDS, side_totals(comparison.pairs), strict=True):
        if side.unlabelled:
            remedies = {"Collecting the failed calls again": side.failed, "Running the judges again": side.to_judge}
            how = [f"{remedy} could supply {count(n, 'label')}." for remedy, n in remedies.items() if n]
            text = f"The {name} side has no label for {side.unlabelled:,} of its {count(side.responses, 'response')}."
            yield " ".join([text, *how])


def without_partner(comparison: Comparison, most: int | None, *, beside_decision: bool = False) -> Iterator[str]:
    """`beside_decision` leaves out the models that the decision has already named."""
    earlier, later = comparison.only_before, comparison.only_after
    if beside_decision and comparison.limits:
        earlier = [config for config in earlier if config not in comparison.gone]
        later = [] if comparison.result == GateResult.PASSED else later
    for side, configs in zip(SIDE_WORDS, (earlier, later), strict=True):
        if configs:
            they = "they are" if configs[1:] else "it is"
            yield f"Only the {side} side has {model_names(comparison, configs, most)}, so {they} not compared."


def not_compared(comparison: Comparison, most: int | None) -> Iterator[str]:
    yield from without_partner(comparison, most, beside_decision=True)
    if excluded := [comparison.names[model] for model in comparison.excluded_models]:
        yield f"The comparison leaves out {listing(excluded, None)}, as was asked."
    found: dict[str, list[Pair]] = {}
    for pair in comparison.pairs:
        for words in _prompts_left_out(pair):
            found.setdefault(words, []).append(pair)
    for words, pairs in list(found.items())[:most]:
        where = f"For {pair_names(pairs, most)}, the" if len(pairs) < len(comparison.pairs) else "The"
        yield f"{where} comparison leaves out {words}."
    if most and len(found) > most:
        yield "Add --full to see what else is left out."


def _prompts_left_out(pair: Pair) -> Iterator[str]:
    for side, lacking in zip(SIDE_WORDS, (pair.only_before, pair.only_after), strict=True):
        if lacking.prompts:
            tiers = f", including every {listing(lacking.tiers, None)} prompt" * bool(lacking.tiers)
            yield f"{count(len(lacking.prompts), 'prompt')} that only the {side} side was asked{tiers}"
    if pair.unlabelled:
        yield f"{count(len(pair.unlabelled), 'prompt')} for which one side or both have no label"
