"""The speed of the lead's screens, on a pseudo-terminal: `python -m benchmarks.workplace`. Prints Markdown rows."""

import argparse
import statistics
import tempfile
import time
from collections.abc import Sequence
from itertools import islice, takewhile
from pathlib import Path

from benchmarks.data import write_study
from benchmarks.measure import OURS, SIZE, label_cases, process, rest, start_and_keys, until_new_case
from tests.support.terminal import Terminal

STARTS, LISTS, KEYS, CASES = 7, 10, 100, 60
UP, DOWN, RIGHT, ESCAPE, PALETTE = "\x1b[A", "\x1b[B", "\x1b[C", "\x1b", "\x10"
RESULTS = b"Enter opens a model"


def until(terminal: Terminal, words: bytes = b"") -> None:
    """Wait until these words have been written to the terminal, or anything at all."""
    written, deadline = b"", time.monotonic() + 120
    while not (written and words in written):
        assert time.monotonic() < deadline, written[-2000:]
        written += terminal.read(1)


def timed(terminal: Terminal, key: str, words: bytes = b"") -> float:
    rest(terminal, 0.1)
    started = time.perf_counter()
    terminal.send(key)
    until(terminal, words)
    return time.perf_counter() - started


def row(what: str, size: str, waits: Sequence[float]) -> None:
    median, slow = statistics.median(waits), statistics.quantiles(waits, n=20, method="inclusive")[-1]
    print(f"| {what} | {size} | {1000 * median:.0f} ms | {1000 * slow:.0f} ms |", flush=True)


def starting(db: Path, size: str) -> None:
    def home() -> float:
        started = time.perf_counter()
        with Terminal("--db", db, size=SIZE) as terminal:
            until(terminal, b"What to do next")
            return time.perf_counter() - started

    runs = [(home(), start_and_keys("review", "--db", db, program=OURS, cases=0)[0]) for _ in range(STARTS)]
    row("start to Home's steps", size, [ours for ours, _ in runs])
    row("start to the first case, with `review`", size, [theirs for _, theirs in runs])


def reading(db: Path, size: str) -> None:
    with Terminal("--db", db, "--rater", "reader", size=SIZE) as terminal:
        until(terminal, b"What to do next")
        timed(terminal, "r", RESULTS)
        rest(terminal, 1)
        row("a key in the table of models", size, [timed(terminal, key) for key in ([DOWN] * 10 + [UP] * 10) * 5])
        timed(terminal, RIGHT * 2 + "\r", b"Blind cases")
        timed(terminal, "s", b" 1 of ")
        row("a key in a list", size, [timed(terminal, DOWN, b" of ") for _ in range(KEYS)])
        opened = []
        for _ in range(LISTS):
            timed(terminal, ESCAPE, RESULTS)
            rest(terminal, 0.5)
            timed(terminal, DOWN)
            opened.append(timed(terminal, "\r", b" 1 of "))
        row("opening a rate's list", size, opened)


def labelling(db: Path, size: str) -> None:
    page = db.with_name("report.html")
    with Terminal("review", "--db", db, size=SIZE, cwd=db.parent) as terminal:
        waits = label_cases(terminal, until_new_case(terminal))
        row("key to next case", size, list(islice(waits, CASES)))
        timed(terminal, PALETTE, b"Search")
        terminal.send("write the report\r")
        rest(terminal, 1)
        row("key to next case, while the report is written", size, list(takewhile(lambda _: not page.exists(), waits)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=float, nargs="*", default=[1, 10], help="multiples of the paper's size")
    print("| What | Size | Median | 95th percentile |\n|---|---|--:|--:|", flush=True)
    for scale in parser.parse_args().sizes:
        with tempfile.TemporaryDirectory() as name:
            db = Path(name) / "study.db"
            process(*OURS, "import", "--db", db, *write_study(db.parent, scale))
            for measure in (starting, reading, labelling):
                measure(db, f"{scale:g}×")


if __name__ == "__main__":
    main()
