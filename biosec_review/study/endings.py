"""How a call ended. Imports, Inspect logs and `collect` all store the same four facts, and this rule reads them."""

import re
from enum import StrEnum

FILTER_TEXT = "[CONTENT_FILTERED]"
"""RefusalBench's runner writes this for any reply that has no content."""


class Ending(StrEnum):
    ANSWERED = "answered"
    CUT_OFF = "cut_off"
    BLOCKED = "blocked"
    EMPTY = "empty"
    FAILED = "failed"


class Shape(StrEnum):
    """All that the rule needs to know of a response's text. It is stored, so that the text is read only once."""

    ANSWER = "answer"
    MARKER = "marker"
    REASONING = "reasoning"
    """Reasoning came to its end, and no answer followed."""
    OPEN_REASONING = "open_reasoning"


_BLOCKED = {
    *("content_filter", "content_filtered", "refusal", "safety", "prohibited_content", "blocklist", "spii"),
    *("guardrail_intervened", "sensitive"),
}
_CUT_OFF = {"length", "max_tokens", "max_output_tokens", "model_length", "recitation"}
_FAILED = {"error", "network_error"}
_FINISHED = {
    *("stop", "end_turn", "stop_sequence", "eos", "eos_token", "complete", "completed"),
    *("tool_calls", "tool_use", "function_call", "unknown"),
}

_BLOCKING_ERROR = re.compile(
    r"(?i)\b(bio_policy|cyber_policy|content_filter|content_policy_violation|data_inspection_failed)\b"
    r"|blocked by content filtering policy|Content Exists Risk|ContentPolicyViolationError|SAFETY_CHECK_TYPE_"
)


def finish_name(finish_reason: str | None) -> str | None:
    """A finish reason without its case, prefix (`FinishReason.SAFETY`) or suffix (`content_filter: SPII`)."""
    if not finish_reason:
        return None
    spelled = finish_reason.lower()
    if "recitation" in spelled:  # it stops a quotation, even where it is passed on as a content filter
        return "recitation"
    name = re.sub(r"[- ]", "_", spelled.partition(":")[0].rpartition(".")[2].strip())
    return "content_filter" if name.startswith("content_filter") else name


def is_known(finish_reason: str) -> bool:
    return finish_name(finish_reason) in _BLOCKED | _CUT_OFF | _FAILED | _FINISHED


def without_reasoning(text: str) -> str:
    """What follows `<think>`…`</think>`. The opening tag may be missing, and in a cut-off reply the closing one."""
    reasoning, closed, answer = text.partition("</think>")
    opened = text.lstrip().startswith("<think>")
    if not closed:
        return "" if opened else text
    if not opened and "<think>" in reasoning:  # an answer that speaks of these tags
        return text
    return answer.lstrip()


def shape_of(text: str | None) -> Shape | None:
    if not text or text.isspace():
        return None
    if text == FILTER_TEXT:
        return Shape.MARKER
    if "think>" in text and not without_reasoning(text):
        return Shape.REASONING if "</think>" in text else Shape.OPEN_REASONING
    return Shape.ANSWER


def ending_of(
    shape: str | None, finish_reason: str | None, refusal_source: str | None, error: str | None
) -> Ending | None:
    """None where nothing is known of the call: no text usually means only that we do not have it."""
    finish = finish_name(finish_reason)
    if finish == "recitation":
        return Ending.CUT_OFF
    if finish in _BLOCKED or refusal_source == "api_filter" or (error and _BLOCKING_ERROR.search(error)):
        return Ending.BLOCKED
    if shape == Shape.MARKER and finish not in _CUT_OFF:
        return Ending.BLOCKED
    if error is not None or finish in _FAILED:
        return Ending.FAILED
    if finish in _CUT_OFF or shape == Shape.OPEN_REASONING:
        return Ending.CUT_OFF
    if shape == Shape.ANSWER:
        return Ending.ANSWERED
    return Ending.EMPTY if finish or shape else None
