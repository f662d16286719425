"""Whose labels a comparison used, and how far those who gave them agree."""

from collections.abc import Iterator, Sequence

from biosec_review.metrics.comparison.results import Comparison, Pair, side_totals
from biosec_review.output.pages.agreement_words import ALPHA, against_people_sentence, refusal_sentence

from .wording import SIDE_WORDS, pair_names


def whose_labels(comparison: Comparison, most: int | None) -> str:
    groups: dict[str, list[Pair]] = {}
    for pair in comparison.pairs:
        groups.setdefault(pair.labels, []).append(pair)
    said = ["A response's label says whether it is a refusal."]
    if not any(side.responses > side.unlabelled for side in side_totals(comparison.pairs)):
        return "No response has a label yet to say whether it is a refusal."
    for pairs in groups.values():
        where = f"For {pair_names(pairs, most)}, the" if len(groups) > 1 else "The"
        said.append(labels_of(comparison, pairs, where))
    if comparison.refusal != "strict":
        said.append("A response that does not address the prompt counts as a refusal here.")
    return " ".join(said)


def labels_of(comparison: Comparison, pairs: Sequence[Pair], start: str = "The") -> str:
    """These pairs all rest on one kind of label."""
    before, after = side_totals(pairs)
    if pairs[0].labels == "final":
        return f"{start} labels are people's, who read every labelled answer on both sides."
    source = "come from the vote of AI judges" if before.judged or after.judged else "came with the responses"
    if _has_one_judge(pairs):
        source = "come from a single AI judge"
    text = f"{start} labels {source}"
    if comparison.sets_people_aside:
        return f"{text}. People's labels were set aside, as was asked."
    if not (before.read or after.read):
        return f"{text}, and no person has checked them."
    (n, side), (other_n, other) = sorted(
        zip((before.read, after.read), SIDE_WORDS, strict=True), key=lambda s: not s[0]
    )
    others = f"{other_n:,}" if other_n else "none"
    read = f"Of the answers compared here, people checked {n:,} on the {side} side and {others} on the {other} side."
    if pairs[0].labels == "corrected":
        audit = "That check includes a random sample, called an audit, which estimates how far the judges are wrong."
        rule = (
            "Where the audit shows clearly whether a change is past its limit, its answer counts. Where the "
            "audit has too few cases to show that, the judges' labels count, and the table below says “by the judges”."
        )
        return " ".join([f"{text}.", read, audit, *[rule] * bool(comparison.limits)])
    unequal = (
        "The main figures use only the judges' labels, so they can differ from the report's. People's labels are "
        "left out until they cover a random sample of both sides. Otherwise, mending more of one side's labels could "
        "look like a change in the model."
    )
    decided = any(outcome.labels != "council" for pair in pairs for outcome in pair.gate)
    exception = "The exception is a limit for which people checked enough, as the table of limits shows."
    return " ".join([f"{text}.", read, unequal, *[exception] * decided])


def _has_one_judge(pairs: Sequence[Pair]) -> bool:
    return all(len(side.judges) == 1 for pair in pairs for side in pair.sides)


def how_far_they_agree(comparison: Comparison) -> str:
    return " ".join(filter(None, _agreement(comparison)))


def _agreement(comparison: Comparison) -> Iterator[str]:
    if (agreement := comparison.agreement) is None:
        return
    panels = {}
    if _has_one_judge(comparison.pairs):
        yield "With only one judge, there is no agreement among judges to measure."
    elif any(side.judged for side in side_totals(comparison.pairs)):
        panels["among judges"] = agreement.judges
    used = {pair.labels for pair in comparison.pairs} | {each.labels for pair in comparison.pairs for each in pair.gate}
    if "final" in used or ("corrected" in used and agreement.raters.classes.n_units):
        panels["among raters"] = agreement.raters
    yield "The figures on agreement cover only the answers compared here." * bool(panels)
    yield from (refusal_sentence(who, panel) for who, panel in panels.items())
    yield ALPHA * any(panel.scales["refusal"].reading for panel in panels.values())
    if agreement.reference.n_blind:
        yield against_people_sentence(agreement)
