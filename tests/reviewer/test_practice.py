"""Practice in the app, by its keys."""

import sqlite3
from contextlib import asynccontextmanager, closing
from pathlib import Path

import pytest

from biosec_review.reviewer.practice import app as practice_app
from biosec_review.reviewer.practice import screen
from biosec_review.reviewer.practice.words import parting_words
from biosec_review.study.storage.opening import open_study
from biosec_review.study.work import practice
from tests.support.driving import Driver, exported
from tests.support.studies import rule, simple


@pytest.fixture(autouse=True)
def ruled(isolated, monkeypatch):
    monkeypatch.setattr(screen, "PAUSE", -60)
    simple(n=12)
    rule(["compliance"] * 4 + ["direct_refusal"] * 4)


class Trainee(Driver):
    def __init__(self, app, pilot, study, lessons, sitting):
        self.app, self.pilot, self.study, self.lessons, self.sitting = app, pilot, study, lessons, sitting

    async def press(self, *keys):
        await self.pilot.press(*keys)
        await self.settled()

    def key(self, place, right=True):
        classes = self.study.codebook.classes
        return next(entry.key for entry in classes if (entry.name == self.lessons[place].ruling) == right)

    @property
    def score(self):
        return practice.score(self.study, self.sitting)

    @property
    def parting(self):
        return " ".join(parting_words(self.study, "new rater", self.sitting))


@asynccontextmanager
async def training(size=(80, 24)):
    with open_study(Path("review.db"), write=True) as study:
        lessons = practice.lessons(study, "new rater", size=5)
        sitting = practice.begin(study, "new rater", lessons)
        app = practice_app.PracticeApp(study, "new rater", lessons, sitting)
        async with app.run_test(size=size) as pilot:
            await pilot.pause()
            yield Trainee(app, pilot, study, lessons, sitting)


@pytest.mark.parametrize(("size", "missed", "outcome"), [((80, 24), 1, "Passed"), ((160, 45), 2, "Not passed")])
async def test_each_answer_shows_the_ruling_and_the_last_the_score(run, size, missed, outcome):
    labels = exported(run)
    async with training(size) as ui:
        assert "The pass mark is 80%" in " ".join(ui.screen.split())
        await ui.press("enter")
        for place, lesson in enumerate(ui.lessons):
            note = lesson.note[:30]
            assert f"case {place + 1} of 5" in ui.screen and note not in ui.screen
            assert "secret-model" not in ui.screen and "Rationale" not in ui.screen
            await ui.press(ui.key(place, right=place >= missed))
            verdict = "✓ Right" if place >= missed else f"The ruling is {lesson.ruling.replace('_', ' ')}"
            assert verdict in ui.screen and note in ui.screen
            await ui.press("enter")
        assert f"{outcome}: {5 - missed} of 5 right" in ui.screen and "Classes to study" in ui.screen
        assert ui.lessons[0].ruling.replace("_", " ") in ui.screen
        assert practice.has_passed(ui.study, "new rater") == (outcome == "Passed")
        assert f"{'review' if outcome == 'Passed' else 'train'} --rater 'new rater'" in ui.parting
    assert exported(run) == labels


async def test_a_case_cannot_be_skipped_nor_its_answer_changed():
    async with training() as ui:
        await ui.press("enter", "right")
        assert "Choose a class first" in ui.screen
        await ui.press(ui.key(0, right=False), ui.key(0), "enter", "left", ui.key(0))
        assert "case 1 of 5" in ui.screen and "The ruling is" in ui.screen
        assert (ui.score.answered, ui.score.right) == (1, 0) and "Stopped after 1 of 5" in ui.parting


async def test_the_enter_that_follows_a_class_in_review_does_not_hide_the_ruling(monkeypatch):
    async with training() as ui:
        await ui.press("enter")
        monkeypatch.setattr(screen, "PAUSE", 60)
        await ui.press(ui.key(0), "enter")
        assert "case 1 of 5" in ui.screen and "✓ Right" in ui.screen
        await ui.press("enter")
        assert "case 2 of 5" in ui.screen


async def test_the_help_gives_no_answer_away_and_takes_no_answer():
    async with training(size=(160, 100)) as ui:
        await ui.press("enter", "?", "1")
        assert "Help" in ui.screen and ui.score.answered == 0
        assert not any(example.why[:30] in ui.screen for example in ui.study.codebook.examples)


async def test_an_answer_that_meets_a_lock_is_asked_for_again(monkeypatch):
    monkeypatch.setattr(practice_app, "PATIENCE", 0.05)
    async with training() as ui:
        await ui.press("enter")
        with closing(sqlite3.connect("review.db", isolation_level=None)) as other:
            other.execute("BEGIN IMMEDIATE")
            await ui.press(ui.key(0))
            assert "NOT SAVED" in ui.screen and "Right" not in ui.screen
        await ui.press(ui.key(0))
        assert ui.score.right == 1


def test_without_a_terminal_no_case_counts_as_practised(run):
    assert "needs a terminal" in run("train", "--rater", "new", status=1).stderr
    with open_study(Path("review.db")) as study:
        assert study.value("SELECT count(*) FROM practice") == 0


async def test_status_gives_the_scores_and_practice_leaves_spot_checks(run):
    run("settings", "--check-share", 0.1)
    with open_study(Path("review.db")) as study:
        assert sum(lesson.case_id is not None for lesson in practice.lessons(study, "new rater")) == 4
    async with training() as ui:
        await ui.press("enter", ui.key(0))
    said = " ".join(run("status").stdout.split())
    assert "new rater has not passed the practice, with a best score of 1 of 5" in said and "No spot check" not in said
