"""What the lead's screens are made of: the view of a result, jobs, forms and the palette."""

import time
from functools import partial

from biosec_review.errors import ReviewError
from biosec_review.figures import number, whole
from biosec_review.output.model import AppAction, Column, Finding, Section, tabulate
from biosec_review.reviewer.dialogs.form import Form, TextField
from biosec_review.reviewer.frame.result_screen import BlocksScreen
from biosec_review.study.work.queues import Scope

FRUIT = {"pear": (3, 0.5), "[b]fig[/b]": (12, None), "apple": (7, 0.9)}


def blocks(fruit=FRUIT):
    def cells(name):
        n, j = fruit[name]
        return {"Fruit": name, "Crates": whole(n), Column("J", drawn=True): number(j, j and (j - 0.2, j + 0.1))}

    return [
        tabulate("fruit", fruit, cells, action=lambda name: AppAction("jobs")),
        *[f"Paragraph {n}." for n in range(15)],
        Finding("Some jobs have run.", "Run `jobs`.", action=AppAction("jobs", words="List the jobs.")),
        Section("More", ["Folded words."], folded=True),
    ]


def order(ui):
    return sorted(FRUIT, key=ui.screen.index)


async def test_a_table_sorts_by_value_and_keeps_its_order_and_cursor_when_the_figures_change(lead_app):
    async with lead_app(screen := BlocksScreen("Fruit")) as ui:
        await screen.view.show(blocks())
        await ui.press("right", "s")
        assert order(ui) == ["[b]fig[/b]", "apple", "pear"] and "━●━" in ui.screen
        await ui.press("right", "s", "s", "down")
        assert order(ui) == ["pear", "apple", "[b]fig[/b]"]  # what is undefined comes last
        await screen.view.show(blocks(FRUIT | {"apple": (7, 0.3)}))
        await ui.settled()
        assert order(ui)[0] == "apple" and screen.view.row_in("fruit").key == ("apple",)
        await ui.click("Crates")
        assert order(ui)[0] == "[b]fig[/b]"
        await ui.click("pear")
        assert "No job has run" in ui.screen


async def test_the_arrows_pass_over_no_text_and_enter_follows_a_finding_or_unfolds(lead_app):
    async with lead_app(screen := BlocksScreen("Fruit")) as ui:
        await screen.view.show(blocks())
        seen = ""
        while screen.view.row_in("fruit"):
            await ui.press("down")
            seen += ui.screen
        assert all(f"Paragraph {n}." in seen for n in range(15))
        assert "List the jobs." in ui.screen and "Run `jobs`" not in ui.screen
        await ui.press("enter")
        assert "No job has run" in ui.screen
        await ui.press("escape", "down", "enter")
        await ui.sees("Folded words.")


async def test_a_job_goes_on_behind_a_case_and_can_be_stopped(lead_app, demo_study):
    async with lead_app(BlocksScreen("Fruit")) as ui:
        await ui.app.start_job("The nap", partial(time.sleep, 600))
        await ui.press("escape")
        await ui.app.label(Scope())
        await ui.press("1", "enter")
        assert "Saved" in ui.screen
        await ui.press("q")
        assert "The nap has not finished." in ui.screen
        await ui.press("n")
        await ui.palette("jobs")
        await ui.press("x")
        await ui.sees("The nap was stopped.")
        await ui.app.start_job("The sum", partial(list, ["It is four."]), watch=False)
        await ui.sees("✓ It is four.")


async def test_leaving_a_queue_lets_its_case_go(lead_app, demo_study):
    async with lead_app(BlocksScreen("Fruit")) as ui:
        await ui.app.label(Scope())
        await ui.press("1", "escape")  # the first only drops the class
        assert ui.app.study.value("SELECT count(*) FROM holds") == 1
        await ui.press("escape")
        assert "Fruit" in ui.screen and ui.app.study.value("SELECT count(*) FROM holds") == 0


async def test_a_form_stays_open_until_its_answers_can_be_read(lead_app):
    def read(answers):
        if not answers["name"].isalpha():
            raise ReviewError("A name has only letters.")
        return answers["name"]

    given = []
    async with lead_app(BlocksScreen("Fruit")) as ui:
        await ui.app.ask(Form("Who", {"name": TextField()}, read), given.append)
        await ui.types("qjk1\n")
        assert "A name has only letters." in ui.screen
        await ui.press("backspace", "enter")
    assert given == ["qjk"]
