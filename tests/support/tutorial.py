"""The tutorial's keys, pressed by a simulated reader. Its test follows them, and so do the manual's pictures."""

from biosec_review.reviewer.home.screen import HomeScreen
from tests.support.driving import lead_app

SECONDS_A_CASE = 30
"""The reader is taken to have read each case for this long, or the app would rightly call them hasty."""


async def follow_tutorial(look):
    """In a folder that has `sample_data`. Calls `look(name, ui)` wherever the tutorial has its reader look."""

    async def at(name, *keys):
        await ui.press(*keys)
        await ui.loaded()
        look(name, ui)

    async def name_the_run(run, name):
        await at(name)
        await ui.press("tab")
        while ui.app.screen.view.action.arguments != ("constant", "run"):
            await ui.press("down")
        await ui.press("enter")
        await ui.types(f"{run}\n")
        await at(f"{name}, with its run")

    async with lead_app(HomeScreen(["sample_data/triples"]), rater="ann") as ui:
        await name_the_run("2026-12", "preview")
        await ui.press("i")

        await ui.sees("disagreements")
        await label(ui, 4)
        await at("review", class_key(ui))
        await ui.press("escape")
        await label(ui, 1)
        await ui.palette("home")
        await at("home")

        await at("results", "r")
        await at("question", "down", "down", "right", "right", "enter")
        await at("cases", "l")

        await at("agreement", "escape", "escape", "a")
        await at("adjudicate", "a")
        await label(ui, 2)

        await ui.palette("home")
        await at("budgets", "u")
        await at("options", "o")
        await ui.types("48", "down", "down", "down", "ctrl+u")
        await ui.types("1\n")
        await ui.loaded()
        await at("draw", "enter")
        await ui.press("y")
        await ui.sees("48 cases")
        await ui.loaded()
        await ui.press("l")
        label_without_keys(ui.desk, 47)
        await label(ui, 1)
        await ui.sees("You have finished")
        await at("finished")
        await at("audit", "escape", "u")

        await at("audited", "escape", "r")
        await at("written", "w")

        await ui.press("escape", "i", "t")
        await ui.types("sample_data/next_month\n")
        await name_the_run("2027-01", "next month")
        await at("imported", "i")
        await at("limits", "c")
        await at("gate", "enter")
        await at("some flips", "f")
        await at("question again", "b")
        await at("flips", "s")


def class_key(ui):
    """That of the class for which the judges voted."""
    return next(each.key for each in ui.desk.codebook.classes if each.name == (ui.desk.case.council or "compliance"))


async def label(ui, cases):
    """As the judges voted, with no reason, and with the first answer to each follow-up question."""
    for _ in range(cases):
        desk, case = ui.desk, ui.desk.case
        desk._since -= SECONDS_A_CASE
        await ui.press(class_key(ui), "enter")
        if desk.case and desk.case.key == case.key:
            await ui.press(*(question.choices[0].key for question in desk.codebook.questions))


def label_without_keys(desk, cases):
    """As `label` does, but quickly."""
    for _ in range(cases):
        case = desk.case
        desk._since -= SECONDS_A_CASE
        desk.settle(case.council or "compliance", None)
        if desk.case.key == case.key:
            desk.answer({question.name: question.choices[0].name for question in desk.codebook.questions})
