"""Chat messages as one text, with a header line at the start of each turn."""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from .spelling import BadValue, storable

Message = Mapping[str, Any]

_ROLES = {"human": "user", "gpt": "assistant", "model": "assistant", "ai": "assistant", "function": "tool"}
_CALLS = ("tool_use", "server_tool_use", "mcp_tool_use", "function_call", "tool_call")
_WRAPPERS = {
    **dict.fromkeys(("functionCall", "function_call", "toolUse"), "tool_call"),
    **dict.fromkeys(("functionResponse", "function_response", "toolResult"), "tool_result"),
    **dict.fromkeys(("inlineData", "inline_data", "fileData", "file_data"), "file"),
    **{medium: medium for medium in ("image", "video", "document")},
}
"""Gemini's and Bedrock's parts have no `type`: the name of their one member says what they are."""
_CALL_IDS = ("tool_call_id", "tool_use_id", "toolUseId", "call_id", "id")


class Flat(NamedTuple):
    text: str | None
    turns: str | None = None
    """JSON, `[[offset of the header line, role], ...]`. None for plain text."""


class _Turn(NamedTuple):
    role: str
    name: Any
    body: str
    call_id: Any = None
    """Joins a tool's result to its call, which alone may name the tool."""


def is_message(value: Any) -> bool:
    return isinstance(value, dict) and (
        ("role" in value and any(key in value for key in ("content", "tool_calls", "parts", "refusal")))
        or ("from" in value and "value" in value)
    )


def role_of(message: Message) -> str:
    role = str(message.get("role") or message.get("from") or "assistant").lower()
    return _ROLES.get(role, role)


def messages_in(value: Any) -> list[Message]:
    """The messages in a cell that holds one, a list of them, or the content parts of one."""
    items = value if isinstance(value, list) else [value]
    typed = [isinstance(item, dict) and "type" in item for item in items]
    if any(map(is_message, items)) or not items:
        if all(is_message(item) or part for item, part in zip(items, typed, strict=True)):
            return [item if is_message(item) else {"role": "assistant", "content": [item]} for item in items]
    elif all(typed):
        return [{"role": "assistant", "content": items}]
    what, step = ("its items as answers", "*") if isinstance(value, list) else ("the text inside it", "MEMBER")
    raise BadValue(f"is neither text nor chat messages. Take {what} with --map 'FIELD=COLUMN.{step}'")


def first_answer(messages: Sequence[Message], skip: int = 0) -> int:
    """Where the model first speaks, once `skip` of its turns, which were part of the prompt, have passed."""
    answers = [i for i, message in enumerate(messages) if role_of(message) == "assistant"]
    return answers[skip] if skip < len(answers) else len(messages)


def flatten(messages: Sequence[Message]) -> Flat:
    """Only roles, tools and content are written: a message's own `name` or `model` would unblind the review."""
    turns = [turn for message in messages for turn in _turns(message)]
    if not turns:
        return Flat(None)
    if len(turns) == 1 and turns[0].role in ("user", "assistant"):
        return Flat(storable(turns[0].body))
    pieces, offsets, offset = [], [], 0
    tools: dict[str, Any] = {}
    for role, own_name, body, call_id in turns:
        name = own_name or tools.get(str(call_id))
        if call_id is not None:
            tools[str(call_id)] = name
        title = " ".join((f"{role}: {name}" if name else role).split())
        pieces.append(f"[{title}]\n{body}")
        offsets.append([offset, storable(role)])
        offset += len(pieces[-1]) + 2
    return Flat(storable("\n\n".join(pieces)), json.dumps(offsets))


def _turns(message: Message) -> Iterator[_Turn]:
    role = role_of(message)
    name = message.get("function") or message.get("name") if role == "tool" else None
    call_id = member(message, *_CALL_IDS) if role == "tool" else None
    if isinstance(thought := message.get("reasoning_content") or message.get("reasoning"), str):
        yield _Turn("reasoning", None, thought)
    content = member(message, "content", "parts", "value")
    parts = [*(content if isinstance(content, list) else [content]), message.get("refusal")]
    if isinstance(error := message.get("error"), dict):
        parts.append(f"Error: {error.get('message')}")
    pending: list[str] = []
    pieces = list(map(_part, parts))
    for piece in pieces:
        if isinstance(piece, _Turn):
            if pending:
                yield _Turn(role, name, "\n".join(pending), call_id)
            pending = []
            yield piece
        elif piece.strip():
            pending.append(piece)
    if pending or (role == "tool" and not any(isinstance(piece, _Turn) for piece in pieces)):
        yield _Turn(role, name, "\n".join(pending), call_id)
    calls = message.get("tool_calls") or message.get("function_call") or []
    yield from map(_call, calls if isinstance(calls, list) else [calls])


def _part(part: Any) -> _Turn | str:
    if not isinstance(part, dict):
        return _written(part)
    kind = str(part.get("type", "text"))
    if "type" not in part and (key := next((key for key in _WRAPPERS if isinstance(part.get(key), dict)), None)):
        kind, part = _WRAPPERS[key], part[key]
    if kind in ("reasoning", "thinking", "redacted_thinking"):
        hidden = part.get("redacted") or kind == "redacted_thinking"
        thought = (None if hidden else part.get(kind)) or part.get("summary") or "(not disclosed)"
        return _Turn("reasoning", None, _written(thought))
    if kind in _CALLS:
        return _call(part)
    if kind.endswith("tool_result") or kind == "function_call_output":
        return _result(part)
    if any(medium in kind for medium in ("image", "audio", "video", "document", "file")):
        return f"({kind}, not shown)"
    return _written(part.get("text", part.get("refusal", part)))


def member(holder: Mapping[str, Any], *names: str) -> Any:
    """The first of these members that is there and not null. Providers have several names for one thing."""
    return next((holder[name] for name in names if holder.get(name) is not None), None)


def _result(part: Message) -> _Turn:
    body = _written(member(part, "content", "output", "response"))
    failed = part.get("is_error") is True or part.get("status") == "error"
    return _Turn("tool", part.get("name"), f"Error: {body}" if failed else body, member(part, *_CALL_IDS))


def _call(call: Any) -> _Turn:
    if not isinstance(call, dict):
        return _Turn("tool call", None, _written(call))
    inner = call["function"] if isinstance(call.get("function"), dict) else call
    body = _written(member(inner, "arguments", "input", "args"))
    if call.get("result"):  # a tool that the provider ran itself
        body += f"\n{_written(call['result'])}"
    return _Turn("tool call", inner.get("name") or inner.get("function"), body, member(call, *_CALL_IDS))


def _written(value: Any) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    if isinstance(value, list) and all(isinstance(item, dict) and "text" in item for item in value):
        return "\n".join(_written(item["text"]) for item in value)
    return json.dumps(value, ensure_ascii=False, indent=2, default=float)
