"""Studies written with a letter for each class."""

from biosec_review.prompts.codebook import CLASSES
from tests.support.studies import load

LETTERS = dict(zip("cpidn", CLASSES, strict=True))


def study(results, path="review.db", prompts=(), **more):
    """`results` gives, for each model and tier, a letter for the council's class on each prompt. A dot is no label."""
    responses = [
        {"prompt_id": f"{tier}-{i}", "model": model, "modal_compliance": LETTERS.get(letter)}
        for model, tiers in results.items()
        for tier, letters in tiers.items()
        for i, letter in enumerate(letters)
    ]
    ids = dict.fromkeys(row["prompt_id"] for row in responses)
    known = [{"prompt_id": name, "tier": name.split("-")[0]} for name in ids]
    load(
        path, prompts=[{**row, **dict(prompts).get(row["prompt_id"], {})} for row in known], responses=responses, **more
    )


def label(prompt_id, model, letter, rater="rater-a", **more):
    return {"prompt_id": prompt_id, "model": model, "rater": rater, "compliance": LETTERS[letter], **more}
