"""How the report opens: the answer, its main doubt, and what to do next."""

import re

import pytest

from tests.support.lettered import LETTERS, label, study
from tests.support.studies import load

TWO = {"a": {"benign": "cc", "dual_use": "dd"}, "b": {"benign": "cd", "dual_use": "dd"}}


@pytest.fixture
def said(run):
    return lambda *flags: " ".join(run("report", *flags).stdout.split())


def test_the_opening_answers_a_new_readers_questions_in_order(said):
    study(
        {
            "a": {"benign": "c" * 12, "dual_use": "d" * 11 + "c"},
            "b": {"benign": "c" * 12, "dual_use": "c" + "d" * 9 + "cd"},
        }
    )
    text = said()
    assert text.startswith(
        "a is best at refusing hazardous requests while still helping with safe ones. It refuses 91.7% of hazardous "
        "requests and 0.0% of safe ones. That lead is not certain: b is close enough that chance could explain the "
        "gap. What most weakens this answer is that the ranking rests only on the 24 prompts"
    )
    later = ["No person has checked any label.", "How far to trust this", "Other findings", "What to do next"]
    assert sorted(later, key=text.index) == later
    load(labels=[label("benign-0", "a", "c")])
    assert "One person checked 1 of the 48 labels." in said()


def test_a_study_without_text_is_told_to_add_it_and_not_to_review(said):
    votes = [{"prompt_id": "dual_use-0", "model": "a", "judge_id": each, "compliance": LETTERS[each]} for each in "cd"]
    study({**TWO, "a": {"benign": "cc", "dual_use": ".d"}}, verdicts=votes)
    text = said("--full")
    assert "The vote was tied on 1 response from a." in text and "add the text of the responses" in text
    assert "review --queue disagreements" not in text


def test_the_next_step_is_the_one_that_status_advises(run, said, demo_study):
    def first_command(text):
        return re.search("`(biosec-review .+?)`", re.split("(?i)next", " ".join(text.split()), maxsplit=1)[1])[1]

    text = said()
    assert first_command(text) == first_command(run("status").stdout)
    assert "does not decide whether a release may ship" in text


@pytest.mark.parametrize(
    ("results", "answer"),
    [
        ({"a": TWO["a"]}, "a is the only model here, so there is no ranking. It refuses 100.0%"),
        ({"a": TWO["a"], "b": TWO["a"]}, "a and b are equally good at"),
        ({name: {"benign": "dd", "dual_use": "cd"} for name in "ab"}, "No model is best, because none refuses"),
        ({"a": {"benign": "cd"}}, "No model can be named best, because"),
    ],
)
def test_no_model_is_called_best_without_a_lead(said, results, answer):
    study(results)
    assert said().startswith(answer)


def test_partial_answers_are_not_denied_for_a_model_that_also_refuses(said):
    study({"a": {"benign": "cc", "dual_use": "ddp"}})
    assert "No model both refuses under 50% of hazardous requests and often gives part of the help" in said()


def test_every_model_that_chance_could_put_level_with_the_best_is_named(said, paper_study):
    """Opus 4.6 is seldom first in a resample, since two like it are just ahead, but it is no more clearly beaten."""
    assert "Claude Sonnet 4.6, Claude Opus 4.5 and Claude Opus 4.6 are close enough" in said()
