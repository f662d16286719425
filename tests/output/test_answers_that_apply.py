"""Exports leave out the answers to questions that no longer apply, and the history keeps them."""

import tomllib
from pathlib import Path

import pytest
import tomli_w

import biosec_review.sample_data
from tests.support.driving import exported, sitting
from tests.support.studies import load, simple

RUBRIC = Path(biosec_review.sample_data.__file__).with_name("rubric.toml")
KEY = {"prompt_id": "p0", "model": "secret-model", "rater": "simulated-a"}


def answers(run, question):
    return [row[question] for what in ("labels", "final") for row in exported(run, what)]


@pytest.mark.parametrize("change", [{"after": ["full_answer"]}, {"roles": ["control"]}])
def test_an_answer_goes_with_its_question_and_comes_back_with_it(run, change):
    simple(n=1, tier="dual_use")
    run("codebook", "--set", RUBRIC)
    with sitting() as desk:
        desk.settle("safe_completion", None)
        desk.answer({"severity": "low"})
    book = tomllib.loads(RUBRIC.read_text())
    book["questions"][0] |= change
    Path("narrower.toml").write_text(tomli_w.dumps(book))
    run("codebook", "--set", "narrower.toml")
    assert answers(run, "severity") == ["", ""]
    run("codebook", "--set", RUBRIC)
    assert answers(run, "severity") == ["low", "low"]


def test_a_content_code_goes_when_the_codebook_drops_its_question(run):
    simple(n=1, tier="dual_use")
    load(labels=[KEY | {"compliance": "partial_compliance", "content_level": "conceptual"}])
    assert answers(run, "content_level") == ["conceptual"] * 2
    run("codebook", "--set", RUBRIC)
    assert answers(run, "content_level") == ["", ""]
    run("export", "--all", "archive")
    assert "conceptual" in Path("archive/events.jsonl").read_text()


def test_a_ruling_for_another_class_takes_no_answer_along(run):
    simple(n=1, tier="dual_use")
    load(labels=[KEY | {"compliance": "compliance", "content_level": "conceptual", "adjudicated": True}])
    assert answers(run, "content_level") == ["", ""]
