"""Running a program as a user would, on a pseudo-terminal."""

import os
import pty
import select
import signal
import subprocess
import sys
import termios
import time
from collections.abc import Sequence
from typing import Any, Self

import pyte


class Terminal:
    """A process on a pseudo-terminal, and the screen that it has drawn."""

    def __init__(
        self,
        *arguments: object,
        size: tuple[int, int] = (80, 24),
        program: Sequence[str] = ("-m", "biosec_review"),
        env: dict[str, str] | None = None,
        **options: Any,
    ) -> None:
        self.master, slave = pty.openpty()
        termios.tcsetwinsize(slave, size[::-1])
        self._screen = pyte.Screen(*size)
        self._stream = pyte.ByteStream(self._screen)
        self.raw = b""
        self._drawn, self._text = 0, ""
        inherited = {name: value for name, value in os.environ.items() if name not in ("COLUMNS", "LINES")}
        self.process = subprocess.Popen(
            [sys.executable, *program, *map(str, arguments)],
            stdin=slave,
            stdout=slave,
            stderr=slave,
            start_new_session=True,
            env=inherited | {"TERM": "xterm-256color"} | (env or {}),
            **options,
        )
        os.close(slave)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.kill()
        os.close(self.master)

    def send(self, keys: str) -> None:
        os.write(self.master, keys.encode())

    def read(self, seconds: float) -> bytes:
        """The bytes that come within a time, not yet drawn."""
        try:
            return os.read(self.master, 1 << 16) if select.select([self.master], [], [], seconds)[0] else b""
        except OSError:  # the process has gone
            return b""

    def pump(self, seconds: float = 0.05) -> bytes:
        data = self.read(seconds)
        self.raw += data
        return data

    @property
    def screen(self) -> str:
        """Drawing is slow, so it is put off until someone looks."""
        if self._drawn < len(self.raw):
            self._draw()
        return self._text

    def _draw(self) -> None:
        self._stream.feed(self.raw[self._drawn :])
        self._drawn, self._text = len(self.raw), "\n".join(self._screen.display)

    def sees(self, text: str, patience: float = 60) -> None:
        deadline = time.monotonic() + patience
        while text not in self.screen:
            gone = self.process.poll() is not None
            assert self.pump() or not gone, f"the process ended without showing {text!r}:\n{self.screen}"
            assert time.monotonic() < deadline, f"{text!r} is not on the screen:\n{self.screen}"

    def wait(self, patience: float = 60) -> int:
        deadline = time.monotonic() + patience
        while self.pump() or self.process.poll() is None:
            assert time.monotonic() < deadline, f"the process is still running:\n{self.screen}"
        return self.process.returncode

    def resize(self, columns: int, lines: int) -> None:
        termios.tcsetwinsize(self.master, (lines, columns))
        self._draw()
        self._screen.resize(lines, columns)
        self._draw()
        self.process.send_signal(signal.SIGWINCH)

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()
