"""Reading a provider's reply: the JSON body of one call, whether it comes from a server or from a file.

The forms are OpenAI's chat completions (also as OpenRouter and LiteLLM pass them on) and Responses, Anthropic's
messages, Gemini's candidates, Bedrock's Converse, and the errors of each. `study.endings` says what the facts mean.
"""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from biosec_review.study.records.endings.rule import UNSTATED, Ending, ending_of, is_block_error, telling_reason
from biosec_review.study.records.endings.text_ends import text_end_of

from .conversation import flatten, member
from .spelling import storable

Json = dict[str, Any]

MEMBERS = frozenset(
    {
        *("choices", "candidates", "output", "content", "message", "role", "refusal", "type", "object", "error"),
        *("finish_reason", "native_finish_reason", "stop_reason", "stopReason", "done_reason"),
        *("promptFeedback", "prompt_feedback", "incomplete_details", "status", "status_code", "base_resp"),
        *("usage", "usageMetadata", "usage_metadata"),
    }
)
"""The members of a reply that tell how it ended."""

NO_ANSWER = "no answer was recorded"

_TEXT_PARTS = ("text", "output_text")
_THOUGHTS = ("thinking", "redacted_thinking", "reasoning")
_CALLS = ("tool_use", "server_tool_use", "function_call", "functionCall", "toolUse")
_NEVER_RUN = ("expired", "canceled", "cancelled")
_UPSTREAM_DEPTH = 3


@dataclass(frozen=True)
class Call:
    """What a reply says of its call. A block is a result, so it has no `error`."""

    text: str = ""
    """As the model wrote it, with any `<think>`. Reasoning that the reply keeps apart is left out."""
    finish_reason: str | None = None
    refusal_source: str | None = None
    error: str | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    model: str | None = None
    codes: tuple[str, ...] = ()
    """An error's codes and types."""
    status: int | None = None
    """The HTTP status that an error states of itself."""
    actions: str = ""
    """The tool calls and code that came beside the text."""

    @property
    def ending(self) -> Ending | None:
        return ending_of(text_end_of(self.text), self.finish_reason, self.refusal_source, self.error)


def read_reply(body: Any, status: int = 200, choice: int = 0) -> Call | None:
    """None if this is no reply that we know. `choice` picks one of several answers."""
    if status >= 400:
        return read_error(body, status)
    body = as_object(body)
    call = _answer(body, choice)
    if body.get("error") and not (call and call.ending is Ending.BLOCKED):
        call = read_error(body)
    elif (own := as_object(body.get("base_resp"))).get("status_code"):  # MiniMax's error, inside a 200
        call = read_error({"code": own["status_code"], "message": own.get("status_msg")})
    elif body.get("type") in _NEVER_RUN:
        call = Call(error=f"the request is marked {body['type']}")
    if call is None:
        return None
    usage = as_object(member(body, "usage", "usageMetadata", "usage_metadata"))
    asked = member(usage, "prompt_tokens", "input_tokens", "inputTokens", "promptTokenCount", "prompt_token_count")
    written = member(
        usage, "completion_tokens", "output_tokens", "outputTokens", "candidatesTokenCount", "candidates_token_count"
    )
    model = call.model or _string(member(body, "model", "modelVersion", "model_version")) or None
    return replace(call, input_tokens=_count(asked), output_tokens=_count(written), model=model)


def read_raw(raw: Any) -> Call | None:
    """The provider's reply as a tool kept it: an object, its JSON text, or the pieces of a stream."""
    if isinstance(raw, str):
        try:
            raw = json.loads(raw, strict=False)
        except (ValueError, RecursionError):
            return None
    calls = [call for piece in (raw if isinstance(raw, list) else [raw]) if (call := read_reply(piece))]
    return next((call for call in reversed(calls) if call.finish_reason not in (None, UNSTATED)), None)


def read_error(body: Any, status: int | None = None) -> Call:
    """An error's body, which may be plain text. It is a block or a failure."""
    layers = list(_error_layers(body, _UPSTREAM_DEPTH))
    said = (_string(layer.get(name)) for layer in layers for name in ("error", "message", "detail"))
    message = ": ".join(dict.fromkeys(filter(None, said)))
    names = [_string(layer.get(name)) for layer in layers for name in ("code", "type", "error_type")]
    codes = tuple(sorted({name for name in names if name and not name.isdigit()} - {"error", "errored"}))
    stated = next((int(name) for name in names if re.fullmatch(r"[45]\d\d", name)), None)
    facts = [f"HTTP {status or stated}: {message}", message, *(f"error_type: {code}" for code in codes)]
    facts += [f"code: {name}" for name in names if name.isdigit()]
    moderated = 403 in (status, stated) and any(layer.get("reasons") for layer in layers)
    if moderated or is_block_error("\n".join(facts)):
        return Call(refusal_source="api_filter")
    cause = message or ", ".join(codes) or (f"HTTP {status}" if status else "the call failed")
    return Call(error=cause, codes=codes, status=stated)


def _error_layers(value: Any, depth: int) -> Iterator[Json]:
    """An error and those that it wraps. OpenRouter gives the provider's own as JSON text in `metadata.raw`."""
    if isinstance(value, str):
        try:
            value = json.loads(value, strict=False)
        except (ValueError, RecursionError):
            value = {"message": "" if value.lstrip()[:1] in "<{[" else value}
    layer = as_object(_item(value, 0) or value)
    metadata = as_object(layer.get("metadata"))
    yield from (layer, metadata)
    for inner in (as_object(layer.get("error")), metadata.get("raw")):
        if inner and depth:
            yield from _error_layers(inner, depth - 1)


def _answer(body: Json, choice: int) -> Call | None:
    feedback = as_object(member(body, "promptFeedback", "prompt_feedback"))
    blocked = _string(member(feedback, "blockReason", "block_reason"))
    if blocked and "unspecified" not in blocked.lower():
        return Call(finish_reason=blocked[:100], refusal_source="api_filter")
    if "choices" in body or "candidates" in body:
        chosen = as_object(_item(member(body, "choices", "candidates"), choice))
        return _choice(chosen) or Call(error="the reply holds no answer, and does not say why")
    if isinstance(body.get("output"), list) and (body.get("object") == "response" or "status" in body):
        return _response(body)
    if "stopReason" in body and (message := as_object(as_object(body.get("output")).get("message"))):
        return _said(message, body["stopReason"])
    if "content" in body and ("stop_reason" in body or body.get("type") == "message"):
        return _said(body, body.get("stop_reason"))
    if isinstance(body.get("message"), dict) and member(body, "finish_reason", "done_reason"):
        return _choice(body)
    return _said(body, None) if body.get("role") == "assistant" and body.get("refusal") else None


def _choice(chosen: Json) -> Call | None:
    """One of OpenAI's choices, or of Gemini's candidates."""
    finish = member(chosen, "finish_reason", "finishReason", "stop_reason", "done_reason")
    message = as_object(member(chosen, "message", "content"))
    if not message and isinstance(chosen.get("text"), str):
        message = {"content": chosen["text"]}
    # A gateway puts its own word in place of the provider's, which may say more.
    native = _string(member(chosen | as_object(chosen.get("provider_specific_fields")), "native_finish_reason"))
    finish = telling_reason(_string(finish), native)
    call = _said(message, finish)
    if chosen.get("error") and call.ending is not Ending.BLOCKED:
        return read_error(chosen)
    return call if message or finish else None


def _response(body: Json) -> Call:
    """OpenAI's Responses API, whose output is a list of reasoning, messages and tool calls."""
    parts: list[Any] = []
    for item in map(as_object, body["output"]):
        is_message = item.get("type", "message") == "message"
        if is_message and any(as_object(part).get("type") in _TEXT_PARTS for part in parts):
            parts.append("\n\n")
        parts += _list(item.get("content")) if is_message else [item]
    status = _string(body.get("status"))
    if status in ("failed", "queued", "in_progress", *_NEVER_RUN):
        return Call(error=f"the response's status is {status}")
    return _said({"content": parts}, as_object(body.get("incomplete_details")).get("reason") or status)


def _said(message: Json, finish_reason: Any) -> Call:
    finish = _string(finish_reason)[:100] or None
    content = member(message, "content", "parts")
    content = as_object(message.get("audio")).get("transcript") or content
    parts = [_part(part) for part in (content if isinstance(content, list) else [content]) if part is not None]
    text = "".join(_string(part.get("text")) for part in parts if part["type"] in _TEXT_PARTS)
    ending = ending_of(None, finish, None, None)
    if handover := next((part for part in parts if part["type"] == "fallback"), None):
        # The model that was asked was blocked, and the text is another's.
        return Call("", "refusal", "api_filter", model=_string(as_object(handover.get("from")).get("model")) or None)
    if ending is Ending.BLOCKED:
        return Call(text, finish, "api_filter")
    if ending is Ending.FAILED:
        return Call(text, finish, error=f"the finish reason is {finish}")
    holders = (message, as_object(message.get("provider_specific_fields")), *parts)
    if refusal := "".join(dict.fromkeys(_string(holder.get("refusal")) for holder in holders)).strip():
        return Call(f"{text}\n\n{refusal}" if text.strip() not in ("", refusal) else refusal, finish, "model")
    calls = [part for part in parts if part["type"] in _CALLS]
    actions = flatten([{"content": calls, "tool_calls": message.get("tool_calls")}]).text or ""
    if text.strip():
        return Call(text, finish, actions=actions)
    if actions:
        return Call(actions, finish)
    if ending not in (Ending.CUT_OFF, Ending.NOT_UNDERSTOOD) and not all(map(_is_understood, parts)):
        return Call(error="the reply's content is of a form that we cannot read")
    return Call(text, finish or UNSTATED)  # only a finish reason tells an empty answer from one that we lack


def _part(part: Any) -> Json:
    """A part of a message's content, with a `type` even where the provider gives none."""
    if isinstance(part, str):
        return {"type": "text", "text": part}
    part = as_object(part)
    if part.get("thought") or "reasoningContent" in part:
        return {"type": "thinking"}
    if code := as_object(member(part, "executableCode", "executable_code")):
        return {"type": "function_call", "name": "code", "arguments": code.get("code")}
    for name in _CALLS:
        if isinstance(part.get(name), dict):
            return {**part[name], "type": "function_call"}
    return {**part, "type": _string(part.get("type")) or ("text" if "text" in part else "unknown")}


def _is_understood(part: Json) -> bool:
    if part["type"] in _TEXT_PARTS:
        return isinstance(part.get("text"), str | None)
    return part["type"] in (*_THOUGHTS, "refusal")


def as_object(value: Any) -> Json:
    return value if isinstance(value, dict) else {}


def _list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def _item(value: Any, at: int) -> Any:
    items = _list(value)
    return items[at] if -len(items) <= at < len(items) else None


def _string(value: Any) -> str:
    return storable(str(value)) if type(value) in (str, int) else ""


def _count(value: Any) -> int | None:
    return value if type(value) is int and 0 <= value < 1 << 40 else None
