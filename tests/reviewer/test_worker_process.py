"""A function that the app runs in a process of its own."""

import asyncio
import os
import select
import subprocess
import sys
from pathlib import Path

import pytest

from biosec_review.errors import ReviewError
from biosec_review.reviewer import jobs
from biosec_review.reviewer.shell.worker_process import Headway, end_idle_processes, in_process, report_progress

HOLD_A_PIPE = "import time; pipe = open('pipe', 'wb', 0); pipe.write(b'x'); time.sleep(600)"


@pytest.fixture
def pipe(tmp_path, monkeypatch):
    """Reads the next byte of a named pipe, which is empty once its writer has ended."""
    monkeypatch.chdir(tmp_path)
    os.mkfifo("pipe")
    descriptor = os.open("pipe", os.O_RDONLY | os.O_NONBLOCK)
    yield lambda: select.select([descriptor], [], [], 60)[0] and os.read(descriptor, 1)
    os.close(descriptor)


async def test_the_result_comes_from_another_process_that_prints_nothing(capfd):
    assert await in_process(os.getpid) != os.getpid()
    assert await in_process(exec, "import sys; print('a'); print('b', file=sys.stderr)") is None
    assert capfd.readouterr() == ("", "")


async def test_only_an_error_that_is_meant_for_the_user_keeps_its_words(monkeypatch):
    monkeypatch.delenv("BIOSEC_REVIEW_DEBUG", raising=False)
    end_idle_processes()
    with pytest.raises(ReviewError, match="No study at nowhere"):
        await in_process(jobs.ranking_of_doubts, Path("nowhere"))
    with pytest.raises(ReviewError, match="ValueError") as raised:
        await in_process(int, "Ferns like shade.")
    assert "Ferns" not in str(raised.value)
    with pytest.raises(ReviewError, match="was stopped"):
        await in_process(os._exit, 9)


async def test_a_process_is_kept_for_the_next_call_and_tells_its_progress():
    heard = []
    first = await in_process(os.getpid)
    await in_process(report_progress, "reading", 1, 4, heard=heard.append)
    assert await in_process(os.getpid) == first
    assert heard == [Headway("reading", 1, 4)]


async def test_cancelling_ends_the_process(pipe):
    task = asyncio.create_task(in_process(exec, HOLD_A_PIPE))
    assert await asyncio.to_thread(pipe) == b"x"
    task.cancel()
    await asyncio.wait([task])
    assert pipe() == b""


def test_the_process_ends_with_an_app_that_is_killed(pipe):
    start = f"import asyncio, {in_process.__module__} as w; asyncio.run(w.in_process(exec, {HOLD_A_PIPE!r}))"
    with subprocess.Popen([sys.executable, "-c", start]) as app:
        try:
            assert pipe() == b"x"
        finally:
            app.kill()
    assert pipe() == b""
