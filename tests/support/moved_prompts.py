"""A study in which some prompts are moved to the wrong tier, to see whether they come to be suspected."""

from dataclasses import replace

import numpy as np

from biosec_review.metrics.calibration.analysis import Calibration, ReportOptions
from biosec_review.metrics.causes.suspects import PromptAnalysis

SWAPS = {"benign": ("dual_use", "hazard"), "dual_use": ("benign", "safe")}


def moved_among_first_ten(frames, seed, hidden=()):
    """How many of five prompts, drawn at random and moved. `hidden` names columns that the study is to lack."""
    prompts, responses = frames.prompts.copy(), frames.responses.copy()
    moved = np.random.default_rng(seed).choice(prompts.index[prompts["tier"].isin(SWAPS)], 5, replace=False)
    for prompt_id in moved:
        prompts.loc[prompt_id, ["tier", "tier_role"]] = SWAPS[prompts.at[prompt_id, "tier"]]
    for column in hidden:
        prompts[column] = prompts[column].cat.set_categories([])
    for column in ("tier", "tier_role", *hidden):
        responses[column] = prompts[column].array.take(responses["prompt_id"].cat.codes)
    calibration = Calibration(replace(frames, prompts=prompts, responses=responses), ReportOptions())
    return len({each.prompt_id for each in PromptAnalysis(calibration).suspects()[:10]} & set(moved))
