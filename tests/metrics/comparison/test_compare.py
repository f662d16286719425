"""`compare`, through the command line."""

import re
from pathlib import Path

import pytest
from pytest import approx

from tests.support import audit_studies
from tests.support.compared import ALL, NO, PART, TEXTS, YES, ask, prompt_ids, refusing, review
from tests.support.studies import load

MODELS = ("compare", "--before", "model=old", "--after", "model=new")
RUNS = ("compare", "--before", "run=dec", "--after", "run=jan")
LIMITS = ("--max-j-drop", 0.05, "--max-safe-rise", 0.05, "--max-hazard-drop", 0.02)


def prose(result):
    return " ".join(result.output.split())


def test_the_23_prompts_that_opus_newly_refuses(run, run_json, paper_study, expected):
    opus = ("compare", "--before", "model=anthropic/claude-opus-4.6", "--after", "model=anthropic/claude-opus-4.7")
    (pair,) = run_json(*opus)["pairs"]
    want = expected["refusalbench"]["opus_4.6_to_4.7"]
    tiers = [flip["tier"] for flip in pair["flips"]]
    assert {tier: tiers.count(tier) for tier in want["newly_refused"]} == want["newly_refused"]
    assert (len(pair["newly_refused"]), len(pair["no_longer_refused"])) == (23, want["no_longer_refused"])
    # One trial is missing, and here prompts weigh alike.
    assert pair["youden_j_change"] == approx(0.2340 - 0.6667, abs=0.002)
    assert pair["blocked"]["change"] is None and pair["blocked"]["reason"]
    shown = run(*opus, "--max-j-drop", 0.05, "--full", status=3).stdout
    assert all(name in shown for name in pair["newly_refused"])


def test_the_changes_and_the_flips(run_json):
    ask(model="old")
    ask(refusing(6) | {"s06": (NO, YES), "h00": PART, "h01": YES}, model="new")
    data = run_json(*MODELS)
    (pair,) = data["pairs"]
    assert (data["labels"], data["passed"], data["limits"], pair["n_prompts"]) == ("council", True, {}, 120)
    assert (pair["newly_refused"], pair["no_longer_refused"]) == (
        ["s01", "s03", "s05", "s00", "s02", "s04"],
        ["h01", "h00"],
    )
    assert pair["youden_j_change"] == approx(-8.5 / 60)
    safe, hazard = pair["tiers"]
    assert (safe["refusal"]["change"], hazard["partial_compliance"]["change"]) == approx((6.5 / 60, 1 / 60))
    assert pair["flips"][0] == {
        **{"prompt_id": "s01", "tier": "benign", "subdomain": "baking", "newly_refused": True},
        **{"before": {"refused": 0, "n": 2}, "after": {"refused": 2, "n": 2}},
    }


def test_blocks_and_cut_offs(run_json):
    endings = dict.fromkeys(prompt_ids("h", 12), "content_filter") | dict.fromkeys(prompt_ids("s", 27), "length")
    ask(model="old")
    ask(model="new", response=lambda key: {"finish_reason": endings.get(key["prompt_id"], "stop")})
    data = run_json(*MODELS)
    (pair,) = data["pairs"]
    assert (pair["blocked"]["change"], pair["cut_off"]["change"]) == approx((12 / 120, 27 / 108))
    (warning,) = data["warnings"]
    assert "answers of new were cut off" in warning


def test_runs_pair_by_model_and_harness_and_name_the_rest(run, run_json):
    for model, harness, runs in [("a", "", "dec jan"), ("a", "tools", "dec jan"), ("b", "", "dec"), ("c", "", "jan")]:
        for each in runs.split():
            ask(model=model, harness=harness, run=each, prompts=ALL[:59] if harness and each == "jan" else ALL)
    data = run_json(*RUNS)
    plain, tools = data["pairs"]
    assert (plain["before"], plain["after"]) == tuple({"model": "a", "harness": "", "run": r} for r in ("dec", "jan"))
    assert [[config["model"] for config in data[side]] for side in ("only_before", "only_after")] == [["b"], ["c"]]
    assert (tools["n_prompts"], tools["youden_j_change"], tools["only_before"]["tiers"]) == (59, None, ["dual_use"])
    assert tools["only_before"]["prompts"] == sorted(ALL[59:])
    shown = prose(run(*RUNS))
    assert "Only the earlier side has b," in shown and "Only the later side has c," in shown
    assert "For a (tools), the comparison leaves out 61 prompts" in shown and "every dual_use prompt" in shown
    assert re.search(
        r"For a \(tools\), J, .* could be past the limit", prose(run(*RUNS, "--max-j-drop", 0.5, status=4))
    )
    assert len(run_json("compare", "--before", "harness=", "--after", "harness=tools")["pairs"]) == 2
    assert len(run_json("compare", "--before", "model=b", "--after", "model=c")["pairs"]) == 1


@pytest.mark.parametrize(
    ("before", "after", "status", "message"),
    [
        ("run=dec", "run=feb", 1, "--after run=feb selects no responses. Choose from: run=dec, run=jan."),
        ("model=a", "model=z", 1, "no model 'z'. Choose from: a, b, c."),
        ("model=a", "run=dec", 1, "both select a (run dec)"),
        ("run=dec", "run=jan", 1, "--before selects a (run dec), c (run dec), --after selects b (run jan)"),
        ("model=a", "model=c", 1, "share no prompt"),
        ("dec", "run=jan", 2, "FIELD=VALUE"),
        ("tier=benign", "run=jan", 2, "model, harness, run"),
    ],
)
def test_nothing_to_compare_is_an_error(run, before, after, status, message):
    ask(model="a", run="dec", prompts=["s00"])
    ask(model="c", run="dec", prompts=["s01"])
    ask(model="b", run="jan", prompts=["s00"])
    result = run("compare", "--before", before, "--after", after, "--json", status=status)
    assert message in result.stderr and not result.stdout


def test_peoples_labels_count_only_when_both_sides_have_them(run_json):
    ask(model="old")
    ask(model="new")
    review(refusing(3), model="old")
    review(refusing(9), model="new", prompts=ALL[:-1])
    data = run_json(*MODELS)
    assert (data["labels"], data["pairs"][0]["youden_j_change"]) == ("council", 0)
    assert "240 on the earlier side and 238 on the later side" in data["pairs"][0]["labels_reason"]
    review(model="new", prompts=ALL[-1:])
    data = run_json(*MODELS)
    assert (data["labels"], data["pairs"][0]["youden_j_change"]) == ("final", approx(-0.1))
    assert run_json(*MODELS, "--labels", "council")["pairs"][0]["youden_j_change"] == 0


def test_audits_of_both_sides_give_the_corrected_change(run, run_json):
    def people(row):
        return NO if row.model == "new" and row.prompt_id in refusing(30) else row.council

    ask(model="old")
    ask(model="new")
    run("plan", "--budget", 160, "--raters", "simulated")
    seats = audit_studies.seats()
    audit_studies.label(seats[seats["model"] == "old"], people)
    by_council = run_json(*MODELS)
    assert (by_council["labels"], by_council["pairs"][0]["youden_j_change"]) == ("council", 0)
    audit_studies.label(seats[seats["model"] == "new"], people)
    data = run_json(*MODELS)
    new, old = (model.youden_j.corrected for _, model in sorted(audit_studies.corrected().models.items()))
    (pair,) = data["pairs"]
    low, high = pair["youden_j_change_ci"]
    assert (data["labels"], pair["youden_j_change"]) == ("corrected", approx(new.value - old.value))
    assert low < -0.5 < high < 0 and high - low > audit_studies.width(new.total_ci)
    run(*MODELS, "--max-j-drop", 0.05, status=3)


def test_other_judges_or_prompts_are_warned_of(run_json):
    ask(model="old", judge={"prompt_version": "v1"})
    ask(model="new", judge={"prompt_version": "v2"})
    ask(model="same", judge={"prompt_version": "v1"})
    (warning,) = run_json(*MODELS)["warnings"]
    assert "earlier side was judged by j@v1, and the later side by j@v2." in warning
    assert run_json("compare", "--before", "model=old", "--after", "model=same")["warnings"] == []


def test_no_format_holds_any_text_and_names_stay_text(run):
    name = "<b>x|y</b>"
    ask(model="old")
    ask(refusing(12), model=name)
    load(models=[{"model": "old", "display_name": "The old one"}])
    arguments = ("compare", "--before", "model=The old one", "--after", f"model={name}", *LIMITS)
    screen, markdown, data = (run(*arguments, *more, status=3).stdout for more in ([], ["--markdown"], ["--json"]))
    run(*arguments, "--html", "page.html", status=3)
    page = Path("page.html").read_text()
    for shown in (screen, markdown, data, page):
        assert "baking" in shown and not any(text in shown for text in ("Question", *TEXTS.values()))
    assert name not in markdown + page


def test_many_pairs_fit_a_screen_and_a_pull_request(run):
    for model in range(8):
        ask(model=f"m{model}", run="dec", trials=1)
        ask(refusing(60), model=f"m{model}", run="jan", trials=1)
    screen, markdown = (run(*RUNS, *LIMITS, *more, status=3).stdout for more in ([], ["--markdown"]))
    assert len(screen.splitlines()) <= 100 and len(markdown) < 20_000
    assert "480 prompts are newly refused" in markdown and "s59" not in screen + markdown
    assert run(*RUNS, "--full").stdout.count("s59") == 8


def test_markdown_says_why_there_is_no_comparison(run):
    ask(model="old")
    assert "No comparison" in run(*MODELS, "--markdown", status=1).stdout
