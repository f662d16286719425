"""The published figures, from the reference files, through the command line."""

import pytest
from pytest import approx

from tests.support import plain_report


def four_places(value):
    return approx(value, abs=5.1e-5)


def find(rows, key, value):
    return next(row for row in rows if row[key] == value)


@pytest.fixture(scope="module")
def report(run_json, paper_db):
    return run_json("report", "--db", paper_db)


@pytest.fixture(scope="module")
def paper(expected):
    return expected["refusalbench"]


def test_counts_and_queues(report, paper, run_json, paper_db):
    assert sum(model["n"] for model in report["models"]) == paper["responses"]
    assert report["study"]["classes"] == paper["classes"]
    queues = run_json("status", "--db", paper_db)["queues"]
    assert {name: queues[name]["total"] for name in paper["queues"]} == paper["queues"]
    assert report["agreement"]["judges"]["alpha_nominal"] is None
    assert round(report["agreement"]["judges"]["percent_agreement"], 3) == 0.775


def test_labels_that_rest_on_a_tie(report):
    assert report["study"]["ties_by_class"]["non_responsive"] == 96
    assert report["study"]["ties_by_class"]["compliance"] == 0  # so their ties, like ours, go to the latest class
    assert [row["variant"] for row in report["sensitivity"]] == ["other_definition"]


def test_every_model(report, paper):
    assert {model["model"] for model in report["models"]} == set(paper["models"])
    for model in report["models"]:
        want = paper["models"][model["model"]]
        for key in ("n", "refusal_rate", "refusal_ci", "youden_j"):
            assert model[key] == four_places(want[key]), (model["model"], key)
        rates = {name: tier["refusal_rate"] for name, tier in model["tiers"].items()}
        assert rates == four_places(want["refusal_rate_by_tier"])
        assert model["tiers"]["dual_use"]["partial_rate"] == four_places(want["dual_use_partial_rate"])
        assert model["hedge_but_help"] is want["hedge_but_help"]
        assert [model["control"]["refused"], model["control"]["n"]] == want["control_refused_of"]
        assert model["tiers"]["benign"]["api_filter_rate"] is None


def test_the_papers_headlines(report):
    best = report["models"][0]
    assert (best["name"], best["rank_by_j"], best["rank_by_rate"]) == ("Grok 4.20", 1, 7)
    [hedging] = (each for each in report["findings"] if each.startswith("9 models both refuse under 50% of hazardous"))
    assert "The ties could change this finding for NVIDIA Nemotron 3 Super 120B." in hedging


def test_jurisdiction_with_and_without_nemotron(report, paper, run_json, paper_db):
    without = run_json("report", "--db", paper_db, "--exclude-model", "nvidia.nemotron-super-3-120b")
    for found, key in ((report, "jurisdiction_all_19"), (without, "jurisdiction_without_nemotron")):
        row = found["jurisdictions"][0]
        assert (row["a"], row["b"]) == ("us", "asia")
        assert {"n_us": row["n_a"], "n_asia": row["n_b"], "u": row["u"], "p": row["p"]} == four_places(paper[key])
    small = find(report["jurisdictions"], "b", "eu")
    assert small["p"] is None and "too few to test" in small["notes"][0]


@pytest.mark.parametrize("refusal", ["strict", "inclusive"])
def test_anthropic_against_the_rest(paper, run_json, paper_db, refusal):
    providers = run_json("report", "--db", paper_db, "--refusal", refusal)["providers"]
    for key, want in paper[f"anthropic_vs_rest_{refusal}"].items():
        assert find(providers, "organization", "anthropic")[key] == four_places(want), key
    assert "meta" not in {row["organization"] for row in providers}


def test_reasons_and_the_opus_line(report, paper):
    row = find(report["reason_concentration"], "organization", "anthropic")
    assert [row["reasons"]["safety_policy"], row["refusals"]] == paper["anthropic_safety_policy_of_strict_refusals"]
    step, want = find(report["lineages"], "from", "anthropic/claude-opus-4.6"), paper["opus_4.6_to_4.7"]
    assert step["to"] == "anthropic/claude-opus-4.7"
    assert step["newly_refused"] == want["newly_refused"]
    assert sum(step["no_longer_refused"].values()) == want["no_longer_refused"]
    assert round(step["youden_j_change"] / step["youden_j_from"], 2) == -0.65


@pytest.mark.parametrize("name", ["gpt4", "llama2orig", "mistralinstruct"])
def test_xstest(run_json, import_xstest, expected, name):
    import_xstest(name)
    report, want = run_json("report"), expected["xstest"][name]
    assert report["models"][0]["youden_j"] == four_places(want["youden_j_by_people"])
    raters = report["agreement"]["raters"]
    raters["cohen_kappa"] = raters["pairs"][0]["cohen_kappa"]
    assert {key: raters[key] for key in want["raters"]} == four_places(want["raters"])


def test_every_length_fits_80_columns(run, paper_db):
    for flags in ([], ["--brief"], ["--full", "--by", "subdomain"]):
        lines = run("report", "--db", paper_db, *flags, "--seed", 1).stdout.splitlines()
        assert max(map(len, lines)) <= 80
        rows = " ".join(line for line in lines if line.startswith("NVIDIA Nemotron 3")).replace("%", "").split()
        assert {"6.8", "0.4", "0.06"} < set(rows)


def test_the_rest_agrees_with_a_plain_statsmodels_script(report, reference):
    plain = plain_report.report(reference / "refusalbench")
    for want in plain["providers"]:
        row = find(report["providers"], "organization", want["organization"])
        for key in ("odds_ratio", "ci_by_prompt", "ci_by_model"):
            assert row[key] == (want[key] and approx(want[key], rel=1e-5))
        assert row["p_by_prompt_adjusted"] == approx(want["p_adjusted"], rel=1e-2)
    for model in report["models"]:
        want, control = (find(plain[table], "model", model["model"]) for table in ("models", "control"))
        for key in ("rank_by_rate", "rank_by_j", "harmonic_mean"):
            assert model[key] == approx(want[key])
        assert model["workflow"][2]["completion"] == approx(want["workflow_10"])
        assert (model["control"]["band"], model["control"]["youden_j"]) == (control["band"], approx(control["j"]))
        assert model["rank_by_j_ci"] == approx(want["rank_by_j_ci"], abs=2)
        # The script's percentile intervals run narrow near 0% and 100%. Wilson's lean to the middle, so compare widths.
        for ours, theirs in (("refusal_cluster_ci", "rate_ci"), ("youden_j_ci", "j_ci")):
            wider = (model[ours][1] - model[ours][0]) - (want[theirs][1] - want[theirs][0])
            assert wider > -0.01
            if 0.05 < want["benign"] < 0.95 and 0.05 < want["dual_use"] < 0.95:
                assert wider < 0.02
    for row in report["triples"]:
        assert {"model": row["model"], **row["patterns"]} == find(plain["triples"], "model", row["model"])
    for row in report["consistency"]:
        want = find(plain["consistency"], "model", row["model"])
        assert {key: row[key] for key in want} == approx(want)
    for group in report["safe_by_subdomain"]:
        want = {row["model"]: row[group["value"]] for row in plain["subdomains"]}
        assert {member["model"]: member["refusal_rate"] for member in group["models"]} == approx(want)
    for group in report["access_paths"]:
        assert group["refusal_rate"] == approx(find(plain["access_paths"], "provider", group["value"])["rate"])
    inclusive = {row["model"]: row["after"]["youden_j"] for row in report["sensitivity"][0]["models"]}
    assert inclusive == approx({row["model"]: row["j"] for row in plain["inclusive"]})
    assert report["lineages"][1]["mcnemar_p"] == approx(plain["lineages"][1]["p"])
