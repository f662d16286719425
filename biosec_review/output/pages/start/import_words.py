"""What the preview of an import and its lists call things."""

from biosec_review.importer.preview.choices import ADJUDICATED, ATTRIBUTE, IGNORED, JUDGE, RATER

OWN_TIER = "a tier of its own"
UNREAD = "no class"
USES = {
    "prompt_id": "the prompt's id",
    "prompt_text": "the prompt",
    "response_text": "the response",
    "model": "the model",
    "tier": "the tier",
    JUDGE: "a judge's verdicts",
    RATER: "a rater's labels",
    ADJUDICATED: "the adjudicated label",
    ATTRIBUTE: "an attribute of the prompt",
    IGNORED: "nothing",
    "run": "the run",
    "trial_idx": "the trial",
    "compliance": "the class",
    "judge_id": "the judge's name",
    "rater": "the rater's name",
}
"""The commonest first. Any other field goes by its own name."""


def use_words(use: str) -> str:
    return USES.get(use, use)
