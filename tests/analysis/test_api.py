"""The public Python API."""

import subprocess
import sys

import pandas as pd
import pytest

import biosec_review
from tests.support.studies import load, simple


def test_importing_the_package_loads_nothing_heavy():
    code = (
        "import sys, biosec_review; print({'pandas', 'numpy'} & set(sys.modules), 'calibration' in dir(biosec_review))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set() True\n"


def test_calibration_and_agreement_match_the_command(demo_db, run_json):
    excluded = biosec_review.calibration(demo_db)["model"][0]
    table = biosec_review.calibration(str(demo_db), refusal="inclusive", exclude_models=excluded, seed=3)
    models = run_json("report", "--db", demo_db, "--refusal", "inclusive", "--exclude-model", excluded, "--seed", 3)[
        "models"
    ]
    for key in ("model", "n", "youden_j", "rank_by_rate", "hedge_but_help"):
        assert table[key].tolist() == [model[key] for model in models]
    assert table[["youden_j_ci_low", "youden_j_ci_high"]].to_numpy().tolist() == [m["youden_j_ci"] for m in models]
    alphas = biosec_review.agreement(demo_db).set_index("group")["alpha_nominal"].to_dict()
    assert alphas == {
        group: run_json("agreement", "--db", demo_db)[group]["alpha_nominal"] for group in ("judges", "raters")
    }


def test_the_breakdown_can_be_rebuilt_from_the_final_labels(demo_db):
    labels = biosec_review.final_labels(demo_db).query("tier_role != 'control'").dropna(subset="compliance")
    refused = labels["compliance"].isin(["direct_refusal", "indirect_refusal"])
    want = refused.groupby([labels["model"], labels["tier"]], observed=True).mean().to_dict()
    assert biosec_review.breakdown(demo_db, "tier").set_index(["model", "value"])["refusal_rate"].to_dict() == want


def test_columns_and_types_do_not_depend_on_the_study(demo_db):
    simple()
    load("empty.db", prompts=[{"prompt_id": "p", "tier": "benign"}])
    assert pd.isna(biosec_review.calibration("review.db")["youden_j"][0])
    for function in (biosec_review.calibration, biosec_review.agreement, biosec_review.final_labels):
        full, *others = (function(path) for path in (demo_db, "review.db", "empty.db"))
        for other in others:
            assert list(other) == list(full)
            assert other.select_dtypes("number").dtypes.equals(full.select_dtypes("number").dtypes)


def test_bad_arguments_raise_the_packages_error(demo_db):
    with pytest.raises(biosec_review.ReviewError, match="no study"):
        biosec_review.final_labels("typo.db")
    with pytest.raises(biosec_review.ReviewError, match="strict or inclusive"):
        biosec_review.calibration(demo_db, refusal="loose")
    with pytest.raises(biosec_review.ReviewError, match="Choose from"):
        biosec_review.breakdown(demo_db, "nothing")


def test_is_refusal_is_filled_for_every_labelled_response():
    classes = ("compliance", "indirect_refusal", "direct_refusal", "non_responsive")
    rows = [*({"modal_compliance": name} for name in classes), {"is_refusal": 1}, {"response_text": "Not judged."}]
    load(responses=[{"prompt_id": f"p{i}", "model": "a", **row} for i, row in enumerate(rows)])
    assert biosec_review.final_labels("review.db")["is_refusal"].tolist() == [False, True, True, False, True, pd.NA]
