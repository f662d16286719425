"""The Compare screen."""

from pathlib import Path

from biosec_review.reviewer.frame.result_screen import BlocksScreen
from tests.support.compared import YES, ask, prompt_ids, refusing

SOME = prompt_ids("s", 12) + prompt_ids("h", 12)


async def test_two_runs_are_compared_and_their_flips_read_and_the_page_written(lead_app, snapshot):
    ask(model="m", run="2026-12", prompts=SOME)
    ask(refusing(6) | {"h00": YES}, model="m", run="2027-01", prompts=SOME)
    async with lead_app(BlocksScreen("Figures")) as ui:
        await ui.palette("compare")
        assert await ui.snapshots() == snapshot(name="form")
        await ui.press("enter")
        assert await ui.snapshots() == snapshot(name="gate")
        assert "Do not ship this release" in ui.screen and "s00" not in ui.screen
        await ui.press("pagedown", "pagedown")
        await ui.click("50.0%")
        assert "1 of 12 cases" in ui.screen
        await ui.press("escape", "f")
        assert await ui.snapshots() == snapshot(name="flips")
        await ui.press("escape", "w")
        await ui.loaded()
        page = Path("comparison.html").read_text()
        assert "Do not ship this release" in page and "s00" in page and "help with" not in page
        await ui.press("c", "right", "enter")
        assert "Choose two different sides" in ui.screen
        await ui.press("down", "left", "enter")
        await ui.loaded()
        assert "run 2026-12 against run 2027-01" in ui.screen and len(ui.app.screen_stack) == 2


async def test_a_study_with_one_side_says_how_to_get_another(lead_app):
    ask(model="m", prompts=["s00"])
    async with lead_app(BlocksScreen("Figures")) as ui:
        await ui.palette("compare")
        assert "nothing to compare yet" in ui.screen and "Import the responses" in ui.screen
