"""The process around a command: its standard streams, and the signals that end it."""

import io
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any


class _StandardOutput(io.FileIO):
    """Standard output. Its first failure is raised by name; later writes, such as Python's last flush, go nowhere."""

    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except OSError as error:
            with open(os.devnull, "wb") as nowhere:  # noqa: PTH123
                os.dup2(nowhere.fileno(), self.fileno())
            raise OSError(error.errno, error.strerror, "standard output") from error


class _StandardError(io.FileIO):
    """Standard error. A message that nobody can read is no reason to stop the work."""

    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except OSError:
            return len(data)


def prepare_streams() -> None:
    """Make the streams UTF-8. One that was closed gets a stand-in, or the next file to be opened would take its place.

    The stand-ins are open for reading only: input is empty, and output fails as it should.
    """
    while (descriptor := os.open(os.devnull, os.O_RDONLY)) <= 2:
        pass
    os.close(descriptor)
    if sys.stdin is None:
        sys.stdin = io.TextIOWrapper(io.BufferedReader(io.FileIO(0, closefd=False)))
    sys.stdout = _as_text(_StandardOutput(1, "w", closefd=False), line_buffering=os.isatty(1))
    sys.stderr = _as_text(_StandardError(2, "w", closefd=False), line_buffering=True)


def _as_text(file: io.FileIO, line_buffering: bool) -> io.TextIOWrapper:
    return io.TextIOWrapper(io.BufferedWriter(file), "utf-8", "replace", line_buffering=line_buffering)


class _Signalled(SystemExit):
    """Passes every `except Exception`, and an event loop too."""


@contextmanager
def unwinding_on_signals() -> Iterator[None]:
    """SIGHUP and SIGTERM run every `finally`, as Ctrl-C does, and then end the process as they would have."""
    received: list[int] = []

    def unwind(number: int, frame: object) -> None:
        received.append(number)
        if not isinstance(sys.exception(), _Signalled):  # a closing terminal sends two, and the first is cleaning up
            raise _Signalled(128 + number)

    for number in (signal.SIGHUP, signal.SIGTERM):
        if signal.getsignal(number) is not signal.SIG_IGN:  # as under nohup
            signal.signal(number, unwind)
    try:
        yield
    finally:
        if received:
            signal.signal(received[0], signal.SIG_DFL)
            signal.raise_signal(received[0])
