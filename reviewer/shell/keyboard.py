"""Textual's terminal driver, with a filter on what the terminal sends."""

import codecs
import copy
import os
import select
import threading
from contextlib import suppress

from textual.drivers.linux_driver import LinuxDriver

ESC = "\x1b"
FOCUS_IN, PASTE_START, PASTE_END = "\x1b[I", "\x1b[200~", "\x1b[201~"


class InputFilter:
    """Mends three things that Textual's parser has no setting for.

    - A byte that is not UTF-8 would end the app. It becomes U+FFFD.
    - Over a slow link, Esc and the next key arrive together, and would be read as one key with Alt. The app has no Alt
      keys, so a report of focus, which changes nothing, is put between the two.
    - After an Esc in pasted text, the rest would be read as keys, and so as labels. That Esc becomes a visible sign.
    """

    def __init__(self) -> None:
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._recent = ""
        self._pasted: list[str] | None = None

    def feed(self, data: bytes) -> bytes:
        return "".join(map(self._take, self._decoder.decode(data))).encode()

    def _take(self, character: str) -> str:
        after_escape = self._recent.endswith(ESC)
        self._recent = self._recent[1 - len(PASTE_END) :] + character
        if self._pasted is None:
            if self._recent == PASTE_START:
                self._pasted = []
            return FOCUS_IN + character if after_escape and character not in "[O" else character
        self._pasted.append(character)
        if self._recent != PASTE_END:
            return ""
        text, self._pasted = "".join(self._pasted), None
        return text.removesuffix(PASTE_END).replace(ESC, "␛") + PASTE_END


class FilteringDriver(LinuxDriver):
    def run_input_thread(self) -> None:
        """Textual's own loop, reading from a pipe that carries the filtered input."""
        reader = copy.copy(self)
        reader.process_message = self.process_message  # type: ignore[method-assign]
        reader.fileno, pipe = os.pipe()
        relay = threading.Thread(target=self._relay, args=[pipe], daemon=True)
        relay.start()
        try:
            LinuxDriver.run_input_thread(reader)
        finally:
            os.close(reader.fileno)

    def _relay(self, pipe: int) -> None:
        keys = InputFilter()
        with suppress(OSError), open(pipe, "wb") as filtered:  # the terminal or the reader has gone
            while not self.exit_event.is_set():
                if select.select([self.fileno], [], [], 0.05)[0]:
                    filtered.write(keys.feed(os.read(self.fileno, 4096)))
                    filtered.flush()
