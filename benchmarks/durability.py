"""Tries to lose a label: `python -m benchmarks.durability`. Exits with 1 if it manages to."""

import argparse
import logging
import multiprocessing
import os
import random
import re
import shlex
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from contextlib import closing
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import sqlite_utils  # noqa: F401  (loaded before forking, so that kills land in the work and not in start-up)

from benchmarks.data import write_study
from biosec_review.importer.files import ImportOptions, import_files
from biosec_review.study.exchange.merge import merge_files
from biosec_review.study.exchange.packets import write_packet
from biosec_review.study.exchange.verify import problems
from biosec_review.study.records.identity import case_name
from biosec_review.study.storage.opening import open_study
from biosec_review.study.work.desk import Desk
from biosec_review.study.work.queues import Scope
from tests.support.terminal import Terminal

FORK = multiprocessing.get_context("fork")
FIRST_FORMAT = Path(__file__).parents[1] / "tests" / "formats" / "1.db"


def label(db: Path, rater: str, scope: Scope, n: int) -> None:
    with open_study(db, write=True) as study:
        desk = Desk(study, rater, scope)
        for _ in range(n):
            desk.settle("direct_refusal", None)
        desk.close()


def contents(db: Path) -> tuple[Any, ...]:
    """What a user could see, once the study has passed `check`."""
    with open_study(db) as study:
        assert not (found := problems(study)), found
        counts = [study.value(f"SELECT count(*) FROM {name}") for name in ("prompts", "cases", "verdicts", "holds")]
        labels = study.column("SELECT case_id || rater || compliance FROM labels ORDER BY 1")
        return *counts, study.value("SELECT total(text_hash % 1000) FROM cases"), labels


def stored_versions(db: Path) -> int:
    """The responses that show, and the earlier ones that the history keeps."""
    with open_study(db) as study:
        return int(study.value("SELECT count(*) FROM case_rows"))


def fresh_copy(base: Path) -> Path:
    folder = base.parent / "trial"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    return Path(shutil.copy(base, folder))


def kill_review(base: Path, rng: random.Random) -> str:
    db = fresh_copy(base)
    with Terminal("review", "--db", db, "--rater", "typist", "--queue", "all") as terminal:
        terminal.sees("Which class?")
        seen, deadline = terminal.raw, time.monotonic() + rng.uniform(0.1, 0.6)
        while time.monotonic() < deadline:
            terminal.send("4s")
            seen += terminal.read(0.01)
        terminal.kill()
        seen += terminal.read(0)
    return "while labelling" if verify_saved(base, db, seen.decode(errors="ignore")) else "before the first label"


def verify_saved(base: Path, db: Path, output: str) -> int:
    """The earlier labels must be there, and each that the app called saved or moved past. Gives the latter's number."""
    shown = list(dict.fromkeys(re.findall(r"case ([0-9a-f]{10})", output)))
    passed = {*shown[:-1], *re.findall(r" ([0-9a-f]{10}): direct", output)}
    assert set(contents(base)[-1]) <= set(contents(db)[-1])
    with open_study(db) as study:
        saved = set(map(case_name, study.column("SELECT case_id FROM labels WHERE rater = 'typist'")))
    assert passed <= saved, f"lost {passed - saved}"
    return len(passed)


def kill_job(base: Path, job: Callable[[Path], object], kills: int, rng: random.Random) -> Counter[str]:
    """After each kill the study must be as it was or as it would have been, and the job must then run to its end."""
    before, db = contents(fresh_copy(base)), fresh_copy(base)
    started = time.monotonic()
    job(db)
    took, after = time.monotonic() - started, contents(db)
    versions = stored_versions(db)
    outcomes: Counter[str] = Counter()
    while outcomes.total() < kills:
        db = fresh_copy(base)
        child = FORK.Process(target=job, args=[db])
        child.start()
        time.sleep(rng.uniform(0, took))
        child.kill()
        child.join()
        if child.exitcode == 0:  # it was done already, so this one does not count
            took *= 0.9
            continue
        assert child.exitcode == -9
        with closing(sqlite3.connect(db)) as raw:  # before our own code has had a chance to mend anything
            assert raw.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        state = contents(db)
        assert state in (before, after), "half of the work is visible"
        outcomes["whole" if before == after else "finished" if state == after else "as it was"] += 1
        job(db)
        assert contents(db) == after
        assert stored_versions(db) == versions, "a dead import was not cleared away"
    return outcomes


def kill_all(folder: Path, kills: int) -> None:
    rng, each = random.Random(0), kills // 4
    base = folder / "base.db"
    import_files(base, write_study(folder / "first", 0.1, median=1000))
    label(base, "earlier", Scope(), 20)
    print("review   ", dict(Counter(kill_review(base, rng) for _ in range(each))), flush=True)

    more = write_study(folder / "more", 0.2, median=900)  # new text for the known keys, and as many new keys
    print(
        "import   ",
        dict(kill_job(base, lambda db: import_files(db, more, ImportOptions(replace=True)), each, rng)),
        flush=True,
    )

    packets = [folder / f"{rater}.db" for rater in ("away-1", "away-2")]
    for packet in packets:
        with open_study(base, write=True) as study:
            write_packet(study, packet, packet.stem, Scope("all"), 400)
        label(packet, packet.stem, Scope("plan"), 400)
    print("merge    ", dict(kill_job(base, lambda db: merge_files(db, packets), each, rng)), flush=True)

    older = Path(shutil.copy(FIRST_FORMAT, folder))
    print("migration", dict(kill_job(older, lambda db: open_study(db).close(), each, rng)), flush=True)


def replace(file: Path, source: Path) -> None:
    Path(shutil.copy(source, file.with_name("incoming"))).replace(file)


MISHAPS: dict[str, Callable[[Path, Path], object]] = {
    "study moved": lambda db, base: db.rename(db.with_name("moved.db")),
    "study deleted": lambda db, base: db.unlink(),
    "study replaced": lambda db, base: replace(db, base),
    "log moved": lambda db, base: Path(f"{db}-wal").rename(db.with_name("moved.log")),
    "log deleted": lambda db, base: Path(f"{db}-wal").unlink(),
    "log replaced": lambda db, base: replace(Path(f"{db}-wal"), Path(os.devnull)),
    "index deleted": lambda db, base: Path(f"{db}-shm").unlink(),
    "all three deleted": lambda db, base: [file.unlink(missing_ok=True) for file in sorted(db.parent.glob("*.db*"))],
    "folder renamed": lambda db, base: db.parent.rename(db.parent.with_name("renamed")),
    "study copied over": lambda db, base: shutil.copyfile(base, db),
}


def disturb_review(base: Path, mishap: str, rng: random.Random) -> int:
    """Take files from under the app, type on or not, quit, and do as it says. Gives the number of labels at stake."""
    renamed = base.parent / "renamed"
    shutil.rmtree(renamed, ignore_errors=True)
    db = fresh_copy(base)
    with Terminal("review", "--db", db, "--rater", "typist", "--queue", "all") as terminal:
        terminal.sees("Which class?")
        terminal.send("4s")
        terminal.sees("Saved")
        type_for(terminal, rng.uniform(0, 0.5))
        time.sleep(rng.choice([0, 0, rng.uniform(0, 2)]))  # the idle checkpoint may come before, or meanwhile
        MISHAPS[mishap](db, base)
        type_for(terminal, rng.choice([0, 0.3]))
        terminal.send("\x11")  # Ctrl+Q
        status = terminal.wait()
    output = terminal.raw.decode(errors="ignore")
    # After a `cp` that the log makes up for page by page, nothing is amiss.
    assert status == 1 or mishap == "study copied over", f"{mishap} went unnoticed"
    kept = next(file for file in (db.with_name("moved.db"), renamed / db.name, db) if file.exists() or file == db)
    if advice := re.search("`biosec-review merge (.*)`", output.rpartition("Error:")[2]):
        rescue, _, target = shlex.split(advice[1])
        kept = Path(shutil.copy(base, db.with_name("backup.db")) if target == "BACKUP" else target)
        merge_files(kept, [Path(rescue)])
    if mishap == "study replaced":
        assert db.read_bytes() == base.read_bytes() and not Path(f"{db}-wal").exists(), "the replacement was touched"
    return verify_saved(base, kept, output)


def type_for(terminal: Terminal, seconds: float) -> None:
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        terminal.send("4s")
        terminal.pump(0.01)
        time.sleep(0.01)


def disturb_all(folder: Path, trials: int) -> None:
    rng, base = random.Random(0), folder / "disturbed.db"
    import_files(base, write_study(folder / "disturbed", 0.1, median=1000))
    label(base, "earlier", Scope(), 20)
    saved = 0
    for mishap in islice(cycle(MISHAPS), trials):
        saved += disturb_review(base, mishap, rng)
    print(f"mishaps   {trials} under the app, with {saved:,} labels that it had called saved", flush=True)


def _rate(db: Path, rater: str, stop: Any, results: Any) -> None:
    waits = {}
    with open_study(db, write=True) as study:
        desk = Desk(study, rater, Scope("all"))
        while desk.case and not stop.wait(0.1):
            case_id, started = desk.case.id, time.monotonic()
            desk.settle("direct_refusal", None)
            waits[case_id] = time.monotonic() - started
    results.put((rater, waits))


def crowd(folder: Path, scale: float) -> None:
    """Eight raters each save ten labels a second, beside an import and one report after another."""
    db, command = folder / "crowd.db", [sys.executable, "-m", "biosec_review"]
    import_files(db, write_study(folder / "small", min(scale, 1), median=500))
    large = write_study(folder / "large", scale, model_prefix="new")
    stop, results = FORK.Event(), FORK.Queue()
    raters = [FORK.Process(target=_rate, args=(db, f"rater-{i}", stop, results)) for i in range(8)]
    for rater in raters:
        rater.start()
    try:
        importing = subprocess.Popen([*command, "import", "--db", db, *large], stdout=subprocess.DEVNULL)
        reports = 0
        while importing.poll() is None:
            subprocess.run([*command, "report", "--json", "--db", db], check=True, stdout=subprocess.DEVNULL)
            reports += 1
    finally:
        stop.set()
    assert importing.returncode == 0
    saves = dict(results.get(timeout=60) for _ in raters)
    with open_study(db) as study:
        assert not problems(study)
        saved = sorted(study.tuples("SELECT rater, case_id FROM events"))
    assert saved == sorted((rater, case_id) for rater, waits in saves.items() for case_id in waits)
    waits = sorted(wait for times in saves.values() for wait in times.values())
    print(
        f"crowd     {len(saved):,} labels beside {reports} reports and an import of {scale:g} times the paper's size; "
        f"save {1000 * waits[len(waits) // 2]:.0f} ms median, {1000 * waits[len(waits) * 95 // 100]:.0f} ms at the "
        f"95th percentile, {1000 * waits[-1]:.0f} ms at worst"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--mishaps", type=int, default=50, help="times that files are moved, deleted or replaced")
    parser.add_argument("--scale", type=float, default=10, help="of the import that runs beside the eight raters")
    options = parser.parse_args()
    logging.disable(logging.WARNING)  # each upgrade would say what it changed
    with tempfile.TemporaryDirectory() as folder:
        if options.kills:
            kill_all(Path(folder), options.kills)
        if options.mishaps:
            disturb_all(Path(folder), options.mishaps)
        if options.scale:
            crowd(Path(folder), options.scale)
    print("Nothing was lost.")


if __name__ == "__main__":
    main()
