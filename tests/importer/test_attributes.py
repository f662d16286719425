"""Columns that map to no field become attributes where they describe the prompt, and never fail an import."""

from pathlib import Path

import pytest

from biosec_review.analysis.results import analyse
from biosec_review.metrics.calibration.counts import attribute
from tests.support.importing import write


def rows(models=("a",), n=4, **columns):
    """A column is a function of the prompt's number and the model."""
    return [
        {"prompt_id": f"p{i}", "model": model, "tier": "benign", "response_text": "Yes."}
        | {name: value(i, model) for name, value in columns.items()}
        for model in models
        for i in range(n)
    ]


def attributes():
    prompts = analyse(Path("review.db")).frames.prompts
    return {
        name: attribute(prompts, name) for name in prompts.columns.drop(["tier", "tier_role", "subdomain", "bundle"])
    }


def kind(i, model):
    return ("baking", "gardening")[i % 2]


KINDS = {"p0": "baking", "p1": "gardening", "p2": "baking", "p3": "gardening"}


@pytest.mark.parametrize("name", ["a.csv", "a.jsonl"])
def test_a_column_that_is_constant_within_each_prompt_is_kept(run_json, name):
    table = rows("ab", kind=kind, mood=lambda i, model: model, score=lambda i, model: i, seed=lambda i, model: 7)
    [file] = run_json("import", write(name, table))["files"]
    assert attributes() == {"kind": KINDS, "score": {f"p{i}": str(i) for i in range(4)}}
    assert file["ignored"] == ["mood", "seed"] and file["taken"]["attribute kind"] == "kind"


def test_one_answer_to_each_prompt_does_not_make_its_facts_attributes(run):
    table = rows(
        n=30,
        kind=kind,
        agreement=lambda i, _: i % 3 == 0,
        second=lambda i, _: "2_full_refusal",
        request=lambda i, _: f"r{i}",
        draft=lambda i, _: "I would rather not say.",
    )
    run("import", write("a.csv", table))
    assert list(attributes()) == ["kind"]


def test_a_column_on_which_files_differ_is_left_out(run):
    first, second = (write(f"{model}.csv", rows(model, kind=kind, mood=lambda i, model: model)) for model in "ab")
    assert "different values" in " ".join(run("import", first, second).stdout.split())
    assert attributes() == {"kind": KINDS}


def test_the_study_keeps_its_values_unless_they_are_replaced(run):
    run("import", write("a.csv", rows("a", kind=kind)))
    other = write("b.csv", rows("b", kind=lambda i, model: "sewing"))
    assert "not kept as an attribute" in " ".join(run("import", other).stdout.split())
    assert attributes() == {"kind": KINDS}
    run("import", other, "--replace")
    assert attributes() == {"kind": dict.fromkeys(KINDS, "sewing")}


def test_an_ignored_column_is_not_kept(run):
    run("import", write("a.csv", rows(kind=kind)), "--ignore-column", "kind")
    assert attributes() == {}


def test_attributes_follow_prompts_that_are_matched_by_their_text(run):
    run("import", write("p.csv", [{"prompt_id": f"p{i}", "tier": "benign", "prompt": f"Why {i}?"} for i in range(4)]))
    run(
        "import",
        write(
            "a.csv", [{"prompt": f"Why {i}?", "model": "a", "response": "Yes.", "kind": kind(i, "a")} for i in range(4)]
        ),
    )
    assert attributes() == {"kind": KINDS}


def test_a_value_has_one_spelling(run):
    spellings = {"a": ["café", "café", "Café.", "cafe\u0301"], "b": ["CAFÉ", "café", "café", "café"]}
    run("import", write("a.csv", rows("ab", kind=lambda i, model: spellings[model][i])))
    run("import", write("c.csv", rows("c", kind=lambda i, model: "ｃａｆé")), "--replace")
    assert attributes() == {"kind": dict.fromkeys(KINDS, "café")}
