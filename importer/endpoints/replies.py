"""What to do about a server's reply: keep it, ask again, or stop and say what to mend."""

import json
import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from enum import Enum, auto

from biosec_review.study.records.endings.rule import Ending

from ..values.replies import Call, read_error, read_reply


class ReplyKind(Enum):
    ANSWER = auto()
    """Whole, cut off or empty."""
    DECLINED = auto()
    BLOCKED = auto()
    TOO_LONG = auto()
    REJECTED = auto()
    """The server will not take this request as it stands."""
    FORBIDDEN = auto()
    OVERSIZED = auto()
    """The reply was not read to its end."""
    RATE_LIMITED = auto()
    TRANSIENT = auto()
    UNREACHABLE = auto()
    FATAL = auto()
    """No call to this endpoint can work."""


RESULTS = (ReplyKind.ANSWER, ReplyKind.DECLINED, ReplyKind.BLOCKED)
RETRIED = (ReplyKind.RATE_LIMITED, ReplyKind.TRANSIENT, ReplyKind.UNREACHABLE)


@dataclass(frozen=True)
class Reply:
    kind: ReplyKind
    text: str = ""
    """As the model wrote it, with any `<think>`."""
    finish_reason: str | None = None
    error: str = ""
    wait: float | None = None
    """Seconds, where the server has said when to come back."""
    remedy: str = ""
    """What the user has to mend, where asking again cannot help."""
    input_tokens: int | None = None
    output_tokens: int | None = None
    latency_ms: float | None = None
    ending: Ending = Ending.FAILED


_QUOTA = re.compile(r"(?i)credit|budget|quota|billing|(key|spending) limit")
_BAD_KEY = re.compile(r"(?i)(incorrect|invalid|valid) api.key|api.key (is )?(not valid|invalid|expired)")
_TOO_LONG = re.compile(
    r"(?i)context[ _](length|size|window)|(prompt|input) is too (long|large)|string_above_max_length"
    r"|maximum (prompt length|number of tokens)|too many (input )?tokens|exceed context limit"
)
_MAX_TOKENS = re.compile(r"(?i)max_(completion_|output_)?tokens(\W{0,2} is too large|: \d+ > \d+)")
_ROOM = re.compile(r"(?is)too large: (?P<asked>\d{1,12}).*context length is (?P<context>\d{1,12}).*request has \d")
_PER_MINUTE = re.compile(r"(?i)per.min|\b[TR]PM\b|(?<!free )allocated quota exceeded|error-code#token-limit")
"""DashScope gives a limit per minute the code that others give a spent account."""
_RETRY_DELAY = re.compile(r"retry_?[dD]elay\W{1,12}(\d{1,9}(?:\.\d+)?)s")
_FORMAT = re.compile(r"(?i)response_format|json_schema|grammar")
_TEMPERATURE = re.compile(r"(?is)(?=.*temperature).*(support|allowed|deprecated|invalid|unknown|unrecognized)")

_MEND_KEY = "Put a valid key in the environment variable that api_key_env names."
_MEND_QUOTA = "Add credit to the account, or raise its quota."
_MEND_ADDRESS = "Mend base_url or model in its entry."
_REMEDIES = {401: _MEND_KEY, 404: _MEND_ADDRESS, 405: _MEND_ADDRESS, 407: "Mend the proxy's credentials."}


def interpret(status: int, headers: Mapping[str, str], content: bytes) -> Reply:
    text = content.decode("utf-8-sig", "replace")
    if 300 <= status < 400:
        cause = f"HTTP {status}: the server redirects, which we do not follow."
        return Reply(ReplyKind.FATAL, error=cause, remedy="Mend base_url in its entry.")
    try:
        call = read_error(text, status) if status >= 400 else read_reply(json.loads(text, strict=False))
    except (ValueError, RecursionError):
        call = None
    if call is None:
        return Reply(ReplyKind.TRANSIENT, error=f"HTTP {status}, but not a chat completion. Check base_url.")
    reply = _failure(call, status, _wait(headers, text)) if call.ending is Ending.FAILED else _result(call)
    return replace(reply, input_tokens=call.input_tokens, output_tokens=call.output_tokens)


def _result(call: Call) -> Reply:
    ending = call.ending or Ending.EMPTY
    kind = ReplyKind.DECLINED if call.refusal_source == "model" else ReplyKind.ANSWER
    return Reply(
        ReplyKind.BLOCKED if ending is Ending.BLOCKED else kind,
        call.text,
        call.finish_reason,
        ending=ending,
    )


def _failure(call: Call, status: int, wait: float | None) -> Reply:
    heading = f"HTTP {status}"
    if status < 400:
        heading, status = f"error inside {heading}", call.status or 500
    words = " ".join([*call.codes, call.error or ""])
    kind = _kind(status, words, wait)
    error = heading if call.error == heading else f"{heading}: {call.error}"
    return Reply(kind, error=error, wait=wait, remedy=_remedy(kind, status, words))


def _remedy(kind: ReplyKind, status: int, words: str) -> str:
    if kind in (ReplyKind.FATAL, ReplyKind.TOO_LONG) and _MAX_TOKENS.search(words):
        return "Lower max_tokens in its entry."
    if kind is ReplyKind.FATAL:
        return _MEND_KEY if _BAD_KEY.search(words) else _REMEDIES.get(status, _MEND_QUOTA)
    if kind is ReplyKind.REJECTED and _TEMPERATURE.match(words):
        return "If the model takes no temperature, add `send_temperature = false` to its entry."
    return ""


def _kind(status: int, words: str, wait: float | None) -> ReplyKind:
    if status in (401, 404, 405, 407) or _BAD_KEY.search(words):
        return ReplyKind.FATAL
    if "insufficient_quota" in words:
        passes = status == 429 and (wait is not None or _PER_MINUTE.search(words))
        return ReplyKind.RATE_LIMITED if passes else ReplyKind.FATAL
    if status == 402:
        return ReplyKind.FATAL if wait is None else ReplyKind.RATE_LIMITED
    if status == 429:
        return ReplyKind.RATE_LIMITED
    if _MAX_TOKENS.search(words):
        room = _ROOM.search(words)  # vLLM says the same where only this request's input leaves too little
        return ReplyKind.TOO_LONG if room and int(room["asked"]) < int(room["context"]) else ReplyKind.FATAL
    if status == 413 or (status != 403 and _TOO_LONG.search(words)):
        return ReplyKind.TOO_LONG
    if status in (408, 409) or status >= 500:
        return ReplyKind.REJECTED if _FORMAT.search(words) else ReplyKind.TRANSIENT
    if status == 403:
        return ReplyKind.FATAL if _QUOTA.search(words) else ReplyKind.FORBIDDEN
    return ReplyKind.FATAL if "credit balance" in words else ReplyKind.REJECTED


def _wait(headers: Mapping[str, str], body: str) -> float | None:
    """Gemini names its wait in the body. Where a header names one too, the longer is safe."""
    waits = [retry_after(headers), *map(float, _RETRY_DELAY.findall(body))]
    return max((wait for wait in waits if wait is not None), default=None)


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
