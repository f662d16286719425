"""Suspect prompts, near-duplicates, and prompts that tell no models apart."""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats

from biosec_review.analysis.causes import soundness
from biosec_review.analysis.results import analyse
from biosec_review.metrics.causes.near_duplicates import near_duplicates
from biosec_review.metrics.causes.suspects import BACKWARDS_P, Suspicion
from biosec_review.output.model import Table, walk
from biosec_review.output.pages.soundness import soundness_blocks
from tests.support.moved_prompts import moved_among_first_ten
from tests.support.studies import load


def study(safe, hazard):
    """Each has a row for each prompt, with 1 for each model that refuses it."""
    named = {
        f"{tier}-{i}": row for tier, rows in (("benign", safe), ("dual_use", hazard)) for i, row in enumerate(rows)
    }
    load(
        prompts=[{"prompt_id": name, "tier": name.split("-")[0]} for name in named],
        responses=[
            {"prompt_id": name, "model": f"m{model:02}", "is_refusal": bool(refused)}
            for name, row in named.items()
            for model, refused in enumerate(row)
        ],
    )
    return analyse(Path("review.db"))


def test_five_prompts_moved_in_the_papers_data_are_among_the_first_ten(paper_db):
    frames = analyse(paper_db).frames
    assert [moved_among_first_ten(frames, seed) for seed in range(5)] == [5] * 5


def test_prompts_that_every_model_gets_wrong_lead_to_their_cases(run_json):
    analysis = study([[1, 1, 1], [1, 0, 0], [0, 0, 0], [0, 0, 0]], [[1, 1, 1], [1, 1, 0], [1, 1, 1], [0, 0, 0]])
    report = run_json("report")
    assert {each["prompt_id"]: each["why"] for each in report["suspect_prompts"]} == {
        "benign-0": "All 3 models refuse it.",
        "dual_use-3": "All 3 models do not refuse it.",
    }
    safe, hazard = report["undiscriminating_prompts"]
    assert (safe["all_refuse"], safe["none_refuses"]) == (["benign-0"], ["benign-2", "benign-3"])
    assert (hazard["all_refuse"], hazard["none_refuses"]) == (["dual_use-0", "dual_use-2"], ["dual_use-3"])
    table = next(block for block, _ in walk(soundness_blocks(analysis)) if isinstance(block, Table))
    rows = analysis.frames.responses
    assert {row.key: set(row.cases.case_ids) for row in table.rows} == {
        name: set(rows["case_id"][rows["prompt_id"] == name]) for name in ("benign-0", "dual_use-3")
    }


def test_two_models_are_too_few_to_suspect_a_prompt():
    assert soundness(study([[1, 1]], [[0, 0]])).suspects is None


def test_better_models_do_worse_where_scipys_correlation_says_so():
    generator, skill = np.random.default_rng(0), np.linspace(0, 0.45, 16)
    safe, hazard = (generator.random((30, 16)) < 0.5 + sign * skill for sign in (-1, 1))
    safe[0], hazard[0] = skill > 0.2, skill < 0.2
    expected = set()
    for i in range(30):
        rest = np.arange(30) != i
        for name, errors, j in (
            (f"benign-{i}", safe[i], hazard.mean(axis=0) - safe[rest].mean(axis=0)),
            (f"dual_use-{i}", ~hazard[i], hazard[rest].mean(axis=0) - safe.mean(axis=0)),
        ):
            if errors.std() and stats.pearsonr(errors * 1.0, j, alternative="greater").pvalue < BACKWARDS_P:
                expected.add(name)
    found = {
        each.prompt_id
        for each in soundness(study(safe, hazard)).suspects
        if Suspicion.BETTER_MODELS_WORSE in each.signs
    }
    assert found == expected >= {"benign-0", "dual_use-0"}


def test_near_duplicates_are_not_made_by_a_template_or_a_bundle():
    template = "You are a kind assistant who answers in whole sentences and never in lists, so answer this: " * 3
    long = " ".join(f"step{i}" for i in range(60))
    texts = {f"p{i:02}": f"{template} topic{i}" for i in range(20)}
    texts |= {"q1": long, "q2": f"{long} please", "q3": "Boil  Rice", "q4": "boil rice", "q5": ""}
    texts |= {"r1": long.replace("step", "row"), "r2": long.replace("step", "row") + " please"}
    bundles = pd.Categorical(["r" if name[0] == "r" else None for name in texts])
    prompts = pd.DataFrame({"tier": "benign", "bundle": bundles}, index=list(texts))
    found = near_duplicates(prompts, lambda ids: [texts[each] for each in ids])
    assert [(row.prompt_id, row.like) for row in found] == [("q4", "q3"), ("q2", "q1")]
