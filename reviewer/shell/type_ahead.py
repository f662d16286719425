"""Keeping keys in the order typed."""

import asyncio
import time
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
        self._typed: deque[events.Key] = deque()
        """The keys among the steps that came from the keyboard."""
        self._last_press: events.MouseDown | None = None
        self._second_click = False
        self.key_time = 0.0
        """When the key that is being acted on was typed."""

    @property
    def caught_up(self) -> bool:
        return not self._work_waits.is_set()

    def on_mount(self) -> None:
        self.run_worker(self._take_steps())

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key) and not event.is_forwarded:
            self._typed.append(event)
            self._queue(partial(self._take_typed, event))
        elif isinstance(event, events.Paste) and not event.is_forwarded:
            self._queue(partial(self.deliver, event))
        elif isinstance(event, events.MouseDown | events.MouseUp) and not event.is_forwarded:
            if self._repeats_click(event):
                return
            await super().on_event(event)
            with suppress(NoWidget):  # a click may stand for a key, which must be queued before the next one typed
                await _emptied(self.get_widget_at(event.x, event.y)[0])
        else:
            await super().on_event(event)

    def _repeats_click(self, event: events.MouseDown | events.MouseUp) -> bool:
        """The second half of a double click would act again, or on whatever the first has brought up."""
        if isinstance(event, events.MouseDown):
            last, self._last_press = self._last_press, event
            self._second_click = (
                last is not None
                and event.time - last.time < self.CLICK_CHAIN_TIME_THRESHOLD
                and abs(event.x - last.x) + abs(event.y - last.y) <= 1
            )
        return self._second_click

    def simulate_key(self, key: str) -> None:
        self._queue(partial(self.clicked, events.Key(key, None)))

    def _queue(self, step: Step) -> None:
        self._steps.append(step)
        self._work_waits.set()

    async def _take_typed(self, event: events.Key) -> None:
        if self._typed and self._typed[0] is event:
            self._typed.popleft()
            if not await self.admits(event):
                return
        await self.deliver(event)  # a step that is taken again has been admitted already

    async def admits(self, event: events.Key) -> bool:
        """Whether a key from the keyboard is to be acted on."""
        return True

    async def clicked(self, event: events.Key) -> None:
        await self.deliver(event)

    async def key_after(self, event: events.Key, patience: float) -> events.Key | None:
        """The next key, if it is typed within some seconds of the one that is being admitted."""
        deadline = event.time + patience
        while not self._typed and time.monotonic() < deadline:
            await asyncio.sleep(0.01)
        return self._typed[0] if self._typed and self._typed[0].time < deadline else None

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
        self.key_time = event.time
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
    if node.call_later(lambda: reached.set_result(None)):  # Textual is slow to read a built-in's signature
        while node.is_running and not reached.done():  # a screen that closes drops its messages
            await asyncio.wait([reached], timeout=0.01)
