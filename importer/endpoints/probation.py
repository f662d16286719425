"""Telling a judge that fails on some responses from one whose settings make it fail on all."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence

from biosec_review.text import count

from .channel import FAILURES_IN_A_ROW, Channel, Closed
from .runner import Result

HOPELESS = 20
"""Cases come in a shuffled order, so this many failed verdicts before any good one are not the cases' fault."""

Test = Callable[[], Awaitable[Result]]
"""Asks for a verdict that any working judge can give."""

_REMEDIES = {
    "too_long": "Lower its max_tokens, raise its max_input_chars, or give it a larger context.",
    "cut_off": "Raise its max_tokens.",
}


class Probation:
    """Holds a judge's failed verdicts back until it has given one good verdict, or the run ends."""

    def __init__(self, retrying: bool) -> None:
        """`retrying`: the run asks about cases that failed before, so they may well all fail again."""
        self._retrying = retrying
        self._held: list[Result] = []
        self._passed = False
        self._tested = False
        self._turn = asyncio.Lock()

    async def admit(self, result: Result, channel: Channel, test: Test) -> Sequence[Result]:
        """The results that may now be saved."""
        if result.outcome is None:
            return [result]
        self._held.append(result)
        self._passed = self._passed or result.outcome == "labelled"
        if not self._passed and len(self._held) >= FAILURES_IN_A_ROW:
            await self._test(channel, test)
        if not self._passed and len(self._held) >= HOPELESS and not self._retrying:
            self._stop(channel, result, "and none worked")
        return self._release() if self._passed else []

    async def finish(self, channel: Channel, test: Test) -> Sequence[Result]:
        if self._held:
            await self._test(channel, test)
        return self._release()

    def _release(self) -> Sequence[Result]:
        held, self._held = self._held, []
        return held

    async def _test(self, channel: Channel, test: Test) -> None:
        async with self._turn:
            if not self._tested:
                result = await test()
                if result.outcome != "labelled" and not self._passed:
                    self._stop(channel, result, "and so did a test call")
                self._tested = True
                self._passed = self._passed or self._retrying

    def _stop(self, channel: Channel, result: Result, proof: str) -> None:
        cause = (result.record or {}).get("failure")
        remedy = _REMEDIES.get(result.outcome or "", "Check its entry and instructions, or choose another judge.")
        channel.stop(f"{count(len(self._held), 'verdict')} failed, {proof}: {cause}. None was stored.", remedy)
        raise Closed
