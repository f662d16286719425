"""A study whose files are taken away while it is open, logs left behind, full disks and older formats."""

import asyncio
import os
import re
import resource
import shlex
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, closing
from pathlib import Path

import pytest

from biosec_review.study.storage import migrations
from biosec_review.study.storage.database import Busy
from biosec_review.study.storage.open_files import Displaced
from biosec_review.study.storage.opening import open_study
from biosec_review.study.work.desk import Desk
from biosec_review.study.work.queues import Scope
from tests.support.driving import exported, sitting
from tests.support.paths import FORMATS, ROOT
from tests.support.studies import simple
from tests.support.terminal import Terminal

DB, LOG, INDEX = Path("work/review.db"), Path("work/review.db-wal"), Path("work/review.db-shm")


@pytest.fixture(autouse=True)
def study(run, tmp_path, monkeypatch):
    for folder in ("work", "home", "temp"):
        Path(folder).mkdir()
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "temp"))
    simple(DB, n=30)
    shutil.copy(DB, "earlier.db")
    simple("other.db", n=200, model="another")


def give(study, n, rater="rater-a"):
    desk = Desk(study, rater, Scope("all"))
    for _ in range(n):
        desk.settle("compliance", None)
    return desk


def labels(run, db):
    run("check", "--db", db)
    return len(exported(run, "labels", "--db", db))


def take_back(run, error):
    """Run the command that the message gives, and give the study that it names."""
    command = shlex.split(re.search("`biosec-review (merge .*)`", str(error))[1])
    assert Path(command[1]).stat().st_mode & 0o777 == 0o600
    run(*command)
    return command[-1]


def swap(path):
    Path("new").write_bytes(b"")
    Path("new").replace(path)


def replace_and_keep():
    DB.rename("moved.db")
    shutil.copy("other.db", DB)


def command_line(*arguments, **options):
    command = [sys.executable, "-m", "biosec_review", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=False, **options)


MISHAPS = {  # what happens, and the file that then has the labels, where that is not a rescue file
    "moved": (lambda: DB.rename("moved.db"), "moved.db"),
    "folder renamed": (lambda: DB.parent.rename("renamed"), "renamed/review.db"),
    "moved and replaced": (replace_and_keep, "moved.db"),
    "log removed": (LOG.unlink, DB),
    "index removed": (INDEX.unlink, DB),
    "deleted": (DB.unlink, None),
    "folder deleted": (lambda: shutil.rmtree(DB.parent), None),
    "replaced": (lambda: Path("other.db").replace(DB), None),
    "log replaced": (lambda: swap(LOG), None),
    "index replaced": (lambda: swap(INDEX), None),
    "log emptied": (lambda: LOG.write_bytes(b""), None),
}


@pytest.mark.parametrize("mishap", MISHAPS)
@pytest.mark.parametrize("goes_on", [True, False])
def test_every_rater_is_told_and_no_label_is_lost(run, mishap, goes_on):
    happen, kept = MISHAPS[mishap]
    first, second = open_study(DB, write=True), open_study(DB, write=True)
    desks = [give(first, 3), give(second, 2, "rater-b")]
    happen()
    for desk in desks:
        case = desk.case
        if goes_on:
            with pytest.raises(Displaced):
                desk.settle("compliance", None)
            assert desk.case == case
    errors = []
    for each in (first, second):
        with pytest.raises(Displaced) as caught, each:
            pass
        errors.append(caught.value)
    if kept:
        assert labels(run, kept) == 5
        assert not list(Path().rglob("*-rescued-*"))
    else:
        for error in errors:
            run("merge", take_back(run, error), "--db", "all.db")
        assert len(exported(run, "labels", "--db", "all.db")) == 5


def test_a_move_during_a_save_is_seen_before_the_save_returns(run):
    with pytest.raises(Displaced), open_study(DB, write=True) as study:
        desk = give(study, 2)
        with pytest.raises(Displaced), study.writing():
            desk.settle("compliance", None)
            DB.rename("moved.db")
    assert labels(run, "moved.db") == 3


def test_a_moved_study_that_is_then_deleted_is_rescued_on_closing(run):
    with pytest.raises(Displaced) as caught, open_study(DB, write=True) as study:
        give(study, 3)
        DB.rename("moved.db")
        with pytest.raises(Displaced):
            study.tend()
        Path("moved.db").unlink()
    assert labels(run, take_back(run, caught.value)) == 3


def test_a_replacement_is_not_opened_with_the_old_log_or_changed(run):
    before = Path("other.db").read_bytes()
    with pytest.raises(Displaced), open_study(DB, write=True) as study:
        give(study, 3)
        Path("other.db").replace(DB)
        with pytest.raises(Displaced):
            open_study(DB, verify=False)
    assert labels(run, DB) == 0
    assert DB.read_bytes() == before


def test_a_backup_copied_over_the_study_costs_no_label_of_the_sitting(run):
    with pytest.raises(Displaced) as caught, open_study(DB, write=True) as study:
        desk = give(study, 3)
        study.checkpoint()
        subprocess.run(["cp", "earlier.db", DB], check=True)
        desk.settle("compliance", None)
    assert labels(run, take_back(run, caught.value)) == 3
    assert DB.read_bytes() == Path("earlier.db").read_bytes() and not LOG.exists()


@pytest.mark.parametrize("idle", [True, False])
def test_another_study_copied_over_it_is_unharmed_and_the_sitting_goes_into_a_backup(run, idle):
    with pytest.raises(Displaced) as caught, open_study(DB, write=True) as study:
        desk = give(study, 3)
        if idle:
            study.checkpoint()
        subprocess.run(["cp", "other.db", DB], check=True)
        desk.settle("compliance", None)
    shutil.copy("earlier.db", "BACKUP")
    assert labels(run, take_back(run, caught.value)) == 3
    assert labels(run, DB) == 0 and DB.read_bytes() == Path("other.db").read_bytes()


def test_closing_leaves_alone_the_log_of_whoever_came_after(run):
    script = (
        "from tests.support.driving import sitting\n"
        "with sitting('b', db='work/review.db') as d: d.settle('compliance', None)"
    )
    with pytest.raises(Displaced) as caught, open_study(DB, write=True) as study:
        give(study, 3)
        study.checkpoint()
        LOG.unlink()
        INDEX.unlink()
        path = os.pathsep.join([*sys.path, str(ROOT)])
        subprocess.run([sys.executable, "-c", script], check=True, env=os.environ | {"PYTHONPATH": path})
    assert labels(run, DB) == 4
    assert labels(run, take_back(run, caught.value)) >= 3


def test_touching_or_sharing_a_study_is_no_mishap(run):
    with sitting(db=DB) as desk:
        for change in (DB.touch, lambda: DB.chmod(0o660), lambda: command_line("backup", "--db", DB)):
            desk.study.checkpoint()
            change()
            desk.settle("compliance", None)
    assert labels(run, DB) == 3


@pytest.mark.parametrize("mishap", ["moved", "deleted", "replaced"])
def test_with_a_rollback_journal_the_labels_are_rescued(run, monkeypatch, mishap):
    monkeypatch.setenv("BIOSEC_REVIEW_NETWORK_FS", "1")
    with pytest.raises(Displaced) as caught, open_study(DB, write=True) as study:
        desk = give(study, 3)
        MISHAPS[mishap][0]()
        desk.settle("compliance", None)
    assert labels(run, take_back(run, caught.value)) == 3


def test_check_misses_the_labels_of_a_rescue_file_until_they_are_merged(run):
    with pytest.raises(Displaced), open_study(DB, write=True) as study:
        give(study, 3)
        Path("earlier.db").replace(DB)
    message = run("check", "--db", DB, status=1).stderr
    assert "3 label events" in message
    assert labels(run, take_back(run, message)) == 3


def test_an_idle_app_brings_the_main_file_up_to_date_and_notices_a_deletion(app, run):
    async def until(condition):
        deadline = time.monotonic() + 60
        while not condition():
            assert time.monotonic() < deadline
            await asyncio.sleep(0.05)

    async def sit():
        async with app(db=DB) as driver:
            await driver.press("4", "s")
            await until(lambda: LOG.stat().st_size == 0)
            subprocess.run(["cp", DB, "alone.db"], check=True)
            DB.unlink()
            await until(lambda: list(DB.parent.glob("review-rescued-*.db")))

    with pytest.raises(Displaced):
        asyncio.run(sit())
    assert len(exported(run, "labels", "--db", "alone.db")) == 1


def test_the_app_says_not_saved_and_repeats_it_after_quitting(run):
    with Terminal("review", "--db", DB, "--rater", "a", size=(120, 30)) as terminal:
        terminal.sees("Which class?")
        terminal.send("4s")
        terminal.sees("Saved")
        DB.rename("moved.db")
        terminal.send("4s")
        terminal.sees("NOT SAVED")
        terminal.send("q")
        assert terminal.wait() == 1
        assert b"was moved" in terminal.raw.rpartition(b"Error:")[2]
    assert labels(run, "moved.db") == 1


def test_no_checkpoint_runs_beside_a_writer():
    with open_study(DB, write=True) as writer, open_study(DB, write=True) as other:
        give(writer, 3)
        before, other.patience = DB.stat().st_mtime_ns, 0
        with writer.writing():
            other.checkpoint()
            with pytest.raises(Busy), other.writing():
                pass
        assert DB.stat().st_mtime_ns == before
        other.checkpoint()
        assert LOG.stat().st_size == 0
        assert writer.value("PRAGMA fullfsync") == writer.value("PRAGMA checkpoint_fullfsync") == 1


def crash(source=DB):
    """Leave crashed.db with three labels that are only in its log."""
    with open_study(source, write=True) as study:
        give(study, 3)
        for suffix in ("", "-wal"):
            subprocess.run(["cp", f"{source}{suffix}", f"crashed.db{suffix}"], check=True)


@pytest.mark.parametrize("suffix", ["-wal", "-journal"])
def test_nothing_writes_a_database_under_a_leftover_log(run, suffix):
    run("export", "--all", "archive", "--db", DB)
    Path("p.csv").write_text("prompt_id,tier\nx,benign\n")
    log = Path(f"taken.db{suffix}")
    log.write_bytes(b"the latest labels")
    for command in (
        ["import", "p.csv", "--db", "taken.db"],
        ["import", "archive", "--db", "taken.db"],
        ["demo", "--no-ui", "--db", "taken.db"],
        ["merge", DB, "--db", "taken.db"],
        ["backup", "taken.db", "--db", DB],
        ["packet", "--rater", "a", "-o", "taken.db", "--db", DB],
    ):
        assert log.name in run(*command, status=1).stderr
        assert list(Path().glob("*taken*")) == [log] and log.read_bytes() == b"the latest labels"


def test_a_log_that_was_left_behind_is_recovered_without_undoing_later_labels(run):
    crash()
    Path("crashed.db").rename("aside.db")
    assert "crashed.db-wal" in run("status", "--db", "aside.db").stderr
    with open_study(Path("aside.db"), write=True) as study:
        give(study, 2, "rater-b")
    shutil.copy("aside.db", "crashed.db")
    run("check", "--db", "crashed.db")
    run("merge", "crashed.db", "--db", "aside.db")
    assert labels(run, "aside.db") == 5


def test_check_points_to_a_log_that_was_left_behind(run, run_json):
    crash()
    Path("crashed.db").rename("aside.db")
    assert "crashed.db-wal" in run_json("check", "--db", "aside.db")["warnings"][0]
    assert "is sound" not in run("check", "--db", "aside.db").stdout
    Path("aside.db").rename("crashed.db")
    assert labels(run, "crashed.db") == 3


def test_without_room_for_the_logs_index_its_labels_still_get_out():
    crash()
    result = command_line(
        *("export", "--what", "labels", "--db", "crashed.db"),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0)),
    )
    assert result.stdout.count("rater-a") == 3, result.stderr


@pytest.mark.parametrize("older", [False, True])
def test_export_and_backup_get_the_labels_off_a_full_disk(run, monkeypatch, tmp_path, older):
    crash()
    if older:
        add_a_format(monkeypatch, tmp_path)
    Path("disk").mkdir()
    if subprocess.run(["sh", "-c", "mount -t tmpfs -o size=2m tmpfs disk"], check=False).returncode:
        pytest.skip("mounting a small disk needs root on Linux")
    with ExitStack() as cleanup:
        cleanup.callback(subprocess.run, ["umount", "--lazy", "disk"], check=True)
        for file in Path().glob("crashed.db*"):
            shutil.copy(file, "disk")
        with pytest.raises(OSError, match="No space"):
            Path("disk/filler").write_bytes(bytes(3_000_000))
        assert len(exported(run, "labels", "--db", "disk/crashed.db")) == 3
        run("backup", "copy.db", "--db", "disk/crashed.db")
        run("export", "--all", "archive", "--db", "disk/crashed.db")
        assert labels(run, "copy.db") == labels(run, "disk/crashed.db") == 3


def add_a_format(monkeypatch, folder):
    script = folder / "9999_later.sql"
    script.write_text("CREATE TABLE later (x);\n")
    monkeypatch.setattr(migrations, "SCRIPTS", [*migrations.SCRIPTS, script])


def test_an_older_file_that_is_only_read_stays_as_it_is(run, monkeypatch, tmp_path):
    add_a_format(monkeypatch, tmp_path)
    originals = {Path(shutil.copy(FORMATS / name, "work")): FORMATS / name for name in ("1.db", "1-packet.db")}
    run("merge", *originals, "--db", "merged.db")
    with closing(sqlite3.connect("merged.db")) as merged:
        assert merged.execute("PRAGMA user_version").fetchall() == [(migrations.format_version(),)]
    monkeypatch.setattr(os, "access", lambda path, mode: not mode & os.W_OK)
    assert exported(run, "labels", "--db", "work/1.db")
    assert all(copy.read_bytes() == original.read_bytes() for copy, original in originals.items())
    assert not list(Path().rglob("*.bak"))


def test_the_copy_before_an_upgrade_avoids_a_leftover_log(run, monkeypatch, tmp_path):
    version = migrations.format_version()
    Path(f"{DB}.format-{version}.bak-wal").write_bytes(b"the latest labels")
    add_a_format(monkeypatch, tmp_path)
    run("status", "--db", DB)
    assert [file.name for file in DB.parent.glob("*.bak")] == [f"review.db.format-{version}.2.bak"]


def test_too_old_an_sqlite_is_refused(run, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 31, 1))
    assert "3.36.0" in run("status", "--db", DB, status=1).stderr
    assert "3.36.0" in run("demo", "--no-ui", "--db", "new.db", status=1).stderr
    assert not list(Path().glob("*new.db*"))
