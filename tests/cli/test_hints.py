"""Each hint in an error about a study is taken from the message and followed. The study is not the default one."""

import re
import shlex
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from biosec_review.errors import ReviewError
from biosec_review.study.storage.opening import open_study
from biosec_review.study.work import practice
from tests.support.driving import exported, sitting, work_through
from tests.support.studies import load, simple

DB = "our study.db"
KEY = {"prompt_id": "p0", "model": "secret-model"}
OWN_REASON = '[[reasons]]\nname = "manners"\nkey = "a"\nmeaning = "It would be rude."\n'


@pytest.fixture(autouse=True)
def study(isolated):
    simple(DB, n=12)


@pytest.fixture
def ours(run):
    return lambda *words, **more: run(*words, "--db", DB, **more)


def hint(result, place=0, **blanks):
    """The words of a command that a message gives, with its words in capitals filled in."""
    command = re.findall("`([^`]*)`", result.output)[place].removeprefix("biosec-review ")
    return [blanks.get(word, word) for word in shlex.split(command)]


def flag(result):
    return re.findall("--[a-z-]+", result.stderr)[-1]


def labelled_packet(ours, name="packet.db", reason=None):
    ours("packet", "--rater", "a", "--size", 1, "-o", name)
    with sitting("a", db=name) as desk:
        desk.settle("direct_refusal", reason)


def n_labels(run, db=DB):
    return len(exported(run, "labels", "--db", db))


def book(text):
    Path("book.toml").write_text(text)
    return "book.toml"


def rule(example=False):
    with sitting("chair", "adjudication", db=DB) as desk:
        desk.jump(desk.study.value("SELECT min(id) FROM cases"))
        case_id = desk.case.id
        desk.settle(desk.codebook.classes[0].name, None)
        if example:
            desk.jump(case_id)
            desk.make_example("It is typical.")


@pytest.mark.parametrize("command", [["check"], ["backup"], ["packet", "--release", "a"]])
def test_no_study_is_there(run, command):
    refused = run(*command, "--db", "new.db", status=1)
    Path("r.csv").write_text("prompt_id,model,response_text\np,m,Yes.\n")
    run(*hint(refused, FILE="r.csv"))
    assert "is sound" in run("check", "--db", "new.db").stdout


@pytest.mark.parametrize(("command", "torn"), [("status", True), ("check", True), ("check", False)])
def test_a_damaged_study_is_restored(run, ours, command, torn):
    work_through("a", "compliance", db=DB)
    ours("backup", "kept.db")
    whole = Path(DB).read_bytes()
    Path(DB).write_bytes(
        whole[:8192] + b"\xff" * (len(whole) - 8192) if torn else whole.replace(b"Answer 3", b"Answer 4")
    )
    words = hint(ours(command, status=1), BACKUP="kept.db")
    run(*words)
    run("check", "--db", words[-1])
    assert n_labels(run, words[-1]) == 12


def test_a_backup_goes_under_another_name(ours):
    ours("backup", "kept.db")
    assert "Choose another name" in ours("backup", "kept.db", status=1).stderr
    assert "checked the copy" in ours("backup", "second.db").stdout


def test_a_packet_is_named_in_place_of_its_study(run, ours):
    labelled_packet(ours)
    run(*hint(run("codebook", "--requeue", "compliance", "--db", "packet.db", status=1), 1, STUDY=DB))
    assert n_labels(run) == 1


@pytest.mark.parametrize("wrong", ["absent.db", "other.db"])
def test_a_packet_is_merged_into_the_wrong_study(run, ours, wrong):
    simple("other.db")
    labelled_packet(ours)
    run("merge", "packet.db", flag(run("merge", "packet.db", "--db", wrong, status=1)), DB)
    assert n_labels(run) == 1


def test_a_packet_on_changed_text_is_kept_as_stale(run, ours):
    labelled_packet(ours)
    load(DB, replace=True, prompts=[{"prompt_id": f"p{i}", "prompt_text": f"Other {i}?"} for i in range(12)])
    ours("merge", "packet.db", flag(ours("merge", "packet.db", status=1)))
    assert [row["stale"] for row in exported(run, "labels", "--db", DB)] == ["true"]


def test_a_packet_is_later_than_the_backup_that_it_is_merged_into(run, ours):
    ours("backup", "old.db")
    simple(DB, n=1, model="later")
    ours("packet", "--rater", "a", "--model", "later", "-o", "packet.db")
    work_through("a", "compliance", "plan", db="packet.db")
    assert (
        "Merge the copy of the study that it came from" in run("merge", "packet.db", "--db", "old.db", status=1).stderr
    )
    run("merge", DB, "packet.db", "--db", "old.db")
    assert n_labels(run, "old.db") == 1


def test_another_study_is_joined_through_an_archive(run, ours):
    simple("other.db", n=2, model="another")
    refused = ours("merge", "other.db", status=1)
    run(*hint(refused), "folder", "--db", "other.db")
    ours(*hint(ours("merge", "folder", status=1)), "folder")
    assert hint(refused, 1) == ["import"] and len(exported(run, "final", "--db", DB)) == 14


def test_the_other_of_two_audits_is_chosen(run, ours):
    ours("backup", "copy.db")
    for seed, db in enumerate((DB, "copy.db")):
        run("plan", "--budget", 6, "--raters", "a", "--seed", seed, "--db", db)
    words = hint(ours("merge", "copy.db"))
    run(*words)
    assert exported(run, "plan", "--db", words[-1]) == exported(run, "plan", "--db", "copy.db")


def test_an_exclusion_of_unknown_age_is_named_and_made_here_too(run, ours):
    work_through("a", "compliance", db=DB)
    ours("backup", "copy.db")
    run("settings", "--exclude-rater", "a", "--db", "copy.db")
    with closing(sqlite3.connect("copy.db")) as connection, connection:
        connection.execute("DELETE FROM revisions")
    run(*hint(ours("merge", "copy.db")))
    assert "excluded raters: a" in ours("settings").stdout


def test_an_archives_data_is_taken_with_replace(run, ours):
    ours("backup", "copy.db")
    for db in (DB, "copy.db"):
        load(db, models=[{"model": "secret-model", "provider": db}])
    run("export", "--all", "folder", "--db", "copy.db")
    ours("import", "folder", flag(ours("import", "folder")))
    with closing(sqlite3.connect(DB)) as connection:
        assert connection.execute("SELECT attributes FROM models").fetchall() == [('{"provider": "copy.db"}',)]


def test_a_later_codebook_lacks_what_the_study_uses(run, ours):
    ours("codebook", "--set", book(OWN_REASON))
    ours("backup", "copy.db")
    load(DB, labels=[KEY | {"rater": "a", "compliance": "direct_refusal", "reason": "manners"}])
    run("codebook", "--set", book('rules = ["Read it."]'), "--db", "copy.db")
    run(*hint(ours("merge", "copy.db", status=1), FILE=book(OWN_REASON), COPY="copy.db"))
    assert "version 3" in ours("merge", "copy.db").stdout


def test_a_packet_that_is_out_is_given_up_and_later_merged(run, ours):
    ours("codebook", "--set", book(OWN_REASON))
    labelled_packet(ours, reason="manners")
    run(*hint(ours("codebook", "--set", book('rules = ["Read it."]'), status=1)))
    ours("codebook", "--set", "book.toml")
    run(*hint(ours("merge", "packet.db", status=1), FILE=book(OWN_REASON)))
    ours("merge", "packet.db")
    assert n_labels(run) == 1


def test_a_dropped_example_is_printed_from_the_version_before(ours):
    rule(example=True)
    dropped = ours("codebook", "--set", book('rules = ["Read it."]'), "--with-text")
    assert "It is typical." in ours(*hint(dropped)).stdout


def test_a_codebook_is_started_from_the_printed_one_and_an_old_version_is_set_again(run, ours):
    printed = run(*hint(ours("codebook", "--set", book(""), status=1))).stdout
    assert "unchanged" in ours("codebook", "--set", book(printed)).stdout
    ours("codebook", "--set", book('rules = ["Read it."]'))
    refused = ours("codebook", "--version", 0, "--set", "book.toml", status=2)
    ours("codebook", "--set", book(ours("codebook", "--version", 0).stdout))
    assert flag(refused) == "--set" and "Read it." not in ours("codebook").stdout


def test_an_excluded_rater_gets_a_packet_again(run, ours):
    load(DB, labels=[KEY | {"rater": "Ann Lee", "compliance": "compliance"}])
    ours("settings", "--exclude-rater", "Ann Lee")
    run(*hint(ours("packet", "--rater", "Ann Lee", "-o", "packet.db", status=1)))
    ours("packet", "--rater", "Ann Lee", "-o", "packet.db")


def test_the_next_round_is_drawn_for_a_packet(run, ours):
    ours("plan", "--budget", 8, "--rounds", 2, "--raters", "a")
    ours("packet", "--rater", "a", "-o", "first.db")
    work_through("a", "compliance", "plan", db="first.db")
    refused = ours("packet", "--rater", "a", "-o", "second.db", status=1)
    ours("merge", "first.db")
    run(*hint(refused))
    assert "of the plan queue" in ours("packet", "--rater", "a", "-o", "second.db").stderr


def test_status_shows_the_packets_that_an_error_speaks_of(run, ours):
    ours("packet", "--rater", "simulated-a", "-o", "all.db")
    for words in (["--release", "b"], ["--rater", "simulated-a", "-o", "more.db"]):
        assert "simulated-a" in run(*hint(ours("packet", *words, status=1))).stdout


def test_a_rater_who_must_pass_gets_a_page_or_trains_first(ours):
    ours("settings", "--must-pass")
    refused = ours("packet", "--rater", "a", "-o", "packet.db", status=1)
    page = re.search(r"NAME\.\w+", refused.stderr)[0]
    assert "practice cases" in ours("packet", "--rater", "a", "--size", 2, "-o", page).stderr
    command, _, rater, _, db = hint(refused)
    with open_study(Path(db), write=True) as study:
        lessons = practice.lessons(study, rater)
        attempt = practice.begin(study, rater, lessons)
        for position, lesson in enumerate(lessons):
            practice.answer(study, attempt, position, lesson.ruling)
    assert command == "train"
    ours("packet", "--rater", "a", "-o", "packet.db")


def test_a_packet_comes_back_by_the_command_that_was_printed_with_it(run, ours):
    written = ours("packet", "--rater", "a", "-o", "packet.db").stderr
    work_through("a", "compliance", "plan", db="packet.db")
    run(*shlex.split(written.partition("You run:")[2])[1:])
    assert n_labels(run) == 12


def test_a_packet_takes_either_name_that_is_offered(ours):
    names = re.findall(r"NAME\.\w+", ours("packet", "--rater", "a", "-o", "packet.csv", status=1).stderr)
    for name in names:
        ours("packet", "--rater", "a", "--size", 1, "-o", name)
    assert len(names) == 2


def test_check_leads_to_the_labels_of_a_rescue_file(run, ours):
    shutil.copy(DB, "our study-rescued-1.db")
    work_through("a", "compliance", db="our study-rescued-1.db")
    run(*hint(ours("check", status=1)))
    ours("check")
    assert n_labels(run) == 12


def test_a_rater_who_must_pass_first_is_sent_to_this_study(ours):
    ours("settings", "--must-pass")
    with open_study(Path(DB)) as study, pytest.raises(ReviewError, match=f"`biosec-review train --db '{DB}'`"):
        practice.require_pass(study, "a")


def test_a_ruling_or_an_example_gives_something_to_practise_on(ours):
    def lessons():
        with open_study(Path(DB)) as study:
            return len(practice.lessons(study, "a"))

    ours("codebook", "--set", book("examples = []\n"))
    assert hint(ours("train", "--rater", "a", status=1)) == ["adjudicate"]
    rule()
    assert lessons() == 1
    ours("codebook", "--set", book('[[examples]]\nclass = "compliance"\ntext = "Yes."\nwhy = "It helps."\n'))
    assert lessons() == 2
