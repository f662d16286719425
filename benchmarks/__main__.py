"""Speed and memory against baselines measured in the same run: `python -m benchmarks`. Prints Markdown rows."""

import argparse
import compileall
import json
import shutil
import sqlite3
import statistics
import tempfile
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from benchmarks.data import MEDIAN, write_study
from benchmarks.measure import OURS, Cost, process, start_and_keys
from biosec_review.study.storage.opening import open_study
from biosec_review.study.work import browse
from biosec_review.study.work.desk import Desk
from biosec_review.study.work.queues import Scope
from tests.support.paths import ROOT

HERE = Path(__file__).parent
PAPER = HERE.resolve().parents[1] / "shared" / "reference" / "refusalbench"
PAPER_FILES = ("adjudicated.csv", "prompts.csv", "sweep_models.json", "lineages.csv", "should_refuse_sweep_public.csv")
KEYS = 200


def clock(seconds: float) -> str:
    return f"{1000 * seconds:.3g} ms" if seconds < 1 else f"{seconds:.3g} s"


def row(what: str, size: str, ours: float, baseline: float | None = None, target: float = 0, more: str = "") -> None:
    against = "| | |"
    if baseline is not None:
        met = "met" if ours / baseline <= target else "**missed**"
        against = f"| {clock(baseline)} | {ours / baseline:.2g} | {target:g}, {met}"
    print(f"| {what} | {size} | {clock(ours)}{more} {against} |", flush=True)


def typical(run: Callable[[], Cost], repeats: int) -> Cost:
    return sorted(run() for _ in range(repeats))[repeats // 2]


def remove(db: Path) -> None:
    for file in db.parent.glob(f"{db.name}*"):
        file.unlink()


def importing(files: list[Path], db: Path, size: str, repeats: int) -> None:
    plain = db.with_name("plain.db")

    def baseline() -> Cost:
        costs = [process("-m", "sqlite_utils", "insert", plain, file.stem, file, "--csv", "--silent") for file in files]
        remove(plain)
        return Cost(sum(cost.seconds for cost in costs), 0)

    def ours() -> Cost:
        remove(db)
        return process(*OURS, "import", "--db", db, *files)

    theirs, cost = typical(baseline, repeats), typical(ours, repeats)
    row("import", size, cost.seconds, theirs.seconds, 0.4, f", {cost.megabytes:.0f} MB")


def exporting(db: Path, size: str, repeats: int) -> None:
    plain, table = db.with_name("plain.db"), db.with_name("final.csv")
    process(*OURS, "export", "--db", db, "-o", table)
    process("-m", "sqlite_utils", "insert", plain, "final", table, "--csv", "--silent")
    theirs = typical(lambda: process("-m", "sqlite_utils", "rows", plain, "final", "--csv"), repeats)
    cost = typical(lambda: process(*OURS, "export", "--db", db), repeats)
    remove(plain)
    row("export", size, cost.seconds, theirs.seconds, 1.5, f", {cost.megabytes:.0f} MB")


def labelling(db: Path, size: str) -> None:
    texts = db.with_name("texts.json")
    with closing(sqlite3.connect(db)) as connection:  # the texts that the app is about to show
        coming = f"SELECT text_id FROM cases WHERE differ ORDER BY id LIMIT {KEYS + 1}"
        texts.write_text(
            json.dumps([body for (body,) in connection.execute(f"SELECT body FROM texts WHERE id IN ({coming})")])
        )
    runs = [
        (
            start_and_keys("review", "--db", db, program=OURS, cases=cases),
            start_and_keys(texts, program=(str(HERE / "bare_app.py"),), cases=cases),
        )
        for cases in (KEYS, 0, 0, 0, 0)
    ]
    ours, theirs = (statistics.median(run[side][0] for run in runs) for side in (0, 1))
    row("start to first case", size, ours, theirs, 1)
    ours, theirs = (statistics.quantiles(waits, n=20)[-1] for _, waits in runs[0])
    row("key to next case, 95th percentile", size, ours, theirs, 1)


def browsing(db: Path, size: str) -> None:
    def timed(what: str, *jobs: Callable[[], object]) -> None:
        times = []
        for job in jobs:
            started = time.perf_counter()
            job()
            times.append(time.perf_counter() - started)
        row(what, size, max(times))

    row("`status`, whole process", size, typical(lambda: process(*OURS, "status", "--db", db), 3).seconds)
    with open_study(db, write=True) as study:
        desk = Desk(study, "benchmark", Scope())
        scopes = [
            Scope("hedge"),
            Scope("all", "model-03", "benign", "area-2"),
            Scope("hedge", tier="benign"),
            Scope("all"),
        ]
        timed("switch queue or filter, slowest of four", *(lambda scope=scope: desk.switch(scope) for scope in scopes))
        study.execute("PRAGMA wal_autocheckpoint = 1000")  # as on the app's background connection
        timed("build the search index, once, in the background", lambda: browse.index_texts(study, seconds=1e9))
        searches = ("the", "note fine", "R0001234x", "absent", "the R0001234x")
        timed("search, slowest of five", *(lambda w=w: browse.entries(desk.queue, "all", w, -1, 100) for w in searches))
        desk.close()


def paper_report(folder: Path) -> None:
    if not PAPER.is_dir():
        print("The report on the paper's data is skipped: ../shared/reference is absent.")
        return
    db = folder / "paper.db"
    process(*OURS, "import", "--db", db, *(PAPER / name for name in PAPER_FILES))
    theirs = typical(lambda: process(ROOT / "tests" / "support" / "plain_report.py", PAPER), 5)
    row(
        "full `report --json`",
        "paper",
        typical(lambda: process(*OURS, "report", "--json", "--db", db), 5).seconds,
        theirs.seconds,
        0.6,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=float, nargs="*", default=[1, 10, 75], help="multiples of the paper's size")
    parser.add_argument("--median", type=int, default=MEDIAN, help="characters in the median response")
    parser.add_argument("--dir", type=Path, help="where to work; the largest size needs 30 GB")
    options = parser.parse_args()
    for package in ("biosec_review", "importer", "metrics", "prompts", "reviewer"):
        compileall.compile_dir(HERE.parent / package, quiet=1)  # as pip does for the baselines' libraries
    print("| What | Size | Ours | Baseline | Ratio | Target |\n|---|---|---|---|---|---|", flush=True)
    with tempfile.TemporaryDirectory(dir=options.dir) as name:
        for scale in options.sizes:
            folder, size, repeats = Path(name) / "study", f"{scale:g}×", 3 if scale < 5 else 1
            db = folder / "study.db"
            importing(write_study(folder, scale, options.median), db, size, repeats)
            labelling(db, size)
            exporting(db, size, repeats)
            cost = typical(lambda db=db: process(*OURS, "report", "--json", "--db", db), repeats)
            row("full `report --json`", size, cost.seconds, more=f", {cost.megabytes:.0f} MB")
            browsing(db, size)
            shutil.rmtree(folder)
        paper_report(Path(name))
    from benchmarks.alpha import compare  # last: children count this process's memory at their start

    row("alpha, 2,000 cluster resamples", "1×", *compare(), 0.01)


if __name__ == "__main__":
    main()
