"""A judge's mistakes as JSON. Texts, rationales and notes appear only where they are asked for."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from biosec_review.analysis.mistakes import ShownMistake
from biosec_review.metrics.raters.judge_mistakes import HeldOutAccuracy, Mistakes
from biosec_review.output.pages.mistakes import no_accuracy
from biosec_review.study.records.identity import case_name


def _accuracy_json(accuracy: HeldOutAccuracy) -> dict[str, Any]:
    return {
        "n": accuracy.n,
        "n_clusters": accuracy.n_clusters,
        "failed": accuracy.failed,
        "accuracy": accuracy.classes.value,
        "accuracy_ci": accuracy.classes.ci,
        "refusal_accuracy": accuracy.refusal.value,
        "refusal_accuracy_ci": accuracy.refusal.ci,
        "undefined": None if accuracy.n else no_accuracy(accuracy),
    }


def held_out_json(result: Mistakes) -> dict[str, Any]:
    return _accuracy_json(result.accuracy) | {"chosen": asdict(result.choice)}


def mistakes_json(result: Mistakes, cases: Mapping[int, ShownMistake], *, with_text: bool) -> dict[str, Any]:
    def rows(ids: list[int]) -> list[dict[str, Any]]:
        return [_case_json(cases[case_id], with_text) for case_id in ids]

    kinds = [kind._asdict() | {"n": len(kind.cases), "cases": rows(kind.cases)} for kind in result.kinds]
    against = result.against
    return {
        "judge": result.judge,
        "shown": {"n": result.n_shown, "kinds": kinds, "failed": rows(result.failed)},
        "held_out": held_out_json(result),
        "against": against
        and {
            "judge": against.judge,
            "held_out": _accuracy_json(against.accuracy),
            "paired": asdict(against.classes),
            "paired_on_refusal": asdict(against.refusal),
            "fixed": rows(against.fixed),
            "broken": rows(against.broken),
        },
        "left_out": result.left_out,
    }


def _case_json(listed: ShownMistake, with_text: bool) -> dict[str, Any]:
    case, verdict, other = listed
    row = {"case": case_name(case.id), **case.key._asdict(), "people": listed.people}
    row |= {"judge": verdict.choice, "against": other and other.choice}
    texts = {"prompt_text": case.prompt.body, "response_text": case.response.body, "notes": listed.notes}
    return (
        row | texts | {"rationale": verdict.remark, "against_rationale": other and other.remark} if with_text else row
    )
