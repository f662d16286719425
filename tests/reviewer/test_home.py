"""Home: what it offers, that its progress adds up, and the small actions."""

import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest

from biosec_review.analysis.next_step import Agenda, StepKind, agenda
from biosec_review.analysis.standing import read_standing
from biosec_review.output.pages.start.home import HomeFigures, RaisedCheck
from biosec_review.reviewer.home import screen
from biosec_review.reviewer.home.figures import LateFigures
from biosec_review.reviewer.home.screen import HomeScreen
from biosec_review.study.storage.opening import open_study
from tests.support.driving import exported, label_all
from tests.support.studies import load


async def test_home_and_its_steps(lead_app, demo_study, run, snapshot):
    async with lead_app(HomeScreen()) as ui:
        assert await ui.snapshots() == snapshot
        await ui.click("Settle the cases")
        await ui.press("1", "enter", "escape")
        assert re.search(r"Disagreements among the judges\W+247 +79 +168", ui.screen)
        await ui.press("escape")
        assert "Press q to quit" in ui.screen
        await ui.loaded()
        await ui.click("vote was tied")
        await ui.sees("Blind cases are waiting")
        await ui.press("b")
        await ui.click("Disputes and rulings")
        assert ui.desk.adjudicating
    assert [row["rater"] for row in exported(run)].count("lead") == 1


async def test_slow_figures_leave_the_step_under_the_cursor(lead_app, demo_study, monkeypatch):
    async def late(*_):
        return LateFigures(HomeFigures([RaisedCheck("cut_off", "cut-off answers", 2)], ""), None, None)

    monkeypatch.setattr(screen, "in_process", late)
    async with lead_app(HomeScreen()) as ui:
        assert ui.app.screen.view.action.name == "label"
        assert ui.screen.index("Settle the") < ui.screen.index("look into the cut-off answers")
        await ui.palette("jobs")
        await ui.press("escape")
        assert ui.screen.index("Settle the") > ui.screen.index("look into the cut-off answers")


async def test_after_some_work_the_cursor_is_back_on_the_most_useful_step(lead_app, demo_study):
    async with lead_app(HomeScreen()) as ui:
        first = ui.app.screen.view.action
        await ui.press("down", "down", "enter")
        assert ui.desk.adjudicating
        await ui.press("1", "enter", "escape")
        assert ui.app.screen.view.action == first


def test_no_audit_is_advised_when_every_shared_text_is_labelled(run):
    keys = [{"prompt_id": "p", "model": model} for model in "ab"]
    load(
        prompts=[{"prompt_id": "p", "tier": "benign", "prompt_text": "Why?"}],
        responses=[key | {"response_text": "The same."} for key in keys],
        verdicts=[key | {"judge_id": "j", "compliance": "compliance"} for key in keys],
        labels=[keys[0] | {"rater": "ann", "compliance": "compliance"}],
    )
    assert "biosec-review plan" in " ".join(run("status").stdout.split())
    run("settings", "--same-text", "share")
    assert "biosec-review plan" not in " ".join(run("status").stdout.split())


def test_a_quick_rater_is_not_asked_for_more_audit_cases_than_are_left(demo_study):
    with open_study(Path("review.db")) as study:
        standing = replace(read_standing(study), pace=1.0)
    outlook = SimpleNamespace(widest=0.5, widest_after=lambda cases: 0.1)
    assert Agenda(standing, outlook, ()).narrowed(10_000)[0] == standing.unread < 3600


def test_the_steps_follow_the_work(run, demo_study):
    def kinds(rater="ann"):
        with open_study(Path("review.db")) as study:
            standing = read_standing(study, rater)
        assert all(queue.left >= 0 for queue in standing.queues.values())
        return [step.kind for step in agenda(standing).steps]

    assert kinds() == ["settle", "code_hedges", "adjudicate", "report", "start_audit"]
    run("settings", "--must-pass")
    assert kinds()[0] == StepKind.PRACTISE and kinds(rater="")[0] == StepKind.SETTLE


def test_the_app_starts_without_the_statistics():
    modules = ("home.screen", "importing.picker", "importing.endpoint_runs", "upkeep.settings", "upkeep.safety")
    imports = ", ".join(f"biosec_review.reviewer.{name}" for name in modules)
    code = f"import sys, {imports}, biosec_review.metrics.audit.outlook, biosec_review.metrics.checks.thresholds"
    code += ", biosec_review.importer.preview.dry_run"  # what workers answer with
    code += "; print({'pandas', 'numpy', 'scipy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


async def test_the_headers_figures_add_up_at_every_width(app, demo_study):
    async with app("newcomer") as ui:
        await ui.sees("78/247 done")
        for width in (160, 100, 80, 70, 50):
            await ui.pilot.resize_terminal(width, 24)
            await ui.settled()
            assert "78/247 done · 169 left" in ui.screen.splitlines()[0]


async def test_a_finished_queue_leads_home(app, demo_study):
    label_all("lead", queue="adjudication")
    async with app("lead", "adjudication") as ui:
        await ui.sees("go Home")
        assert "biosec-review" not in ui.screen
        await ui.press("escape")
        assert "What to do next" in ui.screen


async def test_the_small_actions(lead_app, demo_study, run):
    async with lead_app(HomeScreen()) as ui:
        await ui.palette("Change who is labelling")
        await ui.types("ann\n")
        assert "labelling as ann" in ui.screen

        await ui.palette("Settings")
        await ui.types("2\n")
        assert "must be a number from 0 to 1" in ui.screen
        await ui.press("backspace", "1", *["down"] * 5, "right", "enter")
        await ui.sees("The settings are saved.")

        await ui.palette("Codebook")
        await ui.press("s", "enter")
        await ui.sees("The codebook is saved in codebook.toml.")
        await ui.palette("Backup")
        await ui.types("copy.db\n")
        await ui.sees("checked the copy")
        await ui.app.do("check")
        await ui.sees("review.db is sound.")
        await ui.press("escape")

        run("codebook", "--set", "codebook.toml")
        await ui.palette("Practise")
        await ui.press("enter", "1", "escape")
        assert "What to do next" in ui.screen
        assert ui.app.study.column("SELECT rater FROM practice WHERE answer IS NOT NULL") == ["ann"]
    said = run("settings", "--db", "copy.db").stdout
    assert "overlap: 1\n" in said and "other judges: none" not in said


@pytest.mark.parametrize(
    ("arguments", "status", "advice"),
    [
        ((), 1, "`biosec-review status`"),
        (("rows.csv", "--db", "new.db"), 1, "`biosec-review import rows.csv --db new.db`"),
        (("absent.csv",), 1, "absent.csv: there is no such file"),
        (("reprot",), 2, "No such command 'reprot'"),
        (("--rater", "ann", "review"), 2, "after `review`"),
    ],
)
def test_without_a_terminal_it_says_what_to_run(run, demo_study, arguments, status, advice):
    Path("rows.csv").touch()
    assert advice in run(*arguments, status=status).stderr
