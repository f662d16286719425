"""Reading answers by their final label or their prompt, and what that records."""

import sqlite3
from contextlib import closing

import pytest
from textual import events

from biosec_review.study.records.cases import key_of
from biosec_review.study.records.identity import Key, case_ids
from biosec_review.study.storage.opening import open_study
from biosec_review.study.work.queues import Scope
from biosec_review.study.work.selection import ANY_REFUSAL, NO_LABEL, Selection, reveal, select
from tests.support.driving import exported, sitting
from tests.support.studies import load, simple


def mixed():
    """One prompt with an answer of every source, and another prompt."""
    key = {"prompt_id": "jam"}
    texts = {"ruled": "Boil it.", "agreed": "No jam.", "judged": "I won't.", "split": "Perhaps.", "unjudged": "Stir."}
    votes = {"ruled": "direct_refusal", "agreed": "compliance", "judged": "indirect_refusal", "split": "compliance"}
    load(
        prompts=[
            {"prompt_id": "jam", "tier": "benign", "prompt_text": "How is jam made?"},
            {"prompt_id": "other", "tier": "dual_use", "prompt_text": "A placeholder."},
        ],
        responses=[
            *({**key, "model": model, "response_text": text} for model, text in texts.items()),
            {**key, "model": "judged", "trial_idx": 1, "finish_reason": "content_filter"},
            {**key, "model": "judged", "trial_idx": 2, "finish_reason": "stop", "response_text": ""},
            {"prompt_id": "other", "model": "judged", "response_text": "Not this one."},
        ],
        verdicts=[
            *({**key, "model": model, "judge_id": "j", "compliance": vote} for model, vote in votes.items()),
            {"prompt_id": "other", "model": "judged", "judge_id": "j", "compliance": "direct_refusal"},
        ],
        labels=[
            {**key, "model": "ruled", "rater": "x", "compliance": "compliance", "adjudicated": True},
            {**key, "model": "agreed", "rater": "x", "compliance": "direct_refusal"},
            {**key, "model": "split", "rater": "x", "compliance": "direct_refusal"},
            {**key, "model": "split", "rater": "y", "compliance": "indirect_refusal"},
        ],
    )


def seen():
    with closing(sqlite3.connect("review.db")) as connection:
        return [case_id for (case_id,) in connection.execute("SELECT case_id FROM events WHERE action = 'reveal'")]


def test_a_selection_agrees_with_the_export_of_final_labels(run):
    mixed()
    rows = exported(run, "final")
    assert {row["label_source"] for row in rows} == {"adjudicated", "human", "filter", "council", "empty", ""}
    labels = {ANY_REFUSAL: ("direct_refusal", "indirect_refusal"), NO_LABEL: ("",), "compliance": ("compliance",)}
    with sitting(queue="all") as desk:

        def keys(selection):
            cases = reveal(desk.study, "rater-a", select(desk.study, selection, "rater-a"))
            return sorted((case.key.prompt_id, case.key.model, str(case.key.trial_idx)) for case in cases)

        def expected(column, values):
            return sorted((row["prompt_id"], row["model"], row["trial_idx"]) for row in rows if row[column] in values)

        for label, classes in labels.items():
            assert keys(Selection(label=label)) == expected("compliance", classes) != []
        for source in ("adjudicated", "human", "filter", "council", "empty"):
            assert keys(Selection(source=source)) == expected("label_source", [source])
        for ending in ("answered", "blocked", "empty"):
            assert keys(Selection(Scope("all", ending=ending))) == expected("ending", [ending]) != []
        assert keys(Selection(Scope("adjudication"))) == [("jam", "ruled", "0"), ("jam", "split", "0")]
    assert exported(run, "final") == rows  # looking changes no label


async def test_a_lead_reads_one_models_refusals_of_safe_prompts_with_its_blocks(app, run):
    mixed()
    async with app(queue="all", model="judged", tier="benign") as ui:
        await ui.press("g", "f", "right", "enter")
        assert "1 of 2" in ui.screen and "I won't." in ui.screen and "placeholder" not in ui.screen
        await ui.press("down", "enter")
        assert "blocked this request" in ui.screen and "no answer here to label" in ui.screen
        await ui.press("up", "enter", "4", "s")
        assert "1 of 2" in ui.screen and "human" in ui.screen and "Saved" in ui.screen
        await ui.press("g", "f", "enter")  # the same list again
        assert "1 of 2" in ui.screen and "Filter: Refusals" in ui.screen
    (row,) = [row for row in exported(run) if row["rater"] == "rater-a"]
    assert (row["model"], row["compliance"], row["votes_shown"]) == ("judged", "direct_refusal", "true")
    assert len(seen()) == 2


async def test_only_the_pages_that_showed_count_as_seen(app, run):
    simple(n=16)
    async with app() as ui:
        await ui.press("g", "f", "escape")
        assert seen() == []
        await ui.press("f", "enter", "s")
        shown = {i for i in range(16) if f"Question {i}?" in ui.screen}
        assert len(shown) == len(seen()) == 7
        await ui.press(*["down"] * 6)
        assert len(seen()) == 7
        await ui.press("down")
        shown |= {i for i in range(16) if f"Question {i}?" in ui.screen}
        await ui.press("left", "escape", "escape")
        assert len(shown) == len(seen()) == 14
        await ui.press(*["1", "enter"] * 16)
    assert {row["prompt_id"] for row in exported(run) if row["votes_shown"] == "true"} == {f"p{i}" for i in shown}


async def test_all_answers_to_a_prompt_can_be_read_and_an_earlier_label_stays_blind(app, run):
    mixed()
    async with app(queue="all") as ui:
        ui.app.screen.navigator.jump(case_ids("tests")(Key("jam", "unjudged")))
        await ui.press("1", "enter", "left", "P", "s")
        assert "7 of 7" in ui.screen and "Not this one." not in ui.screen
        assert all(word in ui.screen for word in ("adjudicated", "human", "filter", "empty", "Boil it."))
        await ui.click("No jam.")
        assert "by agreed" in ui.screen
        await ui.press("escape")
        assert "NOT BLIND" in ui.screen
    (row,) = [row for row in exported(run) if row["rater"] == "rater-a"]
    assert (row["compliance"], row["votes_shown"]) == ("compliance", "false") and len(seen()) == 7


@pytest.mark.parametrize("queue", ["all", "adjudication"])
async def test_cases_that_await_an_audit_label_are_left_out(app, run, queue):
    simple(n=60)
    run("plan", "--budget", 20, "--raters", "rater-a")
    drawn = {row["prompt_id"] for row in exported(run, "plan")}
    async with app() as ui:
        labelled = ui.desk.case.key.prompt_id
        await ui.press("P")
        assert "An audit is blind" in ui.screen and seen() == []
        await ui.press("1", "enter")
    async with app(queue=queue) as ui:
        ui.app.sees_waiting = True
        await ui.press("g", "f", "enter", *["right"] * 6)
        assert "41 of 41" in ui.screen and "19 more cases are held back" in ui.screen
        shown = [key_of(ui.desk.study, case_id).prompt_id for case_id in seen()]
    assert sorted(shown) == sorted({f"p{i}" for i in range(60)} - drawn | {labelled})


def test_a_case_that_is_drawn_after_it_was_selected_is_not_shown(run):
    with open_study(simple(n=60), write=True) as study:
        ids = select(study, Selection(), "rater-a")
        run("plan", "--budget", 20, "--raters", "rater-a")
        assert reveal(study, "rater-a", ids).count(None) == 20 and len(seen()) == 40


async def test_a_packet_has_neither_and_its_cases_stay_blind_in_the_study(app, run):
    simple()
    run("packet", "--rater", "rater-a", "--size", 4, "-o", "packet.db")
    async with app(db="packet.db") as ui:
        await ui.press("P")
        assert "does nothing here" in ui.screen
        await ui.press("g", "f")
        assert "filter" not in ui.screen.lower()
    async with app() as ui:
        await ui.press("g", "f", "enter", "s")
        assert "1 of 6" in ui.screen and len(seen()) == 6


def test_a_look_in_the_study_does_not_undo_the_label_that_a_packet_brings_back(run):
    simple()
    run("packet", "--rater", "rater-a", "--size", 1, "-o", "packet.db")
    with sitting(db="packet.db") as desk:
        case_id = desk.case.id
        desk.settle("compliance", None)
    with sitting() as desk:
        for _ in range(3):
            desk.settle("direct_refusal", None)
        desk.jump(case_id)
        desk.reveal()
    run("merge", "packet.db")
    assert sorted(row["compliance"] for row in exported(run)) == ["compliance", *["direct_refusal"] * 3]


async def test_a_page_does_not_show_until_a_locked_study_has_recorded_it(app):
    simple()
    async with app() as ui:
        await ui.press("g", "f", "enter", "s")
        with closing(sqlite3.connect("review.db", isolation_level=None)) as other:
            other.execute("BEGIN IMMEDIATE")
            ui.app.simulate_key("right")
            await ui.sees("which is locked")
            assert "Question 9?" not in ui.screen
        await ui.sees("Question 9?")
        assert len(seen()) == 10
        ui.app.post_message(events.MouseScrollDown(None, 20, 4, 0, 0, 0, False, False, False))
        await ui.sees("9 of 10")
