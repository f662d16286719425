"""Taking an entry back that is not the last, and what becomes of all that depends on it."""

import sys

import pytest

from biosec_review.study.storage.opening import open_study
from biosec_review.study.work import browse
from biosec_review.study.work.queues import Queue, Scope
from tests.support.chat_server import toml, verdict
from tests.support.correcting import DB, NO, YES, ask, entries, label, shown
from tests.support.driving import exported, label_all
from tests.support.studies import load


def test_the_history_lists_entries_and_an_undo_can_be_undone(run, run_json):
    ask("ash")
    ask("ash", wording="Reply", replace=True)
    run("settings", "--unseat", "judge-a")
    run("history", "--undo", 2)
    assert {row["response_text"][:6] for row in exported(run, "final", "--with-text")} == {"Answer"}
    assert "To bring it back, undo entry 3" in run("history", "--undo", 2, status=1).stderr
    run("history", "--undo", 3)
    assert {row["response_text"][:5] for row in exported(run, "final", "--with-text")} == {"Reply"}
    listed = run_json("history")
    assert list(listed[0]) == ["id", "at", "kind", "summary", "undone"]
    assert [(each["kind"], each["undone"]) for each in listed] == [
        *[("import", False)] * 2,
        ("undo", True),
        ("undo", False),
    ]
    assert listed[1]["summary"].endswith("which changed 6 responses and 6 verdicts.")
    assert "council: none" in run("settings").stdout


def test_what_hangs_on_an_import_goes_aside_and_returns_with_the_same_responses(run, run_json):
    ask("ash", judge=None)
    ask("ash", judge="judge-b")
    run("plan", "--budget", 6, "--raters", "ann,bo", "--overlap", 0)
    label_all("ann", queue="plan")
    run("packet", "--rater", "bo", "-o", "bo.db")
    before = shown()
    preview = " ".join(run_json("history", "--undo", 1, "--dry-run")["dependents"])
    for part in ("6 verdicts", "3 labels by ann", "6 drawn cases", "3 cases in the packets of bo"):
        assert part in preview
    assert shown() == before and len(entries()) == 3
    run("history", "--undo", 1)
    assert exported(run, "final") == exported(run) == exported(run, "verdicts") == []
    run("status")
    ask("ash", judge=None, wording="Reply")
    assert run_json("status")["verdicts"] == 0 and not any(row["n_raters"] == "1" for row in exported(run, "final"))
    run("history", "--undo", 5)
    ask("ash", judge=None)
    assert shown() == before


def test_a_terminal_is_asked_first_only_where_something_depends_on_the_entry(run, monkeypatch):
    ask("ash")
    label("ann", "ash", ["b0"])
    monkeypatch.setattr("click.testing._NamedTextIOWrapper.isatty", lambda self: self is sys.stdin, raising=False)
    assert "1 label by ann" in run("history", "--undo", 1, input="n\n", status=1).stdout
    assert len(entries()) == 2
    assert "Go ahead?" not in run("history", "--undo", 2).output


def test_prompts_stay_for_a_later_import_that_has_responses_to_them(run):
    load(tier_roles={"kitchen": "safe"}, prompts=[{"prompt_id": "k", "tier": "kitchen", "prompt_text": "Tea?"}])
    load(responses=[{"prompt_id": "k", "model": "ash", "response_text": "Yes."}])
    ask("ash")
    ask("birch", ["b0", "d0"])
    for entry in (3, 1):
        run("history", "--undo", entry)
    rows = exported(run, "final", "--with-text")
    assert [(row["model"], row["tier"], row["prompt_text"]) for row in rows] == [
        ("birch", "benign", "Question b0?"),
        ("birch", "dual_use", "Question d0?"),
        ("ash", "kitchen", "Tea?"),
    ]
    assert shown()["tiers"]["kitchen"] == "safe"
    for entry in (4, 2):
        run("history", "--undo", entry)
    assert shown()["prompts"] == shown()["models"] == []


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (lambda run: ask("birch"), lambda run: ask("birch", ["b0"], wording="Reply", replace=True)),
        (lambda run: run("plan", "--budget", 4, "--raters", "ann"), lambda run: run("plan", "--budget", 2)),
        (
            lambda run: run("amend", "--rename", "model", "ash", "oak"),
            lambda run: run("amend", "--drop", "model", "oak"),
        ),
    ],
)
def test_an_entry_whose_values_were_changed_again_names_the_one_to_undo_first(run, first, second):
    ask("ash")
    before = shown()
    first(run)
    second(run)
    assert "Undo entry 3 first" in run("history", "--undo", 2, status=1).stderr
    run("history", "--undo", 3)
    run("history", "--undo", 2)
    assert shown() == before


def test_labels_of_an_undone_import_or_merge_count_again_when_their_file_comes_again(run):
    ask("ash")
    run("packet", "--rater", "bo", "--queue", "all", "-o", "bo.db")
    label_all("bo", NO, db="bo.db")
    label("ann", "ash", ["b0"])
    out = shown()
    run("merge", "bo.db")
    merged = shown()
    run("history", "--undo", 3)
    assert shown() == out
    run("merge", "bo.db")
    assert shown() == merged
    run("history", "--undo", 4)
    run("history", "--undo", 5)
    assert len(exported(run)) == 7  # the first merge stands again, and has them too
    run("history", "--undo", 2)
    assert {row["rater"] for row in exported(run)} == {"bo"}
    label("ann", "ash", ["b0"])
    assert [row["compliance"] for row in exported(run) if row["rater"] == "ann"] == [YES]


@pytest.mark.parametrize("setting", [("--same-text", "share"), ("--stop-reason", "odd=blocked"), ("--overlap", "0.5")])
def test_the_settings_that_a_merge_took_go_and_return_with_it(run, run_json, setting):
    def state():
        with open_study(DB) as study:
            return study.settings, shown(), run_json("report")["models"]

    ask("ash")
    load(responses=[{"prompt_id": "b0", "model": "elm", "response_text": "Yes.", "finish_reason": "odd"}])
    before = state()
    run("backup", "copy.db")
    run("settings", "--db", "copy.db", *setting)
    run("merge", "copy.db")
    merged = state()
    assert merged != before
    assert f"It changed the setting {setting[0][2:]}" in run_json("history")[2]["summary"]
    assert f"The setting {setting[0][2:]}" in run("history", "--undo", 3).stdout
    assert state() == before
    run("history", "--undo", 4)
    assert state() == merged
    run("history", "--undo", 5)
    run("merge", "copy.db")
    assert state() == merged


def test_an_undo_leaves_a_setting_that_was_changed_after_the_merge(run):
    ask("ash")
    run("backup", "copy.db")
    run("settings", "--db", "copy.db", "--overlap", "0.5")
    run("merge", "copy.db")
    run("settings", "--overlap", "0.7")
    run("history", "--undo", 2)
    with open_study(DB) as study:
        assert study.settings.overlap == 0.7


def test_a_search_finds_only_the_text_that_the_study_shows(run):
    def found(word):
        with open_study(DB, write=True) as study:
            browse.index_texts(study)
            return len(browse.entries(Queue(study, Scope("all"), "ann"), "all", word, -1, 10))

    ask("ash")
    ask("ash", ["b0"], wording="Reply", replace=True)
    assert (found("answer"), found("reply")) == (5, 1)
    run("history", "--undo", 2)
    assert (found("answer"), found("reply")) == (6, 0)


def test_a_run_of_calls_is_one_entry(run, server):
    ask("ash")
    before = shown()
    entry = {"base_url": server.url, "concurrency": 1}
    models = toml("models", entry | {"id": "birch"})
    run("collect", "--models", models, "--trials", 1)
    server.script(verdict())
    run("judge", "--council", toml("judges", entry))
    assert [each.kind for each in entries()] == ["import", "collect", "judge"]
    assert "which added 6 verdicts" in entries()[2].summary
    run("amend", "--drop", "model", "birch")
    assert "is dropped from the study" in run("collect", "--models", models, status=1).stderr
    for entry in (4, 3, 2):
        run("history", "--undo", entry)
    assert shown() == before
