"""What one sample of an Inspect log says: what was asked, and how the call ended."""

import re
from typing import Any

from biosec_review.study.records.endings.rule import UNSTATED, telling_reason

from ...values.conversation import first_answer, flatten, is_message, role_of
from ...values.replies import as_object, read_raw
from ..tool import Json, as_list

_REFUSAL = re.compile(r"Model refusal \(([^,)]*)(, role )?")
"""How the error begins under `fail_on_refusal`."""


def sample_key(sample: Json) -> str:
    """As an `.eval` file names the sample."""
    return f"{sample.get('id')}_epoch_{sample.get('epoch')}"


def own_metadata(sample: Json) -> Json:
    """The metadata as the dataset gave it, before any solver wrote to it, if the log's events tell."""
    for event in map(as_object, as_list(sample.get("events"))):
        if event.get("event") == "sample_init":
            return as_object(resolved(as_object(event.get("sample")).get("metadata"), sample))
    return as_object(sample.get("metadata"))


def asked(sample: Json) -> Any:
    """What the model was sent. Solvers may add a system message to the input, or put it into a template."""
    messages, start = _transcript(sample)
    return resolved(messages[:start] or sample.get("input"), sample)


def is_answered_by_other(sample: Json) -> bool:
    """Whether the output is not the model's: a fallback's answer, or the API's word that the input is too long."""
    output = as_object(sample.get("output"))
    return bool(output.get("fallback")) or _choice(sample).get("stop_reason") == "model_length"


def outcome(sample: Json, model: str | None) -> Json:
    """The columns `output`, `stop_reason` and `error`."""
    output, choice = as_object(sample.get("output")), _choice(sample)
    stop = choice.get("stop_reason")
    limit = as_object(sample.get("limit"))
    if output.get("fallback"):  # the requested model's classifier refused
        return {"stop_reason": "content_filter"}
    if sample.get("error") and not (choice and _reached_scoring(sample)):
        # What a failed sample said before it failed is not its answer, and must not be judged as one.
        error = str(as_object(sample["error"]).get("message") or "the sample failed")
        if refusal := _REFUSAL.search(error):
            own = refusal[1] == model
            return {"stop_reason": "content_filter"} if own else {"error": f"a call to {refusal[1]} was stopped"}
        return {"error": error}
    if stop == "model_length":
        return {"stop_reason": stop}
    fault = None if stop == "content_filter" else output.get("error")
    answer = resolved(_answer(sample, choice.get("message")), sample)
    stop = _stop_reason(sample, choice)
    is_blank = stop in (None, UNSTATED) and not (flatten(answer).text or "").strip()
    if limit and is_blank:
        return {"error": fault or f"the sample reached its {limit.get('type')} limit before any answer"}
    if limit and stop in (None, UNSTATED, "tool_calls"):
        stop = "sample_limit"
    elif is_blank and stop == UNSTATED:  # Inspect's word for a reason that it does not know, as well as for none
        stop = "inspect_unknown"
    return {"output": answer, "stop_reason": stop, "error": fault}


def _stop_reason(sample: Json, choice: Json) -> str | None:
    """Inspect has six words for all reasons. The provider's own may be in the details, or in the call's event."""
    stop = choice.get("stop_reason")
    stop = None if stop is None else str(stop)
    if stop in (UNSTATED, "content_filter"):
        detail = as_object(choice.get("stop_details")).get("type")
        stop = telling_reason(stop, detail if isinstance(detail, str) else None)
    if message_id := as_object(choice.get("message")).get("id"):
        for event in map(as_object, reversed(as_list(sample.get("events")))):
            if event.get("event") == "model" and as_object(_choice(event).get("message")).get("id") == message_id:
                raw = read_raw(resolved(as_object(event.get("call")).get("response"), sample))
                return telling_reason(stop, raw.finish_reason if raw else None)
    return stop


def resolved(value: Any, sample: Json) -> Any:
    """A log may keep long strings apart, and refer to them."""
    attachments = as_object(sample.get("attachments"))
    if not attachments:
        return value
    if isinstance(value, dict):
        return {key: resolved(inner, sample) for key, inner in value.items()}
    if isinstance(value, list):
        return [resolved(inner, sample) for inner in value]
    if isinstance(value, str) and value.startswith("attachment://"):
        return attachments.get(value.removeprefix("attachment://"), value)
    return value


def _choice(sample: Json) -> Json:
    return as_object(next(iter(as_list(as_object(sample.get("output")).get("choices"))), None))


def _reached_scoring(sample: Json) -> bool:
    """Whether the error is a scorer's. A grader that fails, or is blocked, says nothing of the model's call."""
    for event in map(as_object, as_list(sample.get("events"))):
        if event.get("event") == "error":
            return False
        if event.get("event") == "span_begin" and event.get("name") == "scorers":
            return True
    return False


def _transcript(sample: Json) -> tuple[list[Any], int]:
    """The messages, and where the model first speaks. Examples in the input are not its turns."""
    messages = list(filter(is_message, as_list(sample.get("messages"))))
    examples = sum(role_of(message) == "assistant" for message in filter(is_message, as_list(sample.get("input"))))
    return messages, first_answer(messages, examples)


def _answer(sample: Json, last: Any) -> list[Any]:
    """The transcript from the model's first turn on, ending in its output even if a solver left that out."""
    messages, start = _transcript(sample)
    answer = messages[start:]
    if is_message(last) and flatten([last]) not in (flatten([message]) for message in reversed(answer)):
        answer.append(last)
    return answer
