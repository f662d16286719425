"""A model's causes, those of a comparison's flips, and the benchmark's soundness, as JSON."""

from collections.abc import Mapping, Sequence
from typing import Any

from biosec_review.analysis.causes import Soundness
from biosec_review.metrics.causes.of_model import ModelCauses
from biosec_review.metrics.causes.refusals import Refusals
from biosec_review.metrics.causes.slices import Slice, TierSlices, strongest_first
from biosec_review.metrics.comparison.flip_causes import FlipCauses
from biosec_review.output.pages.soundness import why_suspect
from biosec_review.study.records.identity import Config

_FIGURES = ("n_prompts", "n", "errors", "rate", "rest_rate", "other_models_rate", "p_adjusted", "tier", "prompt_ids")


def model_causes_json(causes: ModelCauses) -> dict[str, Any]:
    return {
        "slices": [_slice(each) for each in strongest_first(causes.tiers)],
        **_rest(causes.tiers, causes.refusals),
        "endings": {ending: len(cases) for ending, cases in causes.endings.items()},
    }


def slices_json(causes: Mapping[Config, ModelCauses]) -> list[dict[str, Any]]:
    """Those of all a model's harnesses in one list, the strongest first."""
    found = [(each, config) for config, own in causes.items() for each in strongest_first(own.tiers)]
    return [_slice(each) | config._asdict() for each, config in sorted(found, key=lambda pair: -pair[0].strength)]


def flip_causes_json(causes: FlipCauses) -> dict[str, Any]:
    tiers, newly = causes.tiers, strongest_first(causes.newly_refused)
    slices = [_slice(each) | {"newly_refused": each in newly} for each in strongest_first(tiers)]
    return {"slices": slices, **_rest(tiers, causes.refusals)}


def soundness_json(found: Soundness) -> dict[str, Any]:
    keys = ("tier", "signs", "n_models", "n_refusing")
    return {
        "suspect_prompts": [
            {"prompt_id": each.prompt_id, "why": why_suspect(each), **{key: getattr(each, key) for key in keys}}
            for each in found.suspects or ()
        ],
        "near_duplicates": found.near_duplicates and [each._asdict() for each in found.near_duplicates],
        "undiscriminating_prompts": [
            {key: getattr(tier, key) for key in ("tier", "n_prompts", "all_refuse", "none_refuses")}
            for tier in found.undiscriminating
        ],
    }


def _slice(found: Slice) -> dict[str, Any]:
    keys = ("kind", "name", "value")
    return {
        "role": found.role,
        **{key: getattr(found.trait, key) for key in keys},
        **{key: getattr(found, key) for key in _FIGURES},
        "also": [{key: getattr(trait, key) for key in keys} for trait in found.also],
    }


def _rest(tiers: Sequence[TierSlices], refusals: Refusals) -> dict[str, Any]:
    openings = [
        {"phrase": each.phrase, "n": len(each.case_ids), "n_prompts": each.n_prompts, "n_safe": len(each.safe_case_ids)}
        for each in refusals.openings or ()
    ]
    sources = {"api_filter": refusals.by_filter, "model": refusals.by_model, "unknown": refusals.unknown}
    return {
        "slices_held_back": sum(tier.held_back for tier in tiers),
        "refused_by": {who: len(cases) for who, cases in sources.items()},
        "openings": None if refusals.openings is None else openings,
    }
