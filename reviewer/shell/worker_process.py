"""Runs a function in a process of its own. On a thread, statistics would hold the interpreter and make keys wait.

The app sends the call to this module's `_serve` through a pipe, and the answer comes back through another. The process
has no terminal, and it ends as soon as the first pipe closes, which happens however the app ends.
"""

import asyncio
import gc
import os
import pickle
import sys
import threading
import traceback
from collections.abc import Callable
from contextlib import redirect_stdout, suppress
from typing import TypeVar, TypeVarTuple

from biosec_review.errors import ReviewError
from biosec_review.text import fault

Result = TypeVar("Result")
Arguments = TypeVarTuple("Arguments")


async def in_process(job: Callable[[*Arguments], Result], *arguments: *Arguments) -> Result:
    """Cancelling the caller ends the process. The job, its arguments and its result must be fit to pickle.

    Any failure is raised as a `ReviewError` whose message can be shown.
    """
    call = pickle.dumps((job, arguments))
    process = await asyncio.create_subprocess_exec(
        *(sys.executable, "-P", "-m", __name__),
        stdin=asyncio.subprocess.PIPE,
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.DEVNULL,
        start_new_session=True,
    )
    assert process.stdin and process.stdout
    try:
        process.stdin.write(call)
        answer = await process.stdout.read()
        await process.wait()
    finally:
        with suppress(ProcessLookupError):
            process.kill()
        await process.wait()
    if process.returncode:
        raise ReviewError("the process that worked this out was stopped. The machine may be short of memory.")
    result: Result | ReviewError = pickle.loads(answer)
    if isinstance(result, ReviewError):
        raise result
    return result


def _serve() -> None:
    gc.set_threshold(200_000)  # as for a command: rows by the million hold no cycles
    try:
        with redirect_stdout(sys.stderr):
            job, arguments = pickle.load(sys.stdin.buffer)
            threading.Thread(target=_end_with_app, daemon=True).start()
            answer = pickle.dumps(job(*arguments))
    except ReviewError as error:
        answer = pickle.dumps(ReviewError(str(error)))
    except Exception as error:  # its message may quote a response
        told = traceback.format_exc() if os.environ.get("BIOSEC_REVIEW_DEBUG") else fault(error)
        answer = pickle.dumps(ReviewError(told))
    sys.stdout.buffer.write(answer)
    sys.stdout.flush()
    os._exit(0)  # the job has closed its files, and clearing up pandas' objects would only delay the answer


def _end_with_app() -> None:
    os.read(0, 1)
    os._exit(1)


if __name__ == "__main__":
    _serve()
