"""Timing whole processes and keys."""

import os
import re
import subprocess
import sys
import time
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from tests.support.terminal import Terminal

OURS = ("-m", "biosec_review")
SIZE = (120, 40)
_MARK = re.compile(rb"\d{7}x")  # a cursor may stand on the R before it


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def process(*arguments: object) -> Cost:
    """The wall time and the peak memory of one run of Python."""
    started = time.perf_counter()
    child = subprocess.Popen([sys.executable, *map(str, arguments)], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    assert child.stderr
    errors = child.stderr.read()
    _, status, usage = os.wait4(child.pid, 0)
    assert status == 0, errors.decode()
    return Cost(time.perf_counter() - started, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3))


def until_new_case(terminal: Terminal, old: bytes = b"") -> bytes:
    """Wait until the first line of another response has been written to the terminal, and give its mark."""
    written, deadline = b"", time.monotonic() + 60
    while not (marks := set(_MARK.findall(written)) - {old}):
        assert time.monotonic() < deadline, written[-2000:]
        written += terminal.read(1)
    return bytes(marks.pop())


def rest(terminal: Terminal, seconds: float) -> None:
    deadline = time.monotonic() + seconds
    while (left := deadline - time.monotonic()) > 0:
        terminal.read(left)


def label_cases(terminal: Terminal, mark: bytes) -> Iterator[float]:
    """Label case after case. Gives the seconds from each label's second key to the next case."""
    while True:
        rest(terminal, 0.07)
        terminal.send("4")
        rest(terminal, 0.07)
        started = time.perf_counter()
        terminal.send("s")
        mark = until_new_case(terminal, mark)
        yield time.perf_counter() - started


def start_and_keys(*arguments: object, program: tuple[str, ...], cases: int) -> tuple[float, list[float]]:
    """Seconds from launch to the first case, and from each second key of a label to the next case."""
    started = time.perf_counter()
    with Terminal(*arguments, program=program, size=SIZE) as terminal:
        mark = until_new_case(terminal)
        return time.perf_counter() - started, list(islice(label_cases(terminal, mark), cases))
