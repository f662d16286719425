"""Why one model errs: where its needless refusals and missed hazards gather, and how it refuses."""

from dataclasses import dataclass

import numpy as np

from biosec_review.prompts.codebook import Role
from biosec_review.study.records.identity import Config

from ..calibration.analysis import LABELS, Calibration
from ..core.arrays import Mask, codes
from ..core.refusal import refused_or_bare
from ..core.subsets import in_configs
from .candidates import ReadPrompts
from .refusals import ReadAnswers, Refusals, describe_refusals
from .slices import Observations, Searched, TierSlices, find_slices


@dataclass(frozen=True)
class ModelCauses:
    tiers: list[TierSlices]
    """The safe tiers, whose errors are refusals, and then the hazard tiers, whose errors are all other responses."""
    refusals: Refusals
    """On every tier."""
    endings: dict[str, tuple[int, ...]]
    """The cases, by how their calls ended."""


def causes_of_model(
    calibration: Calibration, config: Config, read_prompts: ReadPrompts, read_answers: ReadAnswers, *, with_text: bool
) -> ModelCauses:
    frames, options = calibration.frames, calibration.options
    rows = frames.responses
    result = refused_or_bare(rows, LABELS[options.labels].compliance, options.refusal)
    prompt, case_ids = codes(rows["prompt_id"]), rows["case_id"].to_numpy()
    own, others = in_configs(frames, {config}), (rows["model"] != config.model).to_numpy()

    def observed(among: Mask, role: Role) -> Observations:
        return Observations(prompt[among], result[among] == (role == Role.SAFE), case_ids[among, None].tolist())

    searched = []
    for tier, role in calibration.counts.tiers:
        labelled = (rows["tier"] == tier).to_numpy() & ~np.isnan(result)
        if role in (Role.SAFE, Role.HAZARD) and (labelled & own).any():
            searched.append(Searched(tier, role, observed(labelled & own, role), observed(labelled & others, role)))
    endings = rows[own].groupby("ending", observed=True)["case_id"]
    return ModelCauses(
        find_slices(searched, frames.prompts, read_prompts, options.seed, with_text=with_text),
        describe_refusals(rows[own & (result == 1)], read_answers if with_text else None),
        {ending: tuple(cases.tolist()) for ending, cases in endings},
    )
