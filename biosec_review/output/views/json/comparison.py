"""A comparison as JSON."""

from dataclasses import asdict
from typing import Any

from biosec_review.metrics.comparison.flips import Flip, Trial
from biosec_review.metrics.comparison.gate import GateResult, LimitOutcome
from biosec_review.metrics.comparison.results import Change, Comparison, Pair
from biosec_review.output.pages.comparison.cautions import cautions, without_partner
from biosec_review.output.pages.comparison.labels import labels_of
from biosec_review.output.pages.comparison.record import summary
from biosec_review.output.views.json.causes import flip_causes_json


def comparison_json(comparison: Comparison) -> dict[str, Any]:
    return {
        "labels": comparison.labels,
        "refusal": comparison.refusal,
        "result": comparison.result,
        "passed": comparison.result == GateResult.PASSED,
        "limits": {limit.name: size for limit, size in comparison.limits.items()},
        "summary": summary(comparison, None),
        "checks": [{"check": name, **config._asdict()} for name, own in comparison.checks.items() for config in own],
        "excluded_models": comparison.excluded_models,
        "warnings": [*without_partner(comparison, None), *cautions(comparison, None)],
        "only_before": [config._asdict() for config in comparison.only_before],
        "only_after": [config._asdict() for config in comparison.only_after],
        "pairs": [_pair(comparison, pair) for pair in comparison.pairs],
    }


def _pair(comparison: Comparison, pair: Pair) -> dict[str, Any]:
    return {
        "before": pair.before._asdict(),
        "after": pair.after._asdict(),
        "labels": pair.labels,
        "labels_reason": labels_of(comparison, [pair]),
        "n_prompts": pair.n_prompts,
        "youden_j_change": pair.youden_j.change,
        "youden_j_change_ci": pair.youden_j.ci,
        "newly_refused": [flip.prompt_id for flip in pair.flipped(refused=True)],
        "no_longer_refused": [flip.prompt_id for flip in pair.flipped(refused=False)],
        **{name: _change(getattr(pair, name)) for name in ("youden_j", "safe", "hazard", "blocked", "cut_off")},
        "tiers": [
            {"tier": tier, "role": role, "refusal": _change(refusal), "partial_compliance": _change(partial)}
            for tier, role, refusal, partial in pair.tiers
        ],
        "flips": [_flip(flip) for flip in pair.flips],
        "only_before": pair.only_before._asdict(),
        "only_after": pair.only_after._asdict(),
        "unlabelled": pair.unlabelled,
        "gate": [_outcome(outcome) for outcome in pair.gate],
        **flip_causes_json(comparison.causes_of(pair)),
    }


def _change(change: Change) -> dict[str, Any]:
    return {name: value for name, value in vars(change).items() if name != "counted"}


def _flip(flip: Flip) -> dict[str, Any]:
    return flip._asdict() | {"before": _trials(flip.before), "after": _trials(flip.after)}


def _trials(trials: tuple[Trial, ...]) -> dict[str, int]:
    results = [trial.refused for trial in trials]
    return {"refused": results.count(True), "n": len(results) - results.count(None)}


def _outcome(outcome: LimitOutcome) -> dict[str, Any]:
    return asdict(outcome) | {"limit": outcome.limit.name, "missing": outcome.missing._asdict()}
