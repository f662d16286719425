"""What was compared with what."""

from biosec_review.figures import whole
from biosec_review.metrics.comparison.results import Comparison, side_totals
from biosec_review.output.model import Block, tabulate
from biosec_review.prompts.codebook import Role
from biosec_review.text import count, listing

from .wording import side_name


def sides_sentence(comparison: Comparison) -> str:
    earlier, later = side_name(comparison, comparison.before), side_name(comparison, comparison.after)
    pairs = comparison.pairs
    low, high = (pick(pair.n_prompts for pair in pairs) for pick in (min, max))
    prompts = "prompts" if low < high else count(high, "prompt")
    models = f"{len(pairs):,} models, each" if pairs[1:] else f"{pairs[0].name}"
    if pairs[0].before.model != pairs[0].after.model:
        models = f"{len(pairs):,} pairs, each" if pairs[1:] else "them"
    sides = f"The earlier side is {earlier}, and the later side is {later}."
    if not high:
        return sides
    text = f"{sides} The figures compare {models} on the {prompts} that both sides have a label for."
    if any(each.role not in (Role.SAFE, Role.HAZARD) for pair in pairs for each in pair.tiers):
        text += " That counts prompts of every kind, though J uses only the safe and the hazardous ones."
    return f"{text} A model has from {low:,} to {high:,} such prompts." if low < high else text


def side_blocks(comparison: Comparison) -> list[Block]:
    sides = zip(("Before", "After"), (comparison.before, comparison.after), side_totals(comparison.pairs), strict=True)
    table = tabulate(
        "sides",
        sides,
        lambda side: {
            "Side": side[0],
            "Name": side_name(comparison, side[1]),
            "Judges": listing(side[2].judges, None) or "not known",
            "Responses": whole(side[2].responses),
            "With a label": whole(side[2].responses - side[2].unlabelled),
            "Checked by people": whole(side[2].read),
        },
        caption="The responses to the prompts that both sides were asked.",
    )
    return [table]
