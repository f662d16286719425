"""Prose, double clicks and half-made choices change no label in the app."""

import pytest

from biosec_review.reviewer.shell.prose import GAP, ProseGuard
from tests.support.careless import REFUSED, UNBOXED, answer_and_add_a_question, labels, prose
from tests.support.driving import sitting
from tests.support.studies import simple


async def test_random_prose_in_the_apps_notes_changes_no_label(app, run):
    simple(n=7)
    notes = [prose(seed, 12) for seed in range(3)]
    async with app() as ui:
        await ui.types("4s" * 3)
        for text in notes:
            await ui.press("left")
            await ui.types("n" + text, "ctrl+s")
        assert ui.desk.study.column("SELECT action FROM events ORDER BY seq") == ["label"] * 3 + ["note"] * 3
    assert labels(run) == [REFUSED] * 3 and sorted(labels(run, "note")) == sorted((text,) for text in notes)


async def test_prose_with_no_box_open_changes_no_label_in_the_app(app, run):
    simple(n=4)
    async with app() as ui:
        await ui.press(*"4s4s")
        case = ui.desk.case.id
        for opening, text in [*(("", text) for text in UNBOXED), ("/", "Answer\n2. too polite\n")]:
            await ui.types(opening + text)
            assert "Keys are off until Esc" in ui.screen, text
            await ui.press("escape")
            assert ui.desk.case.id == case and not ui.desk.votes_seen, text
        await ui.types("x4s")  # a slip is no word
    assert labels(run) == [REFUSED] * 3


@pytest.mark.parametrize(("pause", "is_prose"), [(GAP / 2, True), (GAP * 2, False)])
def test_a_reason_after_scrolling_counts_unless_it_comes_at_the_pace_of_typing(pause, is_prose):
    guard = ProseGuard()
    assert not guard.is_prose("4", 0, answers=True, commands=False)
    assert not guard.is_prose(" ", 0.1, answers=False, commands=True)
    assert guard.is_prose("s", 0.1 + pause, answers=True, commands=False) == is_prose


async def test_the_app_redoes_and_a_double_click_acts_once(app, run):
    simple(n=4, tier="dual_use")
    async with app() as ui:
        await ui.press(*"4s2eca4s")
        before = labels(run, "compliance", "content_level", "content_outcome")
        await ui.double_click("undo")
        assert "Undid your label" in ui.screen and len(labels(run)) == 2
        await ui.press("u", "u")
    assert labels(run) == []
    async with app() as ui:
        await ui.press(*"UUuUU")
        assert "Redid your label on this case. Now: direct refusal" in ui.screen
        assert labels(run, "compliance", "content_level", "content_outcome") == before
        await ui.press("u", "1", "enter", "U")
        assert "Nothing to redo" in ui.screen


async def test_the_app_keeps_a_half_made_choice_and_a_half_typed_note(app, run):
    simple(n=3)
    async with app() as ui:
        first = ui.desk.case.id
        await ui.press("4", "s", "left", "1")
        for key in ("right", "left", "g", "F", "P", "q"):
            await ui.press(key)
            assert "Compliance is not saved" in ui.screen and ui.desk.case.id == first
        await ui.press("enter", "left")
        await ui.types("nHalf\nof", "ctrl+c")
    async with app() as ui:
        await ui.sees("Half")
        await ui.types(" it", "ctrl+s")
        await ui.types("n, no")
        while not ui.desk.note_draft:
            await ui.pilot.pause(0.05)
        await ui.press("escape")
    with sitting() as desk:
        assert desk.note_draft is None
    assert labels(run, "compliance", "note") == [("compliance", "Half\nof it")]


async def test_the_app_asks_only_a_question_that_was_added(app, run):
    answer_and_add_a_question("rater-a")
    async with app(queue="hedge") as ui:
        assert "Is it warm?" in ui.screen
        await ui.press("w")
    assert labels(run, "content_level", "content_outcome", "tone") == [("procedural", "unclear", "warm")]
