"""From a figure to its cause: why one model errs, and whether the prompts are sound. These read texts on demand."""

from functools import partial
from typing import NamedTuple

from biosec_review.analysis.results import Analysis
from biosec_review.errors import ReviewError
from biosec_review.metrics.calibration.selection import model_ids
from biosec_review.metrics.causes.near_duplicates import NearDuplicate, near_duplicates
from biosec_review.metrics.causes.of_model import ModelCauses, causes_of_model
from biosec_review.metrics.causes.suspects import PromptAnalysis, SuspectPrompt, Undiscriminating
from biosec_review.study.reading.texts import last_answers, prompt_texts
from biosec_review.study.records.identity import Config
from biosec_review.study.storage.opening import open_study


class Soundness(NamedTuple):
    suspects: list[SuspectPrompt] | None
    """None if too few models have results to tell."""
    undiscriminating: list[Undiscriminating]
    near_duplicates: list[NearDuplicate] | None
    """None if no prompt has text."""


def configs_named(analysis: Analysis, name: str) -> list[Config]:
    """A model's rows of the report, by its id or display name: one for each harness."""
    if name in analysis.options.exclude_models:
        raise ReviewError(f"{name!r} is excluded, so it has no page. Leave out --exclude-model {name}.")
    [model] = model_ids(analysis.frames, [name])
    return [each.config for each in analysis.calibration.models if each.model == model]


def model_causes(analysis: Analysis, config: Config, *, with_text: bool) -> ModelCauses:
    """Without `with_text`, the result holds no word of any prompt or response."""
    with open_study(analysis.path, verify=False) as study, study.reading():
        readers = partial(prompt_texts, study), partial(last_answers, study)
        return causes_of_model(analysis.calibration, config, *readers, with_text=with_text)


def soundness(analysis: Analysis) -> Soundness:
    """It names prompts by their ids, and holds no text."""
    prompts = PromptAnalysis(analysis.calibration)
    with open_study(analysis.path, verify=False) as study:
        alike = near_duplicates(analysis.frames.prompts, partial(prompt_texts, study))
    return Soundness(prompts.suspects() if prompts.has_enough_models else None, prompts.undiscriminating(), alike)
