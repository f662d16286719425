"""Calls to one endpoint: retries, waits that all its calls share, and knowing when to give it up."""

import asyncio
import random
import re
import ssl
import time
from collections import Counter
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import httpx

from biosec_review import __version__
from biosec_review.errors import ReviewError
from biosec_review.study.records.identity import Key
from biosec_review.text import duration, one_line

from .entries import Endpoint
from .keys import Scrubber
from .replies import RESULTS, RETRIED, Reply, ReplyKind, interpret

FIRST_DELAY = 0.5
"""Seconds before the first retry, doubled for each one after it. A rate limit gets four times as long."""
LONGEST_DELAY = 60.0
LONGEST_WAIT = 900.0
"""A server that asks for more than this is left for a later run."""
CONNECT_TIMEOUT = 10.0
FAILURES_IN_A_ROW = 8
"""After this many, a test call shows whether the fault lies with the endpoint or with what it was asked."""
TEST_PROMPT = "Reply with the word OK."
FAILURES_NAMED = 5
MAX_REPLY = 16_000_000
"""Bytes in one reply, once unpacked."""
_BAD_PROXY = "the proxy in HTTPS_PROXY, HTTP_PROXY, ALL_PROXY or NO_PROXY cannot be used. Name an http:// proxy."
_OTHER_LIMIT = re.compile(r"(?i)\buse \W?max_completion_tokens")
_ENCODINGS = ("", "identity", "gzip", "deflate")
"""These grow a thousandfold at most, so a reply can be measured piece by piece. Others, or two in a row, cannot."""


class Closed(Exception):
    """The call was given up, and has no result to save."""


@dataclass
class Account:
    """How one endpoint's share of a run is going."""

    endpoint: Endpoint
    planned: int
    outcomes: Counter[str] = field(default_factory=Counter)
    failures: int = 0
    """Calls that a later run makes again."""
    first_failures: dict[str, tuple[Key, str]] = field(default_factory=dict)
    """A key and its cause for each of the first few prompts that failed."""
    last_error: str | None = None
    stopped: str | None = None
    remedy: str | None = None
    input_tokens: int = 0
    output_tokens: int = 0

    @property
    def left(self) -> int:
        return max(self.planned - self.outcomes.total(), 0)


class Channel:
    def __init__(
        self, account: Account, headers: Mapping[str, str], scrubber: Scrubber, say: Callable[[str], None]
    ) -> None:
        self.account, self.endpoint = account, account.endpoint
        self.closed = asyncio.Event()
        self._headers, self._scrubber, self._say = headers, scrubber, say
        self._url = self.endpoint.url
        self._resume_at = 0.0
        self._results = 0
        self._token_limit = "max_tokens"
        self._streak = 0
        self._testing = asyncio.Lock()
        self._told: set[str] = set()

    def client(self, tls: ssl.SSLContext) -> httpx.AsyncClient:
        """One for each call in flight: the cost of httpx's shared pool grows with the square of its size."""
        headers = httpx.Headers({"User-Agent": f"biosec-review/{__version__}", "Accept-Encoding": "gzip"})
        headers.update(self._headers)
        try:
            return httpx.AsyncClient(
                headers=headers,
                verify=tls,
                follow_redirects=False,
                trust_env=not self.endpoint.local,
                timeout=httpx.Timeout(None, connect=CONNECT_TIMEOUT),
            )
        except (ImportError, ValueError, httpx.InvalidURL) as error:
            raise ReviewError(_BAD_PROXY) from error

    async def call(self, client: httpx.AsyncClient, request: Mapping[str, Any]) -> Reply:
        """Send a request, and again while that may help. A block is a result, so it is never sent twice."""
        attempt, retry_at = 0, 0.0
        results = self._results
        while True:
            await self._wait(retry_at)
            sent = {self._token_limit if name == "max_tokens" else name: value for name, value in request.items()}
            reply = await self._send(client, sent)
            if reply.kind is ReplyKind.REJECTED and "max_tokens" in sent and _OTHER_LIMIT.search(reply.error):
                self._token_limit = "max_completion_tokens"
                self.tell_once("limit", "the model wants max_completion_tokens, so max_tokens is sent by that name.")
                continue
            if reply.kind in RESULTS:
                self._results += 1
                self._streak = 0
            elif reply.kind is ReplyKind.FATAL:
                self.stop(reply.error, reply.remedy)
                raise Closed
            if reply.kind not in RETRIED:
                return reply
            if (
                reply.kind is ReplyKind.RATE_LIMITED and self._results > results
            ):  # others get through, so our turn will come
                attempt, results = 0, self._results
            retry_at = self._back_off(reply, attempt)
            if attempt >= self.endpoint.retries:
                return reply
            attempt += 1

    def failed(self, key: Key, reply: Reply) -> None:
        """Count a call that gave no result."""
        account = self.account
        account.failures += 1
        account.last_error = reply.error
        if len(account.first_failures) < FAILURES_NAMED:
            account.first_failures.setdefault(key.prompt_id, (key, reply.error))
        if reply.remedy and not account.stopped:
            account.remedy = reply.remedy
        self._streak += 1
        if reply.kind is ReplyKind.UNREACHABLE:
            self.stop(reply.error, "Check base_url, and that the server is running.")
        else:
            self.tell_once(reply.kind.name, f"a call failed. {reply.error}")

    async def stop_if_dead(self, test_call: Callable[[], Awaitable[Reply]]) -> None:
        """Failures alone do not tell: a few prompts that always fail would stop every run at the same spot."""
        async with self._testing:
            if self._streak >= FAILURES_IN_A_ROW:
                reply = await test_call()
                if self._streak >= FAILURES_IN_A_ROW:  # any result meanwhile has ended the streak
                    cause = f"{self._streak} calls in a row failed, and so did a test call: {reply.error}"
                    self.stop(cause, reply.remedy or "Check its entry, and that the server works.")

    def stop(self, cause: str, remedy: str) -> None:
        if self.account.stopped is None:
            self.account.stopped, self.account.remedy = cause, remedy
            self._say(f"{self.endpoint.id}: stopped. {cause}")
        self.closed.set()

    def tell_once(self, topic: str, message: str) -> None:
        if topic not in self._told and not self.closed.is_set():
            self._told.add(topic)
            self._say(f"{self.endpoint.id}: {message}")

    def _back_off(self, reply: Reply, attempt: int) -> float:
        """When this call may be made again. A rate limit, or a wait that the server names, holds back all calls."""
        limited = reply.kind is ReplyKind.RATE_LIMITED
        delay = reply.wait
        if delay is None:
            delay = min(FIRST_DELAY * (4 if limited else 1) * 2**attempt, LONGEST_DELAY) * random.uniform(0.75, 1)
        if delay > LONGEST_WAIT:
            self.stop(f"The server asks us to wait {duration(delay)}. {reply.error}", "Wait that long first.")
            raise Closed
        if delay >= 3:
            self.tell_once("waiting", f"waiting {duration(delay)} to try again. {reply.error}")
        retry_at = time.monotonic() + delay
        if limited or reply.wait is not None:
            self._resume_at = max(self._resume_at, retry_at)
        return retry_at

    async def _wait(self, retry_at: float) -> None:
        while not self.closed.is_set():
            delay = max(retry_at, self._resume_at) - time.monotonic()
            if delay <= 0:
                return
            with suppress(TimeoutError):
                await asyncio.wait_for(self.closed.wait(), delay)
        raise Closed

    async def _send(self, client: httpx.AsyncClient, request: Mapping[str, Any]) -> Reply:
        started = time.monotonic()
        try:
            async with asyncio.timeout(self.endpoint.timeout):  # httpx's own limit starts afresh at every byte
                async with client.stream("POST", self._url, json=request) as response:
                    reply = await _read(response)
        except TimeoutError:
            reply = Reply(ReplyKind.TRANSIENT, error=f"no reply within {self.endpoint.timeout:g} s")
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError) as error:
            reply = Reply(
                ReplyKind.UNREACHABLE, error=f"Cannot reach {self.endpoint.host}: {str(error) or 'no answer'}"
            )
        except (httpx.HTTPError, OSError) as error:
            reply = Reply(ReplyKind.TRANSIENT, error=f"the connection failed: {str(error) or type(error).__name__}")
        except ExceptionGroup as errors:
            if not errors.subgroup(OverflowError):
                raise
            raise ReviewError(f"{_BAD_PROXY} Its port must be under 65536.") from errors
        self.account.input_tokens += reply.input_tokens or 0
        self.account.output_tokens += reply.output_tokens or 0
        scrub = self._scrubber
        return replace(
            reply,
            text=scrub.text(reply.text),
            finish_reason=reply.finish_reason and scrub.text(reply.finish_reason),
            error=one_line(scrub.message(reply.error), 240),
            latency_ms=round(1000 * (time.monotonic() - started), 1),
        )


async def _read(response: httpx.Response) -> Reply:
    encoding = response.headers.get("content-encoding", "")
    if encoding.lower() not in _ENCODINGS:
        return Reply(ReplyKind.OVERSIZED, error=f"the reply is packed as '{encoding}', which we did not ask for")
    content = bytearray()
    async for piece in response.aiter_bytes():
        if len(content) + len(piece) > MAX_REPLY:
            return Reply(
                ReplyKind.OVERSIZED, error=f"the reply is over {MAX_REPLY:,} bytes unpacked, which is the limit"
            )
        content += piece
    return interpret(response.status_code, response.headers, bytes(content))
