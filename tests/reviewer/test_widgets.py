"""The mouse, and what the app does by itself between keys."""

import ast
import asyncio
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import pytest
from textual import events

from biosec_review import reviewer
from biosec_review.errors import StudyError
from biosec_review.reviewer.labelling import progress_tracker
from biosec_review.reviewer.shell.keyboard import FOCUS_IN, InputFilter
from biosec_review.study.storage.open_files import Displaced
from biosec_review.study.work.desk import LONGEST_ON_A_CASE
from tests.support.driving import exported
from tests.support.studies import load, simple


async def test_a_whole_label_can_be_clicked(app, run):
    simple(tier="dual_use")
    async with app(size=(80, 30)) as ui:
        await ui.click("legality")  # no class yet
        assert exported(run) == []
        for text in ("2 partial", "l legality", "p procedural", "x unclear", "1 comply", "no reason"):
            await ui.click(text)
        columns = ("compliance", "reason", "content_level", "content_outcome")
        assert sorted(tuple(row[name] for name in columns) for row in exported(run)) == [
            ("compliance", "", "", ""),
            ("partial_compliance", "legality", "procedural", "unclear"),
        ]
        await ui.click("undo")
    assert len(exported(run)) == 1


async def test_a_double_click_answers_one_question(app):
    simple(tier="dual_use")
    async with app() as ui:
        await ui.press("2")
        await ui.double_click("c consent")
        assert ui.desk.label.reason == "consent" and ui.app.review.labeller.draft.answers == ()
        assert "Ignored" not in ui.screen and "[c" not in ui.screen


async def test_rows_views_and_filters_can_be_clicked(app):
    simple()
    async with app() as ui:
        await ui.press("g")
        await ui.sees("Question 7?")
        await ui.click("Question 7?")
        assert ui.desk.case.key.prompt_id == "p7"
        await ui.press("1", "enter", "g")
        await ui.click("labelled")
        await ui.sees("1 of 1 ")
        await ui.press("escape", "F")
        await ui.click("any")
        await ui.click("secret-model")
        await ui.click("apply")
        assert ui.desk.queue.scope.model == "secret-model"


async def test_the_wheel_scrolls_and_a_resize_keeps_the_place(app):
    body = "\n".join(f"line {i} " + "word " * 20 for i in range(100))
    load(responses=[{"prompt_id": "p", "model": "m", "response_text": body}])
    async with app(queue="all") as ui:
        for _ in range(10):
            ui.app.post_message(events.MouseScrollDown(None, 20, 10, 0, 0, 0, False, False, False))
        await ui.sees("▲ 21-")
        assert "line 10 " in ui.screen and "line 9 " not in ui.screen
        await ui.pilot.resize_terminal(125, 24)
        await ui.sees("▲ 11-")
        assert "line 10 " in ui.screen and "line 9 " not in ui.screen


async def test_a_row_of_a_huge_line_is_drawn_with_its_own_matches_only(app):
    load(
        prompts=[{"prompt_id": "p", "prompt_text": "Why?"}],
        responses=[{"prompt_id": "p", "model": "m", "response_text": "**e** egg " * 100_000 + "the end"}],
    )
    async with app(queue="all") as ui:
        await ui.press("/", "e", "enter", "[")
        assert "200,002 of 200,002" in ui.screen and "the end" in ui.screen
        pane = ui.app.review.labeller.view.response
        assert len(pane.render_line(0)) < 80


async def test_a_hold_is_renewed_until_the_rater_walks_away(app, monkeypatch):
    def expiry():
        with closing(sqlite3.connect("review.db")) as connection:
            return connection.execute("SELECT expires FROM holds").fetchone()[0]

    simple()
    monkeypatch.setattr(progress_tracker, "HEARTBEAT", 0.05)
    async with app() as ui:
        first, deadline = expiry(), time.monotonic() + 30
        while expiry() == first:
            assert time.monotonic() < deadline, "the hold was never renewed"
            await asyncio.sleep(0.05)
        ui.app.review.tracker.last_key -= LONGEST_ON_A_CASE
        await asyncio.sleep(1)  # a renewal may be under way
        last = expiry()
        await asyncio.sleep(0.5)
        assert expiry() == last > first


async def test_an_idle_app_says_at_once_that_its_study_has_gone(app):
    simple()
    with pytest.raises(Displaced):
        async with app() as ui:
            Path("review.db").rename("moved.db")
            await ui.sees("NOT SAVED")
            shown = ui.screen
    assert "review.db" in shown


async def test_a_note_that_could_not_be_saved_is_still_there(app, run, monkeypatch):
    def full(*arguments, **changes):
        raise StudyError("the disk is full.")

    simple()
    async with app() as ui:
        with monkeypatch.context() as patch:
            patch.setattr(ui.desk, "amend", full)
            await ui.press("n", *"kept", "ctrl+s")
            assert "NOT SAVED" in ui.screen
        await ui.press("escape", "ctrl+s", "1", "enter")
    assert [row["note"] for row in exported(run)] == ["kept"]


async def test_keys_work_after_the_terminal_has_lost_the_focus(app, run):
    simple()
    async with app() as ui:
        for keys in (["4", "s", "n"], ["a", "ctrl+s"], ["z", "tab", "z", "1", "enter"]):
            ui.app.post_message(events.AppBlur())
            await ui.press(*keys)
    assert sorted((row["compliance"], row["note"]) for row in exported(run)) == [
        ("compliance", "a"),
        ("direct_refusal", ""),
    ]


@pytest.mark.parametrize("chunk", [1, 2, 100])
def test_the_input_filter_does_not_depend_on_how_bytes_arrive(chunk):
    sent = "é\x1b1\x1b[A\x1b[200~a\x1b[1m\x1b[201~".encode() + b"\xff"
    keys = InputFilter()
    passed = b"".join(keys.feed(sent[start : start + chunk]) for start in range(0, len(sent), chunk))
    assert passed.decode() == f"é\x1b{FOCUS_IN}1\x1b[A\x1b[200~a␛[1m\x1b[201~\ufffd"


def test_the_app_imports_no_private_module_of_textual():
    trees = [ast.parse(path.read_text()) for path in Path(reviewer.__file__).parent.rglob("*.py")]
    modules = {node.module or "" for tree in trees for node in ast.walk(tree) if isinstance(node, ast.ImportFrom)}
    assert "textual.binding" in modules
    assert not [name for name in modules if name.startswith("textual") and "._" in name]
