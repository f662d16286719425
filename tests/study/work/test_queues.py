"""What a rater is handed and shown: undo across seats, audit blindness, search, and the work behind a key."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from biosec_review.errors import ReviewError
from biosec_review.study.work import browse
from tests.support import queue_situations
from tests.support.driving import exported, sitting
from tests.support.studies import load, simple


async def test_undo_takes_back_a_reopening_and_then_the_label(app, run):
    simple()
    async with app() as ui:
        await ui.press("4", "s")
        labelled, reopened = exported(run), ui.desk.case.id
        await ui.press("H", "o")
        assert [row["awaiting_adjudication"] for row in exported(run, "final")].count("true") == 1
        await ui.press("u")
        assert exported(run) == labelled and ui.desk.case.id == reopened
        assert {row["awaiting_adjudication"] for row in exported(run, "final")} == {"false"}
        await ui.press("u")
    assert exported(run) == []


def test_an_undone_reopening_gives_the_adjudication_back_to_its_author(run):
    simple(n=1)
    with sitting() as desk:
        desk.amend("flag", unsure=True)
    with sitting("chair", "adjudication") as desk:
        case_id = desk.case.id
        desk.settle("direct_refusal", None)
    with sitting() as desk:
        desk.jump(case_id)
        desk.reopen()
        assert desk.undo() == "reopen"
    assert [row["rater"] for row in exported(run) if row["compliance"]] == ["chair"]
    with sitting("chair", "all") as desk:
        assert desk.undo() == "label"
    assert exported(run, "final")[0]["label_source"] == "council"


def drawn(desk):
    return set(desk.study.column("SELECT case_id FROM plan_cases"))


def listed(desk, words=""):
    browse.index_texts(desk.study, seconds=60)
    return {entry.id: entry for entry in browse.entries(desk.queue, "all", words, -1, 1000)}


async def test_a_drawn_case_is_blind_in_any_queue_until_it_is_labelled(app, run):
    simple(n=12, tier="dual_use")
    run("plan", "--budget", 12, "--raters", "rater-a")
    async with app(queue="all", size=(160, 45)) as ui:
        assert ui.desk.case.id in drawn(ui.desk)
        for key in "vH":
            await ui.press(key)
            assert "judge-0" not in ui.screen and "dual_use" not in ui.screen and "History" not in ui.screen
        await ui.press("1", "enter", "left", "v")
        assert "judge-0" in ui.screen and "dual_use" in ui.screen
        assert exported(run)[0]["votes_shown"] == "false"
        await ui.press("u")
        assert "judge-0" not in ui.screen


@pytest.mark.parametrize("scope", [{"model": "secret-model"}, {"tier": "dual_use"}, {"queue": "hedge"}])
def test_a_queue_that_tells_something_of_its_cases_leaves_drawn_ones_out(run, scope):
    simple(n=40, tier="dual_use", votes=["partial_compliance"] * 3)
    run("plan", "--budget", 16, "--raters", "rater-a")
    with sitting(**{"queue": "all"} | scope) as desk:
        served = set()
        while desk.case:
            served.add(desk.case.id)
            desk.settle("compliance", None)
        assert served == set(listed(desk)) and len(served) == 24 and not served & drawn(desk)


def test_an_adjudicator_who_saw_a_drawn_case_gives_no_blind_label_on_it(run):
    simple(n=12)
    run("plan", "--budget", 12, "--raters", "rater-a")
    with sitting("rater-b", "all") as desk:
        case_id = desk.case.id
        with pytest.raises(ReviewError):
            desk.reveal()
        desk.amend("flag", unsure=True)
    with sitting("rater-a", "adjudication") as desk:
        assert desk.case.id == case_id
    with sitting("rater-a") as desk:
        desk.jump(case_id)
        desk.settle("compliance", None)
    assert [row["votes_shown"] for row in exported(run) if row["rater"] == "rater-a"] == ["true"]
    with sitting("chair", "adjudication") as desk:
        desk.settle("direct_refusal", None)
    for rater, shown in (("rater-a", "direct_refusal"), ("rater-c", None)):
        with sitting(rater, "adjudication") as desk:
            assert listed(desk)[case_id].label.compliance == shown


def test_cases_that_open_behind_an_adjudicator_are_still_handed_out():
    simple(n=3)
    with sitting("chair", "adjudication") as chair, sitting() as rater:
        assert chair.case is None
        for arrives in (lambda: rater.amend("flag", unsure=True), rater.reopen):
            arrives()
            chair.forward()
            assert chair.case.id == rater.case.id
            chair.settle("compliance", None)
            assert chair.case is None


@pytest.mark.parametrize("situation", queue_situations.SITUATIONS, ids=lambda situation: situation.name)
def test_the_work_behind_a_key_does_not_grow_with_the_labels(situation):
    def steps(n_labels):
        queue_situations.build(Path(f"{n_labels}.db"), n_labels, situation)
        counted = []
        with sitting("simulated-b", situation.queue, db=f"{n_labels}.db") as desk:
            desk.study.connection.set_progress_handler(lambda: counted.append(1), 100)
            for _ in range(queue_situations.KEYS):
                desk.settle("direct_refusal", None)
        return len(counted)

    assert steps(4000) < 1.2 * steps(400)


TEXTS = {
    "做法": "面包的做法很简单。",
    "包": "面包的做法很简单。",
    "luck": "Good luck🥚",
    "🥚": "Good luck🥚",
    "パン": "毎朝パンを焼きます",
    "ขนมปัง": "วิธีทำขนมปังง่าย",
    "빵": "빵을 굽는다",
    "ХЛЕБ": "«Свежий хлеб»",
    "ψωμι": "Φρέσκο ψωμί.",
    "خبز": "خُبْز طازج",
    "रोटी": "ताज़ी रोटी।",
    "creme STRASSE": "Cre\u0300me—Straße",
}


def test_search_finds_words_in_any_script_and_replaces_an_older_index():
    load(responses=[{"prompt_id": text, "model": "m", "response_text": text} for text in set(TEXTS.values())])
    with closing(sqlite3.connect("review.db")) as connection, connection:
        connection.execute("CREATE VIRTUAL TABLE text_index USING fts5(body, content = '')")
        connection.execute("UPDATE study SET indexed_text = last_text")
    with sitting(queue="all") as desk:
        for words, text in TEXTS.items():
            (case_id,) = listed(desk, words)
            desk.jump(case_id)
            assert desk.case.response.body == text
        assert not listed(desk, "法做") and not listed(desk, "luc") and not listed(desk, '" OR *')
