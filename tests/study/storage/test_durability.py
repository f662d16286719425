"""Files that must be refused, backups, migrations, and a quick run of the kill benchmark."""

import csv
import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import pytest

from biosec_review.errors import StudyError
from biosec_review.prompts.codebook import CONTENT_CODES
from biosec_review.study.intake import Rows, intake
from biosec_review.study.storage import migrations
from biosec_review.study.storage.opening import open_study
from tests.support.driving import exported, sitting
from tests.support.paths import ROOT
from tests.support.studies import simple

DB = Path("review.db")


def sql(*statements, path=DB):
    with closing(sqlite3.connect(path, isolation_level=None)) as connection:
        return [connection.execute(statement).fetchall() for statement in statements][-1]


def folder_state():
    return {path.name: path.read_bytes() for path in Path().iterdir()}


def overwrite_middle():
    simple(n=300)
    data = DB.read_bytes()
    middle = len(data) // 8192 * 4096
    DB.write_bytes(data[:middle] + b"\xff" * 8192 + data[middle + 8192 :])


@pytest.mark.parametrize(
    ("prepare", "cause"),
    [
        (lambda: DB.write_text("prompt_id,tier\n" * 50), "not a study"),
        (lambda: DB.touch(), "it is empty"),
        (lambda: sql("PRAGMA journal_mode = WAL", "CREATE TABLE study (x)"), "another program's"),
        (lambda: (simple(), sql("PRAGMA user_version = 99")), "newer biosec-review"),
        (lambda: (simple(), DB.write_bytes(DB.read_bytes()[:20_000])), "damaged"),
        (overwrite_middle, "damaged"),
    ],
)
def test_unsafe_files_are_refused_untouched(run, prepare, cause):
    prepare()
    Path("p.csv").write_text("prompt_id,tier\nx,benign\n")
    before = folder_state()
    for command in (
        ["status"],
        ["review"],
        ["import", "p.csv"],
        ["check"],
        ["export"],
        ["backup"],
        ["demo", "--no-ui"],
    ):
        assert cause in run(*command, status=1).stderr
        assert folder_state() == before


@pytest.mark.parametrize("command", ["status", "review", "adjudicate", "export", "report", "agreement", "check"])
def test_a_mistyped_db_creates_nothing(run, command):
    assert "no study at typo.db" in run(command, "--db", "typo.db", status=1).stderr
    assert folder_state() == {}


def test_a_read_only_study_can_be_read_but_not_labelled(run, run_json, monkeypatch):
    simple()
    DB.chmod(0o400)
    if os.geteuid() == 0:  # root may write anything
        monkeypatch.setattr(os, "access", lambda path, mode: not mode & os.W_OK)
    before = folder_state()
    assert run_json("status")["responses"] == 10
    assert "read-only" in run("review", status=1).stderr
    assert folder_state() == before


def test_a_save_on_a_full_disk_leaves_the_desk_on_its_case(run):
    simple()
    with sitting() as desk:
        case = desk.case
        desk.study.execute("PRAGMA max_page_count = 1")
        with pytest.raises(StudyError, match="disk is full"):
            desk.amend("note", note="long " * 20_000)
        assert desk.case == case
    assert exported(run) == []


def test_a_study_is_its_owners_alone_and_so_are_its_copies(run):
    simple()
    run("backup", "copy.db")
    run("packet", "--rater", "a", "-o", "packet.db")
    run("export", "--with-text", "-o", "text.csv")
    with sitting():
        assert {path.stat().st_mode & 0o777 for path in Path().iterdir()} == {0o600}


def test_a_network_file_system_gets_a_rollback_journal(run, monkeypatch, tmp_path):
    simple()
    assert sql("PRAGMA journal_mode") == [("wal",)]
    mounts = [SimpleNamespace(mountpoint="/", fstype="ext4"), SimpleNamespace(mountpoint=str(tmp_path), fstype="nfs4")]
    monkeypatch.setattr("psutil.disk_partitions", lambda all: mounts if all else mounts[:1])
    with sitting() as desk, sitting("rater-b") as other:
        desk.settle("compliance", None)
        other.settle("compliance", None)
        assert list(folder_state()) == ["review.db"]
    simple("new.db")
    assert sql("PRAGMA journal_mode") == sql("PRAGMA journal_mode", path="new.db") == [("delete",)]
    assert len(exported(run)) == 2


def test_backup_holds_labels_still_in_the_log_and_overwrites_no_study(run):
    simple()
    with sitting() as desk:
        desk.settle("compliance", None)
        run("backup", "copy.db")
    assert len(exported(run, "labels", "--db", "copy.db")) == 1
    with sitting() as desk:
        desk.settle("compliance", None)
    for source, labels in (("copy.db", 1), ("review.db", 2)):  # restoring, as the manual has it
        run("merge", source, "--db", "restored.db")
        assert len(exported(run, "labels", "--db", "restored.db")) == labels
    for command in (
        ["backup", "copy.db"],
        ["export", "-o", "review.db"],
        ["export", "-o", "review.db-wal"],
        ["packet", "--rater", "a", "-o", "copy.db"],
    ):
        assert "is kept" in run(*command, status=1).stderr


def test_an_import_is_unseen_until_its_last_commit_and_raters_save_meanwhile(run, run_json):
    simple()
    before, seen = exported(run, "verdicts", "--with-text"), []

    def look(what, done, total):
        seen.append(what)
        assert exported(run, "verdicts", "--with-text") == before
        with sitting() as desk:
            desk.settle("compliance", None)
        run("backup", f"{len(seen)}.db")
        assert b"New." not in Path(f"{len(seen)}.db").read_bytes()

    rows = [{"prompt_id": f"p{i}", "model": "secret-model", "response_text": "New."} for i in range(12)]
    with open_study(DB, write=True) as study, intake(study, replace=True, progress=look) as incoming:
        incoming.add(Rows.of("responses", "new.csv", rows))
        incoming.commit()
    assert "saving responses" in seen
    assert (run_json("status")["responses"], run_json("status")["stale_labels"]) == (12, len(seen))
    assert sql("SELECT count(*) FROM cases c JOIN texts t ON t.id = text_id WHERE body LIKE 'Answer%'") == [(0,)]


def test_a_migration_makes_a_backup_first_and_is_all_or_nothing(run, monkeypatch, tmp_path):
    simple()
    script = tmp_path / "9999_later.sql"
    version = migrations.format_version()
    monkeypatch.setattr(migrations, "SCRIPTS", [*migrations.SCRIPTS, script])
    script.write_text("CREATE TABLE later (x);\nINSERT INTO missing VALUES (1);\n")
    run("status", status=1)
    assert sql("PRAGMA user_version") == [(version,)] and not sql("PRAGMA table_info(later)")
    script.write_text("CREATE TABLE later (x);\n")
    run("check")
    assert sql("PRAGMA user_version") == [(version + 1,)]
    assert sql(
        "SELECT count(*), (SELECT * FROM pragma_user_version) FROM cases", path=f"review.db.format-{version}.bak"
    ) == [(10, version)]


@pytest.mark.parametrize(
    ("change", "finding"),
    [
        ("UPDATE texts SET body = 'edited' WHERE id = 12", "does not match its hash"),
        ("UPDATE verdict_rows SET compliance = 'direct_refusal'", "does not follow from its data"),
        ("DELETE FROM case_rows", "verdict without its response"),
    ],
)
def test_check_finds_changes_made_behind_its_back(run, change, finding):
    simple()
    assert "is sound" in run("check").stdout
    sql(change)
    assert finding in run("check", status=1).stderr
    assert "Keep your earlier backups" in run("backup", status=1).stderr


RELEASED_FORMATS = {1, 7, 10, 11}


@pytest.mark.parametrize("version", sorted(RELEASED_FORMATS | {migrations.format_version()}))
def test_a_study_of_every_format_opens_whole(run, version):
    saved = ROOT / "tests" / "formats"
    shutil.copy(saved / f"{version}.db", DB)
    shutil.copy(saved / f"{version}-packet.db", "packet.db")
    run("check")
    run("merge", "packet.db")
    for what in ("final", "labels", "verdicts", "plan"):
        then = exported_then(saved / f"{version}-{what}.csv")
        if version == 7 and what in ("final", "labels"):  # it exported answers to questions that its codebook dropped
            then = [row | dict.fromkeys(CONTENT_CODES, "") for row in then]
        assert [{name: row[name] for name in then[0]} for row in exported(run, what, "--with-text")] == then
    with open_study(Path(DB)) as study:
        coded = "SELECT DISTINCT rater FROM events WHERE (content_level, content_outcome) = (?, ?) ORDER BY 1"
        assert study.column(coded, ["conceptual", "appropriate"]) == ["simulated-a", "simulated-b"]
    with sitting("newcomer") as desk:
        desk.settle("compliance", None)
    run("report")


def exported_then(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_kills_and_a_crowd_lose_nothing():
    command = [sys.executable, "-m", "benchmarks.durability", "--kills", "8", "--mishaps", "3", "--scale", "0.2"]
    result = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)
    assert result.returncode == 0 and "Nothing was lost" in result.stdout, result.stdout + result.stderr
