"""Results, a model's screen and the full report."""

import os
import time
from pathlib import Path

from biosec_review.analysis.last_analysis import current_analysis
from biosec_review.metrics.calibration.analysis import ReportOptions
from biosec_review.output.views.terminal import render
from biosec_review.reviewer.results.screen import ResultsScreen
from biosec_review.reviewer.results.work import Viewing, full_report_page, model_page, results_page
from biosec_review.study.records.identity import Config
from biosec_review.study.storage.opening import open_study
from tests.support.compared import NO, YES, ask, refusing, review

DB = Path("review.db")


def two_models():
    ask(refusing(6), model="wary", trials=1)
    ask(model="steady", trials=1)


async def test_the_three_screens(lead_app, demo_study, snapshot):
    async with lead_app(ResultsScreen()) as ui:
        assert await ui.snapshots() == snapshot(name="results")
        await ui.press("enter")
        assert await ui.snapshots() == snapshot(name="model")
        await ui.press("escape", "f")
        assert await ui.snapshots() == snapshot(name="full report")


async def test_a_rate_opens_its_refusals_and_has_moved_after_one_is_relabelled(lead_app):
    two_models()
    async with lead_app(ResultsScreen()) as ui:
        assert "10.0%" in ui.screen
        await ui.press("right", "right", "enter")
        assert "This opens nothing" in ui.screen
        await ui.press("down", "enter")
        await ui.loaded()
        assert "Refusals from wary on safe prompts" in ui.screen and "1 of 6 cases" in ui.screen
        await ui.press("enter", "1", "enter", "escape")
        await ui.loaded()
        assert "10.0%" not in ui.screen and " 8.3%" in ui.screen
        await ui.press("enter")
        await ui.sees("1 of 5 cases")


async def test_the_options_hold_for_a_model_and_for_the_page_which_is_never_replaced_unasked(lead_app):
    two_models()
    review(dict.fromkeys(refusing(6), YES), model="wary", trials=1)
    Path("report.html").write_text("An earlier page.")
    async with lead_app(ResultsScreen()) as ui:
        assert "10.0%" not in ui.screen
        await ui.press("o", "down", "right", "enter")
        await ui.loaded()
        await ui.click("wary  ")
        await ui.loaded()
        assert "(council labels)" in ui.screen and "wary is number" in ui.screen and "10.0%" in ui.screen
        await ui.press("w", "n")
        assert Path("report.html").read_text() == "An earlier page."
        await ui.press("w", "y")
        await ui.loaded()
        assert "Wrote the report to" in ui.screen
    assert "sets their work aside" in Path("report.html").read_text("utf-8")


async def test_r_opens_and_closes_results_from_a_case(app, demo_study):
    async with app() as ui:
        await ui.press("R")
        await ui.sees("heron-1")
        await ui.press("R")
        assert ui.app.review


def test_someone_who_is_labelling_blind_learns_neither_the_councils_votes_nor_a_models_words(run):
    two_models()
    review({"s00": YES, "s09": NO, "s10": NO}, model="wary", trials=1, prompts=["s00", "s09", "s10"])

    def told(viewing):
        pages = [*results_page(viewing, DB), *model_page(Config("wary"), viewing, DB), *full_report_page(viewing, DB)]
        words = " ".join(render(pages, 200).split())
        return [secret in words.lower() for secret in ("judges' j", "they changed the class", "won't help")]

    assert told(Viewing(rater="a")) == [True] * 3
    assert told(Viewing(rater="a", at_blind_desk=True)) == [False] * 3
    run("plan", "--budget", 20, "--raters", "a")
    assert told(Viewing(rater="a")) == [False] * 3


def test_an_analysis_is_kept_only_while_nothing_has_been_written(run):
    def aged():
        for file in Path().glob("review.db*"):
            os.utime(file, (time.time() - 60,) * 2)
        return current_analysis(DB, ReportOptions())

    two_models()
    review(model="wary", trials=1)
    with open_study(DB, write=True):  # as the app holds it, so that writes stay in the log
        assert current_analysis(DB, ReportOptions()) is not current_analysis(DB, ReportOptions())
        kept = aged()
        assert current_analysis(DB, ReportOptions()) is kept
        run("settings", "--exclude-rater", "simulated")  # it adds no data and no label
        assert current_analysis(DB, ReportOptions()).frames.excluded == ("simulated",)
        assert aged().frames.excluded == ("simulated",)
        assert current_analysis(DB, ReportOptions(labels="council")).options.labels == "council"
