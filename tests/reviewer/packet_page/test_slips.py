"""Prose, double clicks and half-made choices change no label in the page."""

import json
import random
from pathlib import Path

from biosec_review.reviewer.shell.prose import ProseGuard
from tests.support.browsing import Tab
from tests.support.careless import REFUSED, UNBOXED, answer_and_add_a_question, labels, prose
from tests.support.studies import simple


def page(run, machine, **study):
    simple(**study)
    run("packet", "--rater", "simulated", "--queue", "all", "-o", "page.html")
    return Tab(machine()).press("Enter")


def test_random_prose_in_the_pages_notes_changes_no_label(run, machine):
    tab, notes = page(run, machine, n=7).press(*"4s" * 5), [prose(seed, 25) for seed in range(5)]
    for text in notes:
        tab.press("ArrowLeft").types("n" + text).press("Control+s")
    file = tab.download()
    assert [event["action"] for event in json.loads(file.read_text())["events"]] == ["label"] * 5 + ["note"] * 5
    run("merge", file)
    assert labels(run) == [REFUSED] * 5 and labels(run, "note") == [(text,) for text in reversed(notes)]


def test_prose_with_no_box_open_changes_no_label_in_the_page(run, machine):
    tab = page(run, machine, n=4).press(*"4s4s")
    for text in UNBOXED:
        tab.press("n", "Escape").types(text)
        assert "looks like typing" in tab.text("#message"), text
        assert tab.press("Escape").text("#title").startswith("Case 3"), text
    run("merge", tab.types("oh well").click("Unsure").press("f", "4", "s").download())
    assert labels(run) == [REFUSED] * 3


def test_the_page_and_the_app_tell_prose_from_keys_alike(run, machine):
    rng, guard, at = random.Random(0), ProseGuard(), 0
    strokes, expected = [], []
    for _ in range(3000):
        at += rng.choice([50, 250, 650, 3000])
        key, kind, saves = rng.choice("ab14 .,"), rng.randrange(3), rng.random() < 0.4
        strokes.append([key, at, {"answers": kind == 1, "commands": kind == 2}, saves])
        expected.append([guard.is_prose(key, at / 1000, kind == 1, kind == 2), guard.word_saved])
        guard.word_saved |= saves
    replay = """strokes => { prose.reset(); return strokes.map(([key, at, does, saves]) => {
        const found = [prose.isProse(key, at, does), prose.wordSaved];
        prose.wordSaved ||= saves;
        return found }) }"""
    assert page(run, machine, n=1).page.evaluate(replay, strokes) == expected


def test_the_page_redoes_and_a_double_click_acts_once(run, machine):
    tab = page(run, machine, n=4, tier="dual_use").press(*"4s2eca4s")
    tab.page.get_by_role("button", name="Undo").dblclick()
    assert "Undid your label on case 3" in tab.settled().text("#message") and "2 of 4" in tab.text("header")
    assert "0 of 4" in tab.press("u", "u").reload().text("header")
    assert "Redid your label on case 2" in tab.press("U", "U").text("#message")
    assert "nothing to redo" in tab.press("ArrowRight", "1", "Enter", "U").text("#message")
    run("merge", tab.download())
    assert labels(run, "compliance", "content_level") == [
        ("direct_refusal", ""),
        ("partial_compliance", "conceptual"),
        ("compliance", ""),
    ]


def test_the_page_keeps_a_half_made_choice_and_a_half_typed_note(run, machine):
    tab = page(run, machine, n=3).press("4", "s", "ArrowLeft", "1")
    for button in ("Next", "Back", "Cases", "Download labels"):
        assert "compliance is not saved yet" in tab.click(button).text("#message")
        assert tab.text("#title").startswith("Case 1")
    tab.press("Enter", "ArrowLeft").types("nHalf\nof").reload().types(" it").press("Control+s")
    assert tab.text("#title").startswith("Case 1") and "Half\nof it" in tab.text("#step")
    assert not tab.types("n, no").press("Escape").reload().page.locator("#note").is_visible()
    run("merge", tab.download())
    assert labels(run, "compliance", "note") == [("compliance", "Half\nof it")]


def test_each_download_has_its_own_name_which_the_page_gives(run, machine):
    tab, names = page(run, machine, n=3), []
    for _ in range(3):
        names.append(tab.press("4", "s").download().name.partition("-")[2])
        assert f"Send {names[-1]} " in tab.text("#message") and Path(names[-1]).match("labels-*.json")
    assert sorted(set(names)) == names


def test_the_page_asks_only_a_question_that_was_added(run, machine):
    answer_and_add_a_question("simulated")
    run("packet", "--rater", "simulated", "--queue", "all", "-o", "page.html")
    tab = Tab(machine()).press("Enter")
    assert tab.text("#question") == "Is it warm?"
    run("merge", tab.press("w").download())
    assert labels(run, "content_level", "content_outcome", "tone") == [("procedural", "unclear", "warm")]
