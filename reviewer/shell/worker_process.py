"""Runs a function in a process of its own. On a thread, statistics would hold the interpreter and make keys wait.

The app sends calls to this module's `_serve` through a pipe, and progress and answers come back through another. A
process is kept for the next call, since its libraries are slow to load. It has no terminal, and it ends when the first
pipe closes, which happens however the app ends.
"""

import asyncio
import atexit
import gc
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue
from typing import Any, NamedTuple, TypeVar, TypeVarTuple

from biosec_review.errors import ReviewError
from biosec_review.text import fault

Result = TypeVar("Result")
Arguments = TypeVarTuple("Arguments")

GRACE = 5.0
"""Seconds in which a cancelled call may save what it has and clear up."""


class Headway(NamedTuple):
    what: str = ""
    done: int = 0
    total: int = 0
    """0 where it is not known."""


class _Process:
    def __init__(self) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", f"from {__name__} import _serve; _serve()"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def call(self, call: bytes, heard: Callable[[Headway], object]) -> Any:
        """Blocks until the answer comes."""
        calls, answers = self._process.stdin, self._process.stdout
        assert calls and answers
        try:
            calls.write(call)
            calls.flush()
            while isinstance(answer := pickle.load(answers), Headway):
                heard(answer)
        except (EOFError, OSError, ValueError, pickle.UnpicklingError):
            return ReviewError("the process that worked this out was stopped. The machine may be short of memory.")
        return answer

    def end(self) -> None:
        """Blocks until the process has gone."""
        assert self._process.stdin
        with suppress(OSError):
            self._process.stdin.close()
        self._process.wait()


_idle: list[_Process] = []


@atexit.register
def end_idle_processes() -> None:
    while _idle:
        _idle.pop().end()


async def in_process(
    job: Callable[[*Arguments], Result], *arguments: *Arguments, heard: Callable[[Headway], object] = lambda _: None
) -> Result:
    """The job, its arguments and its result must be fit to pickle. `heard` is given what it tells `report_progress`.

    Cancelling the caller interrupts the job as Ctrl+C would. Any failure is raised as a `ReviewError`, fit to show.
    """
    call, loop = pickle.dumps(pickle.dumps((Path.cwd(), job, arguments))), asyncio.get_running_loop()
    process = _idle.pop() if _idle and _idle[-1].alive else _Process()
    try:
        result: Result | ReviewError = await asyncio.to_thread(
            process.call, call, lambda headway: loop.call_soon_threadsafe(heard, headway)
        )
    except BaseException:
        await asyncio.to_thread(process.end)
        raise
    if any(other.alive for other in _idle):
        await asyncio.to_thread(process.end)
    else:
        _idle[:] = [process]
    if isinstance(result, ReviewError):
        raise result
    return result


# The rest runs in the other process.

_answers = threading.Lock()
_last_told = Headway(), 0.0


def report_progress(what: str, done: int = 0, total: int = 0) -> None:
    """For a job to call as often as it likes."""
    global _last_told
    told, at = _last_told
    if what != told.what or time.monotonic() - at > 0.1:
        _last_told = Headway(what, done, total), time.monotonic()
        _answer(pickle.dumps(_last_told[0]))


def _answer(message: bytes) -> None:
    assert sys.__stdout__
    with _answers, suppress(BrokenPipeError):
        sys.__stdout__.buffer.write(message)
        sys.__stdout__.flush()


def _serve() -> None:
    gc.set_threshold(200_000)  # as for a command: rows by the million hold no cycles
    signal.signal(signal.SIGINT, signal.default_int_handler)
    sys.stdout = sys.stderr
    calls: SimpleQueue[bytes] = SimpleQueue()
    try:
        threading.Thread(target=_listen, args=[calls], daemon=True).start()
        while True:
            _answer(_outcome(calls.get()))
            gc.collect()
    finally:
        os._exit(0)  # the job has closed its files, and clearing up pandas' objects would only keep the app waiting


def _outcome(call: bytes) -> bytes:
    try:
        folder, job, arguments = pickle.loads(call)
        os.chdir(folder)
        return pickle.dumps(job(*arguments))
    except ReviewError as error:
        told = error.in_app
    except OSError as error:
        told = f"{f'{error.filename}: ' if error.filename else ''}{error.strerror or error}."
    except Exception as error:  # its message may quote a response
        told = traceback.format_exc() if os.environ.get("BIOSEC_REVIEW_DEBUG") else fault(error)
    return pickle.dumps(ReviewError(told))


def _listen(calls: SimpleQueue[bytes]) -> None:
    with suppress(EOFError, pickle.UnpicklingError):
        while True:
            calls.put(pickle.load(sys.stdin.buffer))
    signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGINT)
    time.sleep(GRACE)
    os._exit(1)
