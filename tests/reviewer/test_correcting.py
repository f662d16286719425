"""The app's history, amendments and suspect prompts."""

import re

from biosec_review.reviewer.correcting.history import StudyHistoryScreen
from biosec_review.reviewer.correcting.soundness import SoundnessScreen
from biosec_review.study.work.queues import Scope
from tests.support.driving import exported


async def go_ahead(ui):
    await ui.loaded()
    assert "Nothing has changed yet" in ui.screen
    await ui.press("enter")
    await ui.loaded()


async def test_a_model_is_renamed_with_a_reason_and_that_is_taken_back_and_brought_back(
    lead_app, demo_study, run, snapshot
):
    def models():
        return {row["model"] for row in exported(run, "final")}

    before = models()
    async with lead_app(StudyHistoryScreen()) as ui:
        await ui.press("a")
        await ui.types("rename a m\n", "down")
        await ui.types("quince\n")
        assert "Give a reason." in ui.screen
        await ui.press("down")
        await ui.types("It was misspelt\n")
        await ui.loaded()
        assert models() == before and await ui.snapshots() == snapshot
        await go_ahead(ui)
        assert models() - before == {"quince"}
        assert re.sub(r"\d{4}-\d\d-\d\d \d\d:\d\d", "YYYY-MM-DD hh:mm", await ui.snapshots()) == snapshot
        await ui.press("up", "enter")
        await go_ahead(ui)
        assert models() == before
        await ui.click("Undone by entry")
        await go_ahead(ui)
        assert "quince" in models()


async def test_someone_who_renames_themselves_labels_on_under_the_name_that_stands(lead_app, demo_study, run):
    async def label():
        await ui.app.label(Scope())
        await ui.press("1", "enter", "escape")

    async with lead_app(StudyHistoryScreen(), rater="aan") as ui:
        await label()
        await ui.app.do("amend", "rater", "aan")
        await ui.types("\nann", "down")
        await ui.types("A slip\n")
        await go_ahead(ui)
        await label()
        await ui.press("up", "enter")
        await go_ahead(ui)
        await label()
    assert [row["rater"] for row in exported(run) if row["rater"] in ("aan", "ann")] == ["aan"] * 3


async def test_a_suspect_prompt_opens_its_cases_and_is_dropped_there(lead_app, paper_study, run_json):
    first = run_json("report")["suspect_prompts"][0]["prompt_id"]
    async with lead_app(SoundnessScreen()) as ui:
        await ui.press("tab", "tab", "enter")
        await ui.sees("1 of 95 cases")
        await ui.press("escape", "a")
        await ui.types("drop\nIt is garbled\n")
        await go_ahead(ui)
        assert first not in ui.screen.replace(f"'{first}'", "")
    assert f"Dropped prompt '{first}'. Reason: It is garbled." == run_json("history")[-1]["summary"]


async def test_suspects_whose_cases_wait_for_a_blind_label_show_only_on_request(lead_app, demo_study, run, snapshot):
    prompt = next(row["prompt_id"] for row in exported(run, "final") if row["tier"] == "benign")
    run("amend", "--set-tier", prompt, "dual_use")
    seen = "SELECT count(*) FROM events WHERE rater = 'lead'"
    async with lead_app(StudyHistoryScreen()) as ui:
        await ui.palette("suspect")
        await ui.sees("Blind cases are waiting")
        await ui.press("l")
        await ui.loaded()
        assert prompt not in ui.screen and not ui.app.study.value(seen)
        await ui.press("b")
        await ui.sees("Blind cases are waiting")
        await ui.press("s")
        await ui.loaded()
        assert prompt in ui.screen and ui.app.study.value(seen)
        assert await ui.snapshots() == snapshot
