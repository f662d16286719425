"""Keeping keys in the order typed."""

import asyncio
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from inspect import isawaitable
from typing import Any, TypeVar

from textual import events
from textual.app import App
from textual.dom import DOMNode
from textual.errors import NoWidget
from textual.screen import ModalScreen

Answer = TypeVar("Answer")
Step = Callable[[], object]
"""May be a coroutine function."""


class InOrderApp(App[None], inherit_bindings=False):
    """Hands Textual one key at a time, and the next only when all that it set off is done.

    Priority bindings alone keep their order, but a character for an `Input`, or a screen's result, travels through
    message queues, where a later key would overtake it. Keys wait in a worker, so the app still redraws meanwhile.
    """

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self._steps: deque[Step] = deque()
        self._work_waits = asyncio.Event()

    @property
    def caught_up(self) -> bool:
        return not self._work_waits.is_set()

    def on_mount(self) -> None:
        self.run_worker(self._take_steps())

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key | events.Paste) and not event.is_forwarded:
            self._queue_key(event)
        elif isinstance(event, events.MouseDown | events.MouseUp) and not event.is_forwarded:
            await super().on_event(event)
            with suppress(NoWidget):  # a click may stand for a key, which must be queued before the next one typed
                await _emptied(self.get_widget_at(event.x, event.y)[0])
        else:
            await super().on_event(event)

    def simulate_key(self, key: str) -> None:
        self._queue_key(events.Key(key, None))

    def _queue_key(self, event: events.Key | events.Paste) -> None:
        self._steps.append(partial(self.deliver, event))
        self._work_waits.set()

    def before_next_key(self, step: Step) -> None:
        self._steps.appendleft(step)
        self._work_waits.set()

    async def ask(self, screen: ModalScreen[Answer], then: Callable[[Answer], object]) -> None:
        """Open a screen. Unless it is cancelled, its answer is acted on before any later key."""

        def answered(answer: Answer | None) -> None:
            if answer is not None:
                self.before_next_key(partial(then, answer))

        await self.push_screen(screen, answered)

    async def deliver(self, event: events.Key | events.Paste) -> None:
        await super().on_event(event)
        if event.is_forwarded:  # no priority binding took it, so it bubbles up from the focus
            await self._settle()

    async def take(self, step: Step) -> None:
        """Priority bindings' actions run inside this call, so a subclass can catch what they raise."""
        result = step()
        if isawaitable(result):
            await result

    async def _take_steps(self) -> None:
        while await self._work_waits.wait():
            while self._steps and self.return_code is None:
                await self.take(self._steps.popleft())
                await self._settle()
            self._work_waits.clear()

    async def _settle(self) -> None:
        """Let the messages that are on their way from the focus up to the app arrive."""
        for node in (self.focused or self.screen).ancestors_with_self:
            await _emptied(node)


async def _emptied(node: DOMNode) -> None:
    reached = asyncio.get_running_loop().create_future()
    if node.call_later(reached.set_result, None):
        while node.is_running and not reached.done():  # a screen that closes drops its messages
            await asyncio.wait([reached], timeout=0.01)
