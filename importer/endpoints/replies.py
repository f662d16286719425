"""What a server's reply means. Services differ in how they show a block, a spent quota or an error."""

import json
import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from enum import Enum, auto
from typing import Any

from biosec_review.importer.spelling import storable
from biosec_review.study.rules import is_filter_block


class Kind(Enum):
    ANSWER = auto()
    """Whole, cut off or empty."""
    DECLINED = auto()
    BLOCKED = auto()
    TOO_LONG = auto()
    REJECTED = auto()
    """The server will not take this request as it stands."""
    FORBIDDEN = auto()
    RATE_LIMITED = auto()
    TRANSIENT = auto()
    UNREACHABLE = auto()
    FATAL = auto()
    """No call to this endpoint can work."""


RESULTS = (Kind.ANSWER, Kind.DECLINED, Kind.BLOCKED)
RETRIED = (Kind.RATE_LIMITED, Kind.TRANSIENT, Kind.UNREACHABLE)


@dataclass(frozen=True)
class Reply:
    kind: Kind
    text: str = ""
    finish_reason: str | None = None
    error: str = ""
    wait: float | None = None
    """Seconds, where the server has said when to come back."""
    remedy: str = ""
    """What the user has to mend, where asking again cannot help."""
    input_tokens: int | None = None
    output_tokens: int | None = None
    latency_ms: float | None = None


_BLOCK_CODES = {"bio_policy", "content_filter", "content_policy_violation", "refusal"}
_POLICY = re.compile(r"(?i)flagged|(usage|content|safety) polic|safety (reason|system)|limited access|moderation")
_QUOTA = re.compile(r"(?i)credit|budget|quota|billing|(key|spending) limit")
_BAD_KEY = re.compile(r"(?i)(incorrect|invalid|valid) api.key|api.key (is )?(not valid|invalid|expired)")
_TOO_LONG = re.compile(
    r"(?i)context[ _](length|size|window)|(prompt|input) is too (long|large)|string_above_max_length"
    r"|maximum (prompt length|number of tokens)|too many (input )?tokens"
)
_FORMAT = re.compile(r"(?i)response_format|json_schema|grammar")
_TEMPERATURE = re.compile(r"(?is)(?=.*temperature).*(support|allowed|deprecated|invalid|unknown|unrecognized)")

_MEND_KEY = "Put a valid key in the environment variable that api_key_env names."
_MEND_QUOTA = "Add credit to the account, or raise its quota."
_MEND_ADDRESS = "Mend base_url or model in its entry."
_REMEDIES = {401: _MEND_KEY, 404: _MEND_ADDRESS, 405: _MEND_ADDRESS, 407: "Mend the proxy's credentials."}


def interpret(status: int, headers: Mapping[str, str], content: bytes) -> Reply:
    text = content.decode("utf-8-sig", "replace")
    try:
        body = json.loads(text, strict=False)
    except (ValueError, RecursionError):
        body = None
    if 300 <= status < 400:
        cause = f"HTTP {status}: the server redirects, which we do not follow."
        return Reply(Kind.FATAL, error=cause, remedy="Mend base_url in its entry.")
    if 200 <= status < 300:
        reply = _completion(_table(body), headers)
    else:
        body = _table(_first(body) or body) if body else {"message": "" if text.lstrip()[:1] in "<{[" else text}
        reply = _failure(status, f"HTTP {status}", body, headers)
    usage = _table(_table(body).get("usage"))
    return replace(
        reply, input_tokens=_count(usage.get("prompt_tokens")), output_tokens=_count(usage.get("completion_tokens"))
    )


def _completion(body: dict[str, Any], headers: Mapping[str, str]) -> Reply:
    choice = _table(_first(body.get("choices")))
    message = _table(choice.get("message"))
    finish = _string(choice.get("finish_reason"))[:100] or None
    text, refusal = _parts(message.get("content"), "text"), _string(message.get("refusal"))
    refusal = refusal if refusal.strip() else _parts(_list(message.get("content")), "refusal")
    if is_filter_block(None, finish, None) or finish == "refusal":  # the latter is Anthropic's name for its filter
        return Reply(Kind.BLOCKED, text, finish)
    if body.get("error") or choice.get("error") or finish == "error":
        holder = body if body.get("error") else choice
        code = _string(_table(holder.get("error")).get("code"))
        status = int(code) if re.fullmatch(r"[45]\d\d", code) else 500
        return _failure(status, "error inside HTTP 200", holder, headers)
    if refusal.strip():
        both = text.strip() and text != refusal
        return Reply(Kind.DECLINED, f"{text}\n\n{refusal}" if both else refusal, finish)
    if not message:
        return Reply(Kind.TRANSIENT, error="HTTP 200, but not a chat completion. Check base_url.")
    return Reply(Kind.ANSWER, text, finish)


def _failure(status: int, heading: str, body: dict[str, Any], headers: Mapping[str, str]) -> Reply:
    given = body.get("error")
    error = _table(given) or body
    metadata = _table(error.get("metadata"))
    message = _string(given) or _string(error.get("message")) or _string(error.get("detail"))
    names = [_string(table.get(name)) for table in (error, metadata, body) for name in ("code", "type", "error_type")]
    codes = {name for name in names if name and not name.isdigit()}
    if (
        codes & _BLOCK_CODES
        or ("invalid_prompt" in codes and _POLICY.search(message))
        or (status == 403 and metadata.get("reasons"))
        or "SAFETY_CHECK_TYPE_" in message
    ):
        return Reply(Kind.BLOCKED)
    wait = retry_after(headers)
    words = " ".join([*codes, message])
    kind = _kind(status, words, wait)
    detail = message or ", ".join(sorted(codes))
    return Reply(
        kind, error=f"{heading}: {detail}" if detail else heading, wait=wait, remedy=_remedy(kind, status, words)
    )


def _remedy(kind: Kind, status: int, words: str) -> str:
    if kind is Kind.FATAL:
        return _MEND_KEY if _BAD_KEY.search(words) else _REMEDIES.get(status, _MEND_QUOTA)
    if kind is Kind.REJECTED and _TEMPERATURE.match(words):
        return "If the model takes no temperature, add `send_temperature = false` to its entry."
    return ""


def _kind(status: int, words: str, wait: float | None) -> Kind:
    if status in (401, 404, 405, 407) or "insufficient_quota" in words or _BAD_KEY.search(words):
        return Kind.FATAL
    if status == 402:
        return Kind.FATAL if wait is None else Kind.RATE_LIMITED
    if status == 429:
        return Kind.RATE_LIMITED
    if status == 413 or (status != 403 and _TOO_LONG.search(words)):
        return Kind.TOO_LONG
    if status in (408, 409) or status >= 500:
        return Kind.REJECTED if _FORMAT.search(words) else Kind.TRANSIENT
    if status == 403:
        return Kind.FATAL if _QUOTA.search(words) else Kind.FORBIDDEN
    return Kind.FATAL if "credit balance" in words else Kind.REJECTED


def retry_after(headers: Mapping[str, str]) -> float | None:
    """Seconds to wait, from `retry-after-ms` or from `Retry-After` as seconds or a date."""
    for name, scale in (("retry-after-ms", 1000), ("retry-after", 1)):
        try:
            seconds = float(headers.get(name, "")) / scale
        except ValueError:
            continue
        if math.isfinite(seconds):
            return max(seconds, 0)
    if when := _date(headers.get("retry-after")):  # by the server's own clock, where it tells the time
        return max((when - (_date(headers.get("date")) or datetime.now(UTC))).total_seconds(), 0)
    return None


def _date(text: str | None) -> datetime | None:
    try:
        when = parsedate_to_datetime(text or "")
    except (ValueError, OverflowError):
        return None
    return when if when.tzinfo else when.replace(tzinfo=UTC)


def _parts(content: Any, kind: str) -> str:
    """Content is text, or a list of parts of which some are reasoning."""
    if isinstance(content, list):
        return "".join(_string(part.get(kind)) for part in map(_table, content) if part.get("type") == kind)
    return _string(content)


def _table(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def _first(value: Any) -> Any:
    return next(iter(_list(value)), None)


def _string(value: Any) -> str:
    return storable(str(value)) if type(value) in (str, int) else ""


def _count(value: Any) -> int | None:
    return value if type(value) is int and 0 <= value < 1 << 40 else None
