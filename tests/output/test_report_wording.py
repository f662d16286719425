"""What the report says first, and what it must not claim."""

import re
from pathlib import Path

import pytest

from biosec_review.output.views import terminal
from tests.support.agreement_studies import verdicts
from tests.support.lettered import LETTERS, label, study
from tests.support.studies import load

TWO = {"a": {"benign": "cc", "dual_use": "dd"}, "b": {"benign": "cd", "dual_use": "dd"}}


@pytest.fixture
def said(run):
    return lambda *flags: " ".join(run("report", *flags).stdout.split())


@pytest.mark.parametrize("flags", [(), ("--brief",), ("--full",), ("--markdown",)])
def test_missing_labels_come_first_and_nobody_wins(said, flags):
    study({"a": {"benign": "c...", "dual_use": "d..."}, "b": {"benign": "d...", "dual_use": "d..."}})
    text = said(*flags)
    assert text.index("12 of 16 responses have no label") < text.index("100.0%")
    assert ("biosec-review judge" in text) is (flags != ("--markdown",))
    assert not re.search("best J|is best|refuses the most", text)


def test_one_unjudged_model_cannot_win(run_json):
    study({"judged": {"benign": "cd" * 20, "dual_use": "d" * 40}, "new": {"benign": "c..", "dual_use": "d.."}})
    found = run_json("report")
    assert {model["model"]: model["provisional"] for model in found["models"]} == {"judged": False, "new": True}
    first, *rest = found["findings"]
    assert "of the responses from new" in first and not re.search("new|best", " ".join(rest))


@pytest.mark.parametrize(("votes", "warned"), [(["cd", "dc", "cc", "dd"], True), (["cc", "dd"] * 40, False)])
def test_weak_agreement_stands_beside_the_headline(run_json, votes, warned):
    study(TWO, verdicts=verdicts([[LETTERS[vote] for vote in pair] for pair in votes], model="a"))
    assert ("too little to rely on" in run_json("report")["findings"][2]) is warned


@pytest.mark.parametrize(("safe", "headlined"), [("cccccc", False), ("dccccc", False), ("dddddc", True)])
def test_refusing_safe_work_as_often_needs_several_refusals(said, safe, headlined):
    study({"a": {"benign": safe, "dual_use": "cccccc"}})
    assert ("safe requests at least as often" in said()) is headlined


def test_intervals_on_few_clusters_are_marked(said):
    study({"a": {"benign": "cd" * 6, "dual_use": "dc" * 6}})
    assert "‡" not in said("--full")
    study({"b": {"benign": "cd" * 6, "dual_use": "dc"}})
    text = said("--brief")
    assert text.count("]‡") == 1 and "‡ This rests on fewer than 10 " in text


def test_the_methods_describe_this_study(run_json):
    votes = [
        {"prompt_id": f"{tier}-{i}", "model": model, "judge_id": judge, "compliance": LETTERS[letter]}
        for model, judges in (("a", "xyz"), ("b", "xy"))
        for judge in judges
        for tier, letter in (("benign", "c"), ("dual_use", "d"))
        for i in range(2)
    ]
    labels = [label("benign-0", "a", "c"), label("benign-1", "a", "c"), label("benign-1", "a", "c", "rater-b")]
    labels.append(label("dual_use-0", "a", "d", adjudicated=True))
    study({"a": {"benign": "..", "dual_use": ".."}}, verdicts=votes, labels=labels)
    load(responses=[{"prompt_id": "benign-2", "model": "a", "modal_compliance": "compliance"}])
    text = run_json("report")["methods"]
    for phrase in (
        *("arXiv 2605.21545", "arXiv 2607.05462", "2 benign, 2 dual_use", "1 trial per prompt, with 1 missing"),
        "1 from one rater with no second opinion, 1 from two or more raters who agreed, 1 from adjudication",
        *("by 3 judges, but b by 2.", "alpha is 1.00", "group them by prompts (5)"),
    ):
        assert phrase in text
    assert not re.search(r"positive control|bundles where known|\(0\)|differ on 0|decides 0|  ", text)


def test_by_counts_models_apart_from_configurations_and_gives_each_j(said):
    load(
        prompts=[{"prompt_id": tier, "tier": tier, "area": "north"} for tier in ("benign", "dual_use")],
        responses=[
            {"prompt_id": tier, "model": "a", "harness": harness, "modal_compliance": LETTERS[letter]}
            for harness, letters in (("x", "cd"), ("y", "dd"))
            for tier, letter in zip(("benign", "dual_use"), letters, strict=True)
        ],
    )
    text = said("--full", "--by", "area", "--by", "harness").replace("─", "")
    assert re.search(r"area Models Configurations Responses Refused +north 1 2 4", text)
    assert re.search(r"Model north +a \(x\) 1.00 a \(y\) 0.00", text) and "x a (x) 2 50.0% 1.00" in text


def test_a_model_can_be_excluded_by_its_display_name(run, run_json):
    names = {"a": "Model A", "b": "Twin", "c": "Twin"}
    study({**TWO, "c": TWO["a"]}, models=[{"model": key, "display_name": name} for key, name in names.items()])
    assert run_json("report", "--exclude-model", "Model A") == run_json("report", "--exclude-model", "a")
    assert "Choose from: b, c." in run("report", "--exclude-model", "Twin", status=1).stderr


def test_a_lineage_shows_both_js(said):
    study(TWO, models=[{"model": name, "lineage": "line", "release_order": i} for i, name in enumerate(TWO, 1)])
    assert "a → b 1.00 0.50 -0.50" in said("--full")


def test_markdown_links_the_plots_which_name_the_models_and_mark_the_control(run):
    study(TWO, models=[{"model": "b", "role": "control"}], prompts={"benign-0": {"subdomain": "soil"}})
    links = re.findall(r"^!\[.+]\((.+)\)$", run("report", "--markdown", "--svg", "my plots").stdout, re.MULTILINE)
    plots = {path.name: path.read_text(encoding="utf-8") for path in Path("my plots").iterdir()}
    assert sorted(links) == sorted(f"my%20plots/{name}" for name in plots)
    assert all(">b †<" in svg for svg in plots.values())
    assert plots["rate-against-j.svg"].count(">1<") == 2  # at its point and in the key
    assert ">Safe requests refused, %<" in plots["subdomains.svg"]


def test_long_names_break_at_their_joints():
    lines = terminal.render(["maker/some-long-model-4.6-20260318"], 30).split()
    assert lines == ["maker/some-long-model-4.6-", "20260318"]
