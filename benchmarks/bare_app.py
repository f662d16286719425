"""The app's baseline: Textual alone, swapping texts in a read-only TextArea. Takes a JSON file that lists them."""

import json
import sys
from itertools import cycle
from pathlib import Path

import sqlite_utils  # noqa: F401  (the baseline for start-up has imported it)
from textual.app import App, ComposeResult
from textual.widgets import TextArea


class Bare(App[None]):
    texts = cycle(json.loads(Path(sys.argv[1]).read_text()))

    def compose(self) -> ComposeResult:
        yield TextArea(next(self.texts), read_only=True)

    def key_s(self) -> None:
        self.query_one(TextArea).load_text(next(self.texts))


Bare().run()
