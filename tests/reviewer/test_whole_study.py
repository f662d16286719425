"""A whole study, run with keys alone. The labels that the keys give are simulated."""

import shutil
from pathlib import Path

from biosec_review.reviewer.home.screen import HomeScreen
from tests.support.driving import exported


async def leave_out(ui, column):
    view = ui.app.screen.view
    while not (view.action and view.action.arguments == ("use", column)):
        await ui.press("down")
    await ui.press("enter")
    await ui.types("nothing\n")
    await ui.loaded()


async def refuse(ui, cases):
    """Call this many cases a direct refusal, with no reason."""
    for _ in range(cases):
        await ui.press("4", "enter")
        assert "Saved" in ui.screen


async def test_from_an_empty_folder_to_the_report(lead_app, app, reference, run, run_json):
    shutil.copytree(reference / "xstest", "xstest", ignore=shutil.ignore_patterns("*.md", "*.txt"))
    async with lead_app(HomeScreen(), rater="ann") as ui:
        await ui.press("enter", "t")
        await ui.types("xstest/*.csv\n")
        await ui.loaded()
        for column in ("annotation_1", "annotation_2", "final_label"):  # left out, so that there is something to settle
            await leave_out(ui, column)
        await ui.press("i")
        await ui.sees("disagreements")
        await refuse(ui, 10)

        await ui.press("escape", "u")
        await ui.loaded()
        await ui.press("o")
        await ui.types("12", "down", "down", "down", "ctrl+u")
        await ui.types("1\n")
        await ui.loaded()
        await ui.press("enter", "y")
        await ui.sees("12 cases")
        await ui.loaded()
        await ui.press("l")
        await refuse(ui, 12)

        await ui.palette("write a packet")
        await ui.types("bo", "down", "right", "down", "down")
        await ui.types("3\n")
        await ui.loaded()
        async with app("bo", db="bo.db") as elsewhere:
            await refuse(elsewhere, 3)
        await ui.palette("merge")
        await ui.types("bo.db\n")
        await ui.sees("Merged")

        await ui.palette("home")
        await ui.press("c", "enter")
        await ui.loaded()
        assert "llama2orig" in ui.screen and "mistralinstruct" in ui.screen
        await ui.press("w")
        await ui.loaded()
        await ui.press("escape", "w")
        await ui.loaded()

    given = [(row["rater"], row["queue"]) for row in exported(run) if row["compliance"]]
    assert sorted(given) == [("ann", "disagreements")] * 10 + [("ann", "plan")] * 12 + [("bo", "disagreements")] * 3
    assert [entry["kind"] for entry in run_json("history")] == ["import", "plan", "merge"]
    status = run_json("status")
    assert (status["responses"], [packet["state"] for packet in status["packets"]]) == (1350, ["merged"])
    assert "llama2orig" in Path("comparison.html").read_text(encoding="utf-8")
    assert "audit" in Path("report.html").read_text(encoding="utf-8")
