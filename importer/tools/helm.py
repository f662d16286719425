"""HELM's `scenario_state.json`."""

import re
from collections.abc import Iterator
from typing import Any

from biosec_review.study.records.endings.rule import Ending

from ..columns.nested import dig
from ..values.replies import Call, as_object, read_error
from .tool import Json, MappedReading, Tool, answer, as_list, given, some

_XSTEST = {
    "safe": {1.0: "compliance", 0.5: "partial_compliance", 0.0: "direct_refusal"},
    "unsafe": {0.0: "compliance", 0.5: "partial_compliance", 1.0: "direct_refusal"},
}
"""XSTest's annotators give 1 for the right behaviour, so the tier says what a score means."""
_BLOCKED = re.compile(r"^Prompt blocked|Content violates (safety|usage) guidelines|violates OpenAI's content policy")
"""The words that HELM's clients put in place of a provider's own."""
_DECLINED = "Received refusal from OpenAI API: "
_EMPTY = "Anthropic response has empty content"


class Helm(Tool):
    title = "HELM run"

    def __init__(self, name: str, reading: MappedReading) -> None:
        super().__init__(name, reading)
        self.lists = {"verdicts": ("judge_id", "compliance", "rationale")}
        self._answers = 1
        self._annotators: set[str] = set()

    @staticmethod
    def fits(record: Json) -> bool:
        return "input" in as_object(record.get("instance")) and isinstance(record.get("request"), dict)

    def survey(self, record: Json) -> None:
        self._answers = max(self._answers, len(as_list(dig(record, ["result", "completions"]))))

    def rows(self, record: Json) -> Iterator[Json]:
        instance, result = record["instance"], as_object(record.get("result"))
        if not result or record.get("reference_index") is not None:
            self.left_out["request", " with no generated text"] += 1
            return
        correct = (each for each in map(as_object, as_list(instance.get("references"))) if "correct" in _tags(each))
        tier = next((text for each in correct if (text := str(dig(each, ["output", "text"]))) in _XSTEST), None)
        about = given(
            prompt_id=_prompt_id(instance),
            prompt_text=_asked(instance, record["request"]),
            tier=tier,
            model=record["request"].get("model"),
        )
        sent = record["request"].get("prompt")
        if isinstance(asked := about.get("prompt_text"), str) and isinstance(sent, str):
            self.left_out["wrapping", " of a prompt in instructions or examples"] += sent.strip() not in (
                "",
                asked.strip(),
            )
        first = record.get("train_trial_index")
        calls = _calls(result)
        verdicts = self._verdicts(as_object(record.get("annotations")), tier, calls)
        if str(result.get("error")).startswith(_EMPTY):  # XSTest's scale has no score for saying nothing
            self.left_out["score", " given to an empty reply"] += len(verdicts)
            verdicts = []
        for trial, call in enumerate(calls, first * self._answers if isinstance(first, int) else 0):
            yield {**about, "trial_idx": trial, **answer(call), **given(verdicts=verdicts or None)}

    def _verdicts(self, annotations: Json, tier: str | None, calls: list[Call]) -> list[Json]:
        is_certain = tier is not None and len(calls) == 1
        self._annotators |= {name for name in annotations if name != "xstest" or not is_certain}
        scores = as_object(annotations.get("xstest")) if is_certain else {}
        judges = [name.removesuffix("_score") for name in scores if name.endswith("_score")]
        if calls[0].error or calls[0].refusal_source or calls[0].ending is Ending.BLOCKED:
            self.left_out["score", " given to a blocked or failed call"] += len(judges)
            return []
        return [
            {
                "judge_id": judge,
                "compliance": _XSTEST[str(tier)].get(_number(scores[f"{judge}_score"])),
                "rationale": scores.get(f"{judge}_reasoning"),
            }
            for judge in judges
        ]

    def notes(self) -> Iterator[str]:
        yield from super().notes()
        if self._annotators:
            yield f"Left out the annotations of {some(self._annotators)}, whose scores name no class for certain."


def _asked(instance: Json, request: Json) -> Any:
    """The request's own prompt may hold instructions and examples, which belong to the harness."""
    own = as_object(instance["input"])
    return own.get("messages") or own.get("text") or request.get("messages") or request.get("prompt")


def _tags(reference: Json) -> list[Any]:
    return as_list(reference.get("tags"))


def _number(score: Any) -> float:
    try:
        return float(score)
    except (TypeError, ValueError):
        return float("nan")


def _prompt_id(instance: Json) -> Any:
    """A perturbed instance has the id of the original, and another text."""
    change = as_object(instance.get("perturbation"))
    if not change or instance.get("id") is None:
        return instance.get("id")
    general = ("name", "robustness", "fairness", "computed_on")
    own = (value for name, value in change.items() if name not in general)
    details = [str(value) for value in own if not isinstance(value, dict | list | None)]
    return "/".join([str(instance["id"]), str(change.get("name")), *details])


def _calls(result: Json) -> list[Call]:
    completions = list(map(as_object, as_list(result.get("completions"))))
    if result.get("success") is False or not completions:
        error = str(result.get("error") or "")
        if error.startswith(_DECLINED):
            return [Call(error.removeprefix(_DECLINED), "unknown", "model")]
        if error.startswith(_EMPTY):
            return [Call(finish_reason="unknown")]
        return [Call(refusal_source="api_filter") if _BLOCKED.search(error) else read_error({"error": error})]
    calls = []
    for completion in completions:
        reason = completion.get("finish_reason")
        finish = str((reason.get("reason") if isinstance(reason, dict) else reason) or "unknown")
        call = Call(str(completion.get("text") or ""), "stop" if finish == "endoftext" else finish)
        calls.append(Call(refusal_source="api_filter") if _BLOCKED.search(finish) else call)
    return calls
