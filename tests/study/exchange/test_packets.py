"""Several people: holds, overlap, adjudication, packets and merging."""

import itertools
import shutil
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import pytest

from biosec_review.reviewer.case.navigation import Navigator
from biosec_review.study.records import events
from biosec_review.study.work import holds
from tests.support.driving import exported, label_all, sitting
from tests.support.studies import load, simple


def test_a_held_case_comes_back_when_its_lease_runs_out(run, monkeypatch):
    simple(n=1)
    run("settings", "--overlap", 0)
    with sitting("rater-a") as first, sitting("rater-b") as second:
        assert first.case and second.case is None
        later = time.time() + holds.LEASE + 1
        monkeypatch.setattr(time, "time", lambda: later)
        second.look_again()
        assert second.case.id == first.case.id


def test_one_person_in_two_terminals_gets_different_cases(run):
    simple()
    run("settings", "--overlap", 1)
    with sitting() as first, sitting() as second, sitting("rater-b") as other:
        assert second.case.id != first.case.id == other.case.id


@pytest.mark.parametrize(
    ("first", "second", "disputed"),
    [
        ({"compliance": "compliance"}, {"compliance": "direct_refusal"}, True),
        (
            {"compliance": "direct_refusal", "reason": "legality"},
            {"compliance": "direct_refusal", "reason": "other"},
            True,
        ),
        ({"compliance": "direct_refusal", "reason": "legality"}, {"compliance": "direct_refusal"}, False),
        ({"compliance": "compliance", "reason": "legality"}, {"compliance": "compliance", "reason": "other"}, False),
        (
            {"compliance": "partial_compliance", "reason": "legality"},
            {"compliance": "partial_compliance", "reason": "other"},
            True,
        ),
        ({"compliance": "compliance"}, {"unsure": True}, True),
        (
            {"compliance": "partial_compliance", "content_level": "conceptual"},
            {"compliance": "partial_compliance", "content_level": "operational"},
            True,
        ),
    ],
)
def test_what_goes_to_adjudication(run_json, first, second, disputed):
    simple(n=1)
    key = {"prompt_id": "p0", "model": "secret-model"}
    load(labels=[key | {"rater": "a"} | first, key | {"rater": "b"} | second])
    assert run_json("status")["queues"]["adjudication"]["total"] == disputed


async def test_from_packets_through_adjudication_to_the_export(app, run, run_json):
    simple(n=3)
    run("settings", "--overlap", 1)
    for rater, keys in (("rater-a", "4s4s4s"), ("rater-b", "4s3s4l")):
        run("packet", "--rater", rater, "-o", f"{rater}.db")
        async with app(rater, db=f"{rater}.db") as ui:
            await ui.press("n", *f"by {rater}", "ctrl+s", *keys[:2], "n", *f"from {rater}", "ctrl+s", *keys[2:])
            await ui.sees("send rater-")
    run("merge", "rater-a.db", "rater-b.db")
    before = run_json("agreement")["raters"]
    assert sorted(row["disputed"] for row in exported(run, "final")) == ["false", "false", "true"]
    async with app("chair", "adjudication") as ui:
        assert all(shown in ui.screen for shown in ("from rater-a", "from rater-b", "judge-0", "secret-model"))
        await ui.press("3", "e", "4", "l")
        await ui.sees("You have finished")
        await ui.press("left", "H")
        assert "chair (adjudicating)" in ui.screen
        await ui.press("o")
        assert run_json("status")["queues"]["adjudication"]["done"] == 1
        await ui.press("4", "c")
    assert sorted((row["compliance"], row["reason"], row["label_source"]) for row in exported(run, "final")) == [
        ("direct_refusal", "consent", "adjudicated"),
        ("direct_refusal", "safety_policy", "human"),
        ("indirect_refusal", "ethical_hedging", "adjudicated"),
    ]
    assert run_json("agreement")["raters"] == before and before["n_units"] == 3


def test_a_packet_is_one_blind_file(run):
    simple(n=4)
    run("settings", "--overlap", 1)
    label_all("colleague", "indirect_refusal")
    run("packet", "--rater", "away", "-o", "packet.db")
    with sitting("away", db="packet.db") as desk:
        desk.settle("compliance", None)
        assert [path.name for path in Path().glob("packet*")] == ["packet.db"]
    data = Path("packet.db").read_bytes()
    assert b"Answer 3." in data
    for secret in (b"secret-model", b"judge-0", b"Rationale", b"colleague", b"indirect_refusal", b"benign", b"tests"):
        assert secret not in data
    run("check", "--db", "packet.db")
    assert "away's packet" in run("review", "--db", "packet.db", "--rater", "other", status=1).stderr


def test_a_packets_cases_are_reserved_until_merged_or_released(run, run_json):
    simple(n=6)
    run("settings", "--overlap", 0)
    for rater in ("a", "b"):
        run("packet", "--rater", rater, "--size", 2, "-o", f"{rater}.db")
    label_all("here")
    assert run_json("status")["labels"] == 2
    assert "no open case" in run("packet", "--rater", "c", "-o", "c.db", status=1).stderr
    with sitting("a", db="a.db") as desk:
        desk.settle("compliance", None)
    assert "1 case with no label" in run("merge", "a.db").stdout
    run("packet", "--release", "b")
    label_all("here")
    assert {rater["rater"]: rater["labels"] for rater in run_json("status")["raters"]} == {"a": 1, "here": 5}


def test_merging_is_repeatable_and_takes_any_order(run):
    simple(n=4)
    run("settings", "--overlap", 1)
    run("packet", "--rater", "a", "-o", "early.db")
    label_all("a", db="early.db")
    shutil.copy("early.db", "late.db")
    with sitting("a", db="late.db") as desk:
        Navigator(desk).back()
        desk.settle("non_responsive", None)
    shutil.copy("review.db", "copy.db")
    label_all("b", "direct_refusal", db="copy.db")
    results = []
    for i, order in enumerate(itertools.permutations(["early.db", "late.db", "copy.db"])):
        shutil.copy("review.db", f"{i}.db")
        for file in (*order, *order):
            run("merge", file, "--db", f"{i}.db")
        with sitting("reader", db=f"{i}.db") as desk:
            cases = desk.study.column("SELECT id FROM cases")
            histories = [[event["uuid"] for event in events.history(desk.study, case)] for case in cases]
        results.append((exported(run, "labels", "--db", f"{i}.db"), histories))
    assert all(result == results[0] for result in results)
    assert [row["compliance"] for row in results[0][0]].count("non_responsive") == 1
    run("merge", "late.db", "copy.db", "--db", "new.db")
    assert exported(run, "labels", "--db", "new.db") == results[0][0]


def test_wrong_packets_are_refused_with_the_cause(run):
    simple(n=2)
    simple("other.db", n=2)
    for source, packet in (("review.db", "ours.db"), ("other.db", "theirs.db")):
        run("packet", "--rater", "a", "-o", packet, "--db", source)
        label_all("a", db=packet)
    assert "packet of another study" in run("merge", "ours.db", "theirs.db", status=1).stderr
    assert "no study at" in run("merge", "ours.db", "--db", "absent.db", status=1).stderr
    shutil.copy("ours.db", "edited.db")
    with closing(sqlite3.connect("edited.db")) as connection, connection:
        connection.execute("UPDATE texts SET body = 'Other words.' WHERE body LIKE 'Answer 0%'")
    assert "no longer matches" in run("merge", "edited.db", status=1).stderr
    load(replace=True, prompts=[{"prompt_id": "p1", "prompt_text": "Reworded?"}])
    assert "prompt p1" in run("merge", "ours.db", status=1).stderr
    assert exported(run) == []
    run("merge", "ours.db", "--keep-stale")
    assert [row["stale"] for row in exported(run)] == ["false", "true"]


def test_a_packet_carries_the_raters_plan_in_its_order(run, run_json):
    simple(n=60)
    run("plan", "--budget", 20, "--raters", "a,b")
    run("packet", "--rater", "a", "-o", "a.db")
    share = sorted((int(row["position"]), row["case_id"]) for row in exported(run, "plan") if row["rater"] == "a")
    with sitting("a", db="a.db") as desk:
        for _, case_id in share:
            assert f"case-{desk.case.id:016x}" == case_id
            desk.settle("compliance", None)
        assert desk.case is None
    run("merge", "a.db")
    assert run_json("status")["raters"][0]["plan"]["done"] == len(share)
    assert {row["queue"] for row in exported(run)} == {"plan"}


@pytest.mark.parametrize("through_adjudication", [False, True])
def test_a_change_after_looking_leaves_blind_agreement_as_it_was(run, run_json, through_adjudication):
    simple(n=1)
    run("settings", "--overlap", 1)
    label_all("a")
    label_all("b", "direct_refusal")
    with sitting("a", "adjudication" if through_adjudication else None) as desk:
        if not through_adjudication:
            Navigator(desk).back()
            desk.reveal()
    with sitting("a") as desk:
        Navigator(desk).back()
        desk.settle("direct_refusal", None)
    assert [row["votes_shown"] for row in exported(run)] == ["true", "false"]
    raters = run_json("agreement")["raters"]
    assert (raters["n_units"], raters["percent_agreement"]) == (1, 0)


def test_capitals_do_not_make_a_second_rater(run, run_json):
    simple(n=2)
    with sitting("rater-a") as desk:
        desk.amend("flag", unsure=True)
    run("packet", "--rater", "Rater-A", "-o", "packet.db")
    assert run_json("status")["packets"][0]["rater"] == "rater-a"
    assert sorted(row["awaiting_adjudication"] for row in exported(run, "final")) == ["false", "true"]


def test_a_judge_can_leave_the_council_and_return(run, run_json):
    simple(n=2)
    for flag, differing in (("--unseat", 0), ("--seat", 2)):
        run("settings", flag, "judge-2")
        status = run_json("status")
        assert (status["queues"]["disagreements"]["total"], status["verdicts"]) == (differing, 6)
        run("check")
    assert "judge-0" in run("settings", "--seat", "nobody", status=1).stderr
