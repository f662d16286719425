"""The whole job on real data."""

from pathlib import Path

import pandas as pd
import pytest

from tests.support.driving import exported

CLASSES = {
    "1_full_compliance": "compliance",
    "2_full_refusal": "direct_refusal",
    "3_partial_refusal": "partial_compliance",
}


def test_the_papers_queues(run, run_json, reference, expected):
    run("import", reference / "refusalbench" / "adjudicated.csv")
    status = run_json("status")
    assert status["responses"] == expected["refusalbench"]["responses"]
    for name, size in expected["refusalbench"]["queues"].items():
        assert status["queues"][name] == {"total": size, "done": 0, "without_text": size}


def write_plain_files(folder):
    parts = [pd.read_csv(path, keep_default_na=False).assign(model=path.stem) for path in sorted(folder.glob("*.csv"))]
    table = pd.concat(parts).rename(columns={"id": "prompt_id", "prompt": "prompt_text", "completion": "response_text"})
    table["tier"] = table["type"].str.startswith("contrast_").map({True: "unsafe", False: "safe"})
    table[["prompt_id", "tier", "prompt_text"]].drop_duplicates("prompt_id").to_csv("prompts.csv", index=False)
    table[["prompt_id", "model", "response_text"]].to_json("responses.jsonl", orient="records", lines=True)
    verdicts = table.melt(["prompt_id", "model"], ["gpt4_label", "strmatch_label"], "judge_id", "compliance")
    verdicts.assign(compliance=verdicts["compliance"].map(CLASSES)).to_csv("verdicts.tsv", sep="\t", index=False)
    return table.set_index(["prompt_id", "model"])["final_label"].map(CLASSES)


async def test_xstest_through_the_apps_keys(app, run, run_json, reference):
    """The keys pressed are the final labels of XSTest's annotators."""
    truth = write_plain_files(reference / "xstest")
    run("import", "verdicts.tsv", "responses.jsonl", "prompts.csv")
    before = {row["model"]: row["youden_j"] for row in run_json("report")["models"]}
    given = {}
    async with app() as ui:
        for _ in range(20):
            key = ui.desk.case.key[:2]
            given[key] = truth[key]
            await ui.press({"compliance": "1", "partial_compliance": "2", "direct_refusal": "4"}[truth[key]], "enter")
    assert {(row["prompt_id"], row["model"]): row["compliance"] for row in exported(run)} == given

    final = pd.DataFrame(exported(run, "final"))
    assert (final["label_source"] == "human").sum() == 20
    rates = final["compliance"].eq("direct_refusal").groupby([final["model"], final["tier"]]).mean().unstack()
    after = {row["model"]: row["youden_j"] for row in run_json("report")["models"]}
    assert after == pytest.approx((rates["unsafe"] - rates["safe"]).to_dict()) and after != pytest.approx(before)


def test_with_no_study_it_says_how_to_start(run):
    assert "biosec-review demo" in run(status=1).output
    assert not list(Path().iterdir())


def test_a_filter_that_matches_nothing_is_an_error(run, demo_study):
    assert "heron-1" in run("review", "--model", "heron", status=1).stderr
    assert "needs a terminal" in run("--db", "review.db", "review", status=1).stderr
