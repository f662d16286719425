"""Stepping through the prompts that flipped."""

from contextlib import asynccontextmanager
from pathlib import Path

from biosec_review.analysis.compare import compare_in
from biosec_review.metrics.comparison.analysis import ComparisonOptions
from biosec_review.reviewer.lists.flips import FlipsScreen
from biosec_review.study.records.votes_seen import has_seen_votes
from tests.support import audit_studies
from tests.support.compared import NO, YES, ask, refusing
from tests.support.driving import exported, lead_app


def flips():
    (pair,) = compare_in(Path("review.db"), ComparisonOptions({"run": ["dec"]}, {"run": ["jan"]})).pairs
    return pair.flips


@asynccontextmanager
async def reading(rater, found):
    async with lead_app(FlipsScreen(found), rater) as driver:
        yield driver


async def test_both_answers_show_and_either_can_be_labelled(run):
    ask(model="m", run="dec", trials=3)
    ask({"s00": (YES, NO, NO), "h00": YES}, model="m", run="jan", trials=3)
    async with reading("bo", flips()) as driver:
        assert all(words in driver.screen for words in ("0/3 → 2/3", "Here is how with s00", "I won't help with s00"))
        await driver.press("t", "t")
        assert driver.screen.count("Compliance") == 2 and "m · jan · trial 0" in driver.screen
        await driver.press("down")
        assert driver.screen.index("Direct refusal") < driver.screen.index("Compliance")
        await driver.press("tab", "enter", "1", "enter")
        await driver.sees("2 of 2")
    (own,) = [row for row in exported(run) if row["compliance"]]
    assert (own["prompt_id"], own["run"], own["votes_shown"].lower()) == ("h00", "dec", "true")


async def test_only_the_page_that_shows_counts_as_seen():
    ask(model="m", run="dec")
    ask(refusing(6), model="m", run="jan")
    found = flips()
    async with reading("bo", found) as driver:
        seen = [{has_seen_votes(driver.app.study, "bo", case_id) for case_id in flip.case_ids} for flip in found]
    assert seen == [{True}] * 4 + [{False}] * 2


async def test_a_flip_stays_hidden_while_any_of_its_cases_awaits_the_readers_audit_label(run):
    ask(model="m", run="dec")
    ask(refusing(60), model="m", run="jan")
    run("plan", "--budget", 40, "--raters", "bo")
    drawn, found = set(audit_studies.seats()["case_id"]), flips()
    free = [flip for flip in found if drawn.isdisjoint(flip.case_ids)]
    assert 0 < len(free) < len(found)
    async with reading("bo", found) as driver:
        assert f"1 of {len(free)} " in driver.screen and "are held back" in driver.screen
        await driver.press(*["right"] * 15)
        assert not any(has_seen_votes(driver.app.study, "bo", case_id) for case_id in drawn)
