"""Practice, spot checks, exclusion and shared texts, in packets of both kinds. The raters are simulated."""

import json
import re
import shutil
from pathlib import Path

import pytest

from biosec_review.prompts.codebook import BUILT_IN
from biosec_review.study.exchange.labels_file import checksum
from biosec_review.study.storage.opening import open_study
from tests.support.browsing import Tab
from tests.support.driving import exported, sitting, work_through
from tests.support.packets import said, write
from tests.support.studies import load, rule, simple

KEYS = {entry.name: entry.key for entry in BUILT_IN.classes}


def data_of(page="page.html"):
    return json.loads(re.search('<script id="packet"[^>]*>(.*?)</script>', Path(page).read_text())[1])


def practise(tab, wrong=0):
    """Go through the lessons once, with some wrong answers first."""
    lessons = data_of()["practice"]["sets"][tab.page.evaluate("practice.set")]
    for i in range(len(lessons)):
        ruling = lessons[tab.page.evaluate("practice.position")]["ruling"]
        tab.press(next(key for name, key in KEYS.items() if (name == ruling) == (i >= wrong)))
        assert tab.text("#question").startswith("✓" if i >= wrong else "✗")
        tab.press("Enter")
    return len(lessons)


def test_a_page_holds_the_cases_back_until_the_rater_passes(run, machine):
    simple(n=8)
    rule(["direct_refusal"] * 4)
    run("settings", "--must-pass", "--pass-mark", 0.9)
    terminal = ("packet", "--rater", "simulated", "-o", "packet.db")
    assert "NAME.html" in run(*terminal, status=1).stderr
    assert "must be right to go on" in write(run, "--size", 2).stderr
    assert "Note 0." in {lesson["note"] for lesson in data_of()["practice"]["sets"][0]}
    home = Tab(machine()).press("Enter")
    asked = practise(home, wrong=3)
    assert home.press("Enter", "1", "Enter").text("#title") == "You have not passed yet"
    failed = home.download()
    shutil.copy("review.db", "other.db")
    assert f"did not pass the practice: {asked - 3} of {asked} right." in run("merge", failed).stdout
    run(*terminal, status=1)
    work = Tab(machine()).resume(failed).click("Try again")
    practise(work)
    passed = work.click("Go on to the cases").press("4", "s").download()
    for db, files in (("review.db", [passed, passed]), ("other.db", [passed, failed])):
        printed = run("merge", *files, "--db", db).stdout
        assert f"passed the practice: {asked - 3} of {asked} right, then {asked} of {asked} right." in printed
        assert said(run, "compliance", db=db) == ["direct_refusal"]
    run(*terminal, "--size", 1)
    write(run, name="second.html")
    assert data_of("second.html")["practice"] is None


def practised(db="review.db"):
    with open_study(Path(db)) as study:
        return set(study.column("SELECT case_id FROM practice WHERE case_id IS NOT NULL"))


def test_a_second_try_has_new_cases_and_is_scored_on_them(run, machine):
    simple(n=42)
    rule(["direct_refusal", "compliance"] * 20)
    run("settings", "--must-pass")
    assert "Both sets now count as seen" in write(run).stderr
    first, second = (
        {line for lesson in lessons if (line := lesson["response"]["lines"][0]).startswith("Answer ")}
        for lessons in data_of()["practice"]["sets"]
    )
    seen = practised()
    assert first and second and not first & second and len(seen) == len(first | second)
    run("export", "--all", "archive")
    run("import", "archive", "--db", "copy.db")
    tab = Tab(machine()).press("Enter")
    practise(tab, wrong=20)
    assert "has some new cases" in tab.text("#reading")
    practise(tab.press("r"), wrong=1)
    file = tab.reload().download()
    assert tab.text("#title").startswith("Case 1")
    for db in ("review.db", "copy.db"):
        assert "0 of 20 right, then 19 of 20 right" in run("merge", file, "--db", db).stdout
        assert practised(db) == seen


def test_a_file_of_the_first_version_merges_with_its_practice(run):
    simple(n=4)
    rule(["compliance"] * 2)
    write(run, "--practice")
    data = data_of()
    [lessons], case = data["practice"]["sets"], data["cases"][0]
    answers = [
        {"uuid": f"{i:032x}", "clock": i, "attempt": "a" * 32, "position": i, "choice": lesson["ruling"]}
        for i, lesson in enumerate(lessons)
    ]
    event = {"uuid": "b" * 32, "clock": 99, "case": case["id"], "fingerprint": case["fingerprint"], "ms": 900}
    event |= {"at": "2026-01-01T00:00:00Z", "action": "label", "undoes": None}
    event["label"] = case["label"] | {"choice": "compliance"}
    body = data["heading"] | {"version": 1, "events": [event], "practice": answers}
    Path("old.json").write_text(json.dumps(body | {"checksum": checksum(body)}))
    assert f"{len(lessons)} of {len(lessons)} right" in run("merge", "old.json").stdout
    assert said(run, "compliance") == ["compliance"]


def test_practice_that_is_not_required_need_not_be_passed(run, machine):
    simple(n=6)
    rule(["compliance"] * 3)
    run("settings", "--check-share", 0.3)
    assert "NAME.html" in run("packet", "--rater", "simulated", "--practice", "-o", "a.db", status=1).stderr
    write(run, "--practice")
    data = data_of()
    responses = [[each["response"] for each in listed] for listed in (data["cases"], data["practice"]["sets"][0])]
    assert len(responses[0]) == 4 and not any(response in responses[1] for response in responses[0])
    tab = Tab(machine()).press("Enter")
    practise(tab, wrong=99)
    assert tab.press("Enter").text("#title").startswith("Case 1 of 4")
    assert "practice only" in run("merge", tab.download()).stdout
    assert said(run, "compliance") == []


@pytest.mark.parametrize("name", ["page.html", "packet.db"])
def test_only_the_study_knows_the_spot_checks(run, request, name):
    simple(n=14)
    rule(["indirect_refusal"] * 6)
    run("settings", "--check-share", 0.5)
    assert "Wrote 8 cases" in (told := write(run, name=name).stderr) and "4 spot checks" in told
    run("export", "--all", "archive")
    run("import", "archive", "--db", "copy.db")
    if name == "page.html":
        alike = [[case[field] for field in ("label", "circumstances", "asks")] for case in data_of()["cases"]]
        assert alike == [alike[0]] * 12
        back = Tab(request.getfixturevalue("machine")()).press("Enter", *["1", "Enter"] * 12).download()
    else:
        with sitting("simulated", db=name) as desk:
            while desk.case:
                desk.settle("compliance", None)
        assert said(run, "queue", db=name) == ["all"] * 12
        back = name
    assert b"Note 0." not in Path(name).read_bytes()
    for db in ("review.db", "copy.db"):
        run("merge", back, "--db", db)
        queues = [(int(prompt[1:]) < 6, queue) for prompt, queue in said(run, "prompt_id", "queue", db=db)]
        assert sorted(queues) == [(False, "all")] * 8 + [(True, "check")] * 4
    assert sum(row["compliance"] == "indirect_refusal" for row in exported(run, "final")) == 6


def test_an_unfinished_spot_check_stays_one_and_is_not_marked(run):
    simple(n=3, tier="dual_use")
    rule(["compliance"])
    run("settings", "--check-share", 1)
    with sitting("simulated") as desk:
        desk.settle("compliance", None)
        desk.settle("partial_compliance", None)
    write(run, name="packet.db")
    assert said(run, "queue", db="packet.db") == ["all"]
    with sitting("simulated", db="packet.db") as desk:
        while not desk.needs_codes:
            desk.jump(desk.queue.left_unfinished()[0])
        desk.answer({"content_level": "conceptual", "content_outcome": "appropriate"})
    run("merge", "packet.db")
    assert ("p0", "check", "conceptual") in said(run, "prompt_id", "queue", "content_level")


def test_identical_texts_are_in_a_page_once(run, machine):
    same = {"prompt_id": "p", "model": "m", "response_text": "No.", "modal_compliance": "compliance"}
    load(responses=[same | {"trial_idx": i} for i in range(3)])
    run("settings", "--same-text", "share")
    assert "Wrote 1 case " in write(run).stderr
    run("merge", Tab(machine()).press("Enter", "4", "s").download())
    assert [row["compliance"] for row in exported(run, "final")] == ["direct_refusal"] * 3


def test_no_packet_for_an_excluded_rater_and_a_slip_is_pointed_out(run):
    simple(n=2)
    work_through("careless", "compliance")
    run("settings", "--exclude-rater", "careless")
    assert "is excluded" in run("packet", "--rater", "Careless", "-o", "a.html", status=1).stderr
    assert "which knows 'careless'" in run("packet", "--rater", "carelss", "-o", "a.html").stderr


def test_a_file_sent_part_way_keeps_the_other_cases_reserved(run, run_json, machine):
    simple(n=3)
    run("settings", "--overlap", 0)
    write(run)
    tab = Tab(machine()).press("Enter", "4", "s")
    assert "2 cases with no label, still reserved" in run("merge", tab.download()).stdout
    assert "no open case" in run("packet", "--rater", "other", "--queue", "all", "-o", "b.html", status=1).stderr
    assert "reserved" not in run("merge", tab.press("4", "s", "4", "s").download()).stdout
    assert [packet["state"] for packet in run_json("status")["packets"]] == ["merged"]


def test_the_pages_help_gives_no_answer_away_and_a_cancelled_note_is_gone(run, machine):
    simple(n=3)
    write(run, "--practice")
    tab = Tab(machine()).press("Enter", "?")
    assert BUILT_IN.examples[0].why not in tab.text("#sheet-body")
    practise(tab.press("Escape"))
    assert BUILT_IN.examples[0].why in tab.press("Enter", "?").text("#sheet-body")
    assert "Question" in tab.press("Escape", "g").text("#sheet-body")
    tab.press("Escape", "n", "h", "i", "Escape", "n", "o", "k", "Control+s")
    assert "Your note: ok" in tab.text("#step")
