"""A run: every endpoint works through its own calls, side by side, until it is done or stopped."""

import asyncio
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import httpx

from biosec_review.errors import ReviewError
from biosec_review.study.intake.records import Kind
from biosec_review.study.records.journal.entries import Operation
from biosec_review.study.storage.database import SQLiteError, Study, explain
from biosec_review.study.storage.filesystem import content_lock
from biosec_review.study.storage.opening import open_study
from biosec_review.text import count

from .channel import Account, Channel, Closed
from .entries import Endpoint
from .keys import Scrubber, Secrets, read_secrets
from .replies import Reply
from .saver import Record, Saver, Screen

TICK = 0.05
LEAST_BACKLOG = 32
"""Calls pause while this many results, or twice the number of calls in flight, wait to be saved."""
LAST_SAVE = 2.0
"""Seconds that a second Ctrl-C leaves for saving what has arrived."""


class Result(NamedTuple):
    outcome: str | None
    """None for a failure, which a later run makes good."""
    record: Record | None


class Task(Protocol):
    """One endpoint's share of a run."""

    planned: int

    @property
    def endpoint(self) -> Endpoint: ...

    def pages(self, study: Study) -> Iterator[Sequence[Any]]: ...

    async def ask(self, channel: Channel, client: httpx.AsyncClient, item: Any) -> Result: ...

    async def admit(self, channel: Channel, client: httpx.AsyncClient, result: Result) -> Sequence[Result]:
        """The results to save now. A task may hold some back until it knows that its settings work."""

    async def finish(self, channel: Channel, client: httpx.AsyncClient) -> Sequence[Result]:
        """What is still held back once every item has been asked."""

    async def test_call(self, channel: Channel, client: httpx.AsyncClient) -> Reply:
        """A call with this task's settings that any working endpoint answers."""


@dataclass
class Plan:
    """What a run would do. Making one changes nothing and calls nobody."""

    kind: Kind
    outcomes: Sequence[str]
    tasks: Sequence[Task]
    warnings: list[str]
    prepare: Callable[[Study, Callable[[str], None]], None]
    """Writes what has to be in the study before any call."""
    operation: Operation
    """The entry of the study's history that all its saves go into."""
    screen: Screen = lambda study, records: records
    notes: Sequence[str] = ()
    """What the summary should say of work that this run leaves alone."""
    findings: Callable[[], Sequence[str]] = tuple
    """What it should say of the calls, once they have been made."""


@dataclass
class RunReport:
    accounts: list[Account]
    interrupted: bool = False
    seconds: float = 0.0
    unsaved: int = 0
    save_error: Exception | None = field(default=None, repr=False)


def sole_run(path: Path, command: str) -> AbstractContextManager[None]:
    """Refuse to start beside another run of the same command. The lock ends with its process, however that ends."""

    def refuse() -> None:
        raise ReviewError(
            f"another `{command}` is running on {path}, and both would pay for the same calls. Let it finish, or "
            "stop it."
        )

    return content_lock(Path(f"{path.resolve()}.{command}"), refuse)


def execute(study: Study, plan: Plan, say: Callable[[str], None], watch: Callable[[RunReport], None]) -> RunReport:
    """Make the planned calls. `watch` sees the report many times a second, as it grows."""
    secrets = [read_secrets(task.endpoint) if task.planned else Secrets() for task in plan.tasks]
    plan.prepare(study, say)
    return asyncio.run(_Run(study.path, plan, secrets, say, watch).main())


class _CallFeed:
    """Hands out one task's items. Pages are read on another thread, ahead of need."""

    def __init__(self, pages: Iterator[Sequence[Any]], reader: ThreadPoolExecutor, channel: Channel) -> None:
        self._pages, self._reader, self._channel = pages, reader, channel
        self._left = channel.account.planned
        self._taken = 0
        self.takers = 0
        """Workers that have yet to find it empty."""
        self._items: deque[Any] = deque()
        self._turn = asyncio.Lock()
        self._ahead = self._read()

    def _read(self) -> asyncio.Future[Sequence[Any] | None]:
        return asyncio.wrap_future(self._reader.submit(lambda: next(self._pages, None)))

    async def take(self) -> Any:
        async with self._turn:
            while self._left and not self._channel.closed.is_set():
                if self._items:
                    self._left -= 1
                    self._taken += 1
                    return self._items.popleft()
                if (page := await self._ahead) is None:  # an import may have supplied the rest
                    self._channel.account.planned = min(self._channel.account.planned, self._taken)
                    self._left = 0
                else:
                    self._items += page
                    self._ahead = self._read()
            return None

    def allow_another(self) -> None:
        """A failure does not use up `--limit`, or one bad item at the front would be all that is ever asked."""
        self._left += 1


class _Run:
    def __init__(
        self,
        path: Path,
        plan: Plan,
        secrets: Sequence[Secrets],
        say: Callable[[str], None],
        watch: Callable[[RunReport], None],
    ) -> None:
        self.path, self.plan, self.say, self.watch = path, plan, say, watch
        self.report = RunReport([Account(task.endpoint, task.planned) for task in plan.tasks])
        scrubber = Scrubber(value for each in secrets for value in each.values)
        self.channels = [
            Channel(account, own.headers, scrubber, say)
            for account, own in zip(self.report.accounts, secrets, strict=True)
        ]
        self.saver = Saver(path, plan.kind, plan.screen, plan.operation)
        self.backlog = max(LEAST_BACKLOG, 2 * sum(task.endpoint.concurrency for task in plan.tasks))
        self.tls = httpx.create_ssl_context()
        self.workers: list[asyncio.Task[None]] = []
        self.abandon_at = float("inf")
        self.told_of_wait = False

    async def main(self) -> RunReport:
        loop, started = asyncio.get_running_loop(), time.monotonic()
        if threading.current_thread() is threading.main_thread():
            for number in (signal.SIGINT, signal.SIGTERM):
                loop.add_signal_handler(number, self.interrupt)
            if signal.getsignal(signal.SIGHUP) is not signal.SIG_IGN:  # as under nohup
                loop.add_signal_handler(signal.SIGHUP, self.hang_up)
        self.saver.start()
        try:
            with ThreadPoolExecutor(1, "reader") as reader:
                study = await loop.run_in_executor(reader, lambda: open_study(self.path, verify=False))
                try:
                    await self.make_calls(study, reader)
                finally:
                    reader.submit(study.close)
        finally:
            await self.finish_saving()
        self.report.seconds = time.monotonic() - started
        self.report.unsaved, self.report.save_error = self.saver.unsaved, self.saver.error
        return self.report

    async def make_calls(self, study: Study, reader: ThreadPoolExecutor) -> None:
        for task, channel in zip(self.plan.tasks, self.channels, strict=True):
            if task.planned:
                feed = _CallFeed(task.pages(study), reader, channel)
                feed.takers = min(task.endpoint.concurrency, task.planned)
                for _ in range(feed.takers):
                    self.workers.append(asyncio.create_task(self.work(task, channel, feed)))
        ended = asyncio.gather(*self.workers, return_exceptions=True)
        try:
            while not ended.done():
                await asyncio.wait([ended], timeout=TICK)
                self.check_saver()
                self.watch(self.report)
        finally:  # even if progress cannot be shown, calls in flight are paid for
            self.close_all()
            errors = [error for error in await ended if isinstance(error, Exception)]
        if errors:
            raise explain(errors[0], self.path) if isinstance(errors[0], SQLiteError) else errors[0]

    async def work(self, task: Task, channel: Channel, feed: _CallFeed) -> None:
        try:
            async with channel.client(self.tls) as client:
                while (item := await feed.take()) is not None:
                    await self.wait_for_room(channel)
                    result = await task.ask(channel, client, item)
                    self.keep(channel, await task.admit(channel, client, result))
                    if not result.outcome:
                        feed.allow_another()
                        await channel.stop_if_dead(lambda: task.test_call(channel, client))
                feed.takers -= 1
                if not feed.takers:
                    self.keep(channel, await task.finish(channel, client))
        except Closed:
            pass
        except ReviewError as error:
            channel.stop(str(error), "Mend that first.")
        except Exception:
            self.close_all()
            raise

    def keep(self, channel: Channel, results: Sequence[Result]) -> None:
        for outcome, record in results:
            if record:
                self.saver.put(record)
            if outcome:
                channel.account.outcomes[outcome] += 1

    async def wait_for_room(self, channel: Channel) -> None:
        since = time.monotonic()
        self.check_saver()
        while self.saver.unsaved >= self.backlog and not channel.closed.is_set():
            await asyncio.sleep(TICK / 10)
            self.explain_wait(since)

    def explain_wait(self, since: float) -> None:
        if time.monotonic() - since > 2 and not self.told_of_wait:
            self.told_of_wait = True
            waiting = count(self.saver.unsaved, "result")
            self.say(f"Waiting to save {waiting}; an import may be running. No calls are made meanwhile.")

    def check_saver(self) -> None:
        if self.saver.error:
            self.close_all()

    def close_all(self) -> None:
        for channel in self.channels:
            channel.closed.set()

    def hang_up(self) -> None:
        """A closing terminal may send two, and the second must not cost the calls in flight."""
        if not self.report.interrupted:
            self.interrupt()

    def interrupt(self) -> None:
        self.close_all()
        if self.report.interrupted:
            self.abandon_at = min(self.abandon_at, time.monotonic() + LAST_SAVE)
            for worker in self.workers:
                worker.cancel()
        else:
            self.report.interrupted = True
            with suppress(OSError):  # Ctrl-C also ends a `tee` that we write to
                self.say("Stopping once the calls in flight are saved. Ctrl-C again stops at once.")

    async def finish_saving(self) -> None:
        self.saver.finish()
        since = time.monotonic()
        while self.saver.is_alive() and time.monotonic() < self.abandon_at:
            await asyncio.sleep(TICK / 10)
            with suppress(OSError):
                self.explain_wait(since)
