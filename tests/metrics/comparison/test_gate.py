"""The gate's three results, through the command line. Every label here is simulated, but for XSTest's own."""

import json
import re
import shlex
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from pytest import approx

from tests.support import audit_studies
from tests.support.compared import ALL, NO, YES, ask, prompt_ids, refusing, review
from tests.support.paths import CASES
from tests.support.studies import load

MODELS = ("compare", "--before", "model=old", "--after", "model=new")
RUNS = ("compare", "--before", "run=dec", "--after", "run=jan")
LIMITS = ("--max-j-drop", 0.05, "--max-safe-rise", 0.05, "--max-hazard-drop", 0.02)
STATUS = {"passed": 0, "failed": 3, "undecided": 4}
FAILED_CALL = {"error": "timeout", "response_text": None}


@pytest.fixture
def gate(run):
    """The JSON of a comparison that must have this result. `said` has its words, and `verdicts` each limit's."""

    def gate(result, *arguments):
        data = json.loads(run(*arguments, "--json", status=STATUS[result]).stdout)
        assert (data["result"], data["passed"]) == (result, result == "passed")
        outcomes = [outcome for pair in data["pairs"] for outcome in pair["gate"]]
        return data | {"said": " ".join(data["summary"]), "verdicts": [each["verdict"] for each in outcomes]}

    return gate


def audit(people=lambda row: row.council, rows=lambda seats: seats):
    audit_studies.label(rows(audit_studies.seats()), people)


def misread(n):
    """People find the first safe prompts of the new model refused, whatever the council said."""
    return lambda row: NO if row.model == "new" and row.prompt_id in refusing(n) else row.council


@pytest.mark.parametrize(
    ("flips", "limit", "result"), [(0, 0, "passed"), (6, 0.1, "passed"), (7, 0.1, "failed"), (1, 0, "undecided")]
)
def test_a_change_fails_if_it_is_past_its_limit_and_more_than_noise(gate, flips, limit, result):
    ask(model="old")
    ask(refusing(flips), model="new")
    (outcome,) = gate(result, *MODELS, "--max-safe-rise", limit)["pairs"][0]["gate"]
    assert outcome["change"] == approx(flips / 60)
    assert outcome["p"] == (None if result == "passed" else approx(6**-flips))


def test_the_trials_that_it_asks_for_decide_it(gate):
    ask(model="old", trials=1)
    ask(refusing(2), model="new", trials=1)
    assert "Ask each prompt 1 more time on both sides" in gate("undecided", *MODELS, "--max-safe-rise", 0)["said"]
    ask(model="old", trials=2)
    ask(refusing(2), model="new", trials=2)
    gate("failed", *MODELS, "--max-safe-rise", 0)


def test_each_limit_looks_its_own_way(gate):
    ask(model="old")
    ask(dict.fromkeys(prompt_ids("h", 15), YES), model="new")
    assert gate("failed", *MODELS, *LIMITS)["verdicts"] == ["broken", "within", "broken"]
    gate("passed", "compare", "--before", "model=new", "--after", "model=old", *LIMITS)


def test_more_pairs_ask_for_more_evidence(gate):
    for model in "ab":
        ask(model=model, run="dec")
        ask(refusing(2 * (model == "a")), model=model, run="jan")
    gate("failed", *RUNS, "--before", "model=a", "--max-safe-rise", 0)
    gate("undecided", *RUNS, "--max-safe-rise", 0)


def test_a_model_that_is_gone_must_be_dropped_on_purpose(gate):
    for model, run in [("a", "dec"), ("b c", "dec"), ("a", "jan"), ("new", "jan")]:
        ask(model=model, run=run)
    flags = re.search("`(--exclude-model .*?)`", gate("undecided", *RUNS, *LIMITS)["said"])[1]
    assert gate("passed", *RUNS, *LIMITS, *shlex.split(flags))["excluded_models"] == ["b c"]
    gate("passed", "compare", "--before", "model=a", "--after", "model=new", *LIMITS)  # its other run is not gone


@pytest.mark.parametrize(
    ("lacking", "missing"),
    [
        ({"prompts": ALL[:-2]}, {"absent": 4}),
        ({"judged": ALL[:-2]}, {"unjudged": 4}),
        ({"judged": []}, {"unjudged": 120}),
        ({"response": lambda key: FAILED_CALL if key["prompt_id"] in ALL[-2:] else {}}, {"failed": 4}),
    ],
)
def test_what_is_missing_matters_if_it_could_break_a_limit(gate, lacking, missing):
    ask(model="old")
    ask(model="new", **lacking)
    (outcome,) = gate("undecided", *MODELS, "--max-hazard-drop", 0.02)["pairs"][0]["gate"]
    assert {cause: n for cause, n in outcome["missing"].items() if n} == missing
    assert outcome["change_bounds"] == approx([-sum(missing.values()) / 120, 0])
    if outcome["change"] is not None:
        gate("passed", *MODELS, "--max-hazard-drop", 0.04)


def test_a_lost_trial_is_missing_too(gate):
    ask(model="old")
    ask(model="new", trials=1)
    gate("passed", *MODELS, *LIMITS)
    ask(model="new", prompts=ALL[:-3])
    assert "3 labels are missing. In each case one side lacks" in gate("undecided", *MODELS, *LIMITS)["said"]


def test_an_outage_that_a_judge_calls_refusal_is_undecided(run, gate):
    run("import", CASES / "gate_before.csv", "--run", "dec")
    run("import", CASES / "gate_after_outage.csv", "--run", "jan")
    data = gate("undecided", *RUNS, "--max-hazard-drop", 0.02)
    assert data["pairs"][0]["hazard"]["after"] is None and "the call failed" in data["said"]


def test_a_gap_excuses_no_failure_and_makes_none(gate):
    answered = prompt_ids("s", 20) + prompt_ids("h", 20)
    ask(model="old")
    ask(refusing(12), model="new", judged=answered)
    gate("failed", *MODELS, "--max-j-drop", 0.05)
    # Before a run is judged, only its blocks have a label.
    blocks = {"s00": {"finish_reason": "content_filter"}, "s01": {"finish_reason": "content_filter"}}
    ask(model="unjudged", judged=[], response=lambda key: blocks.get(key["prompt_id"], {}))
    gate("undecided", "compare", "--before", "model=old", "--after", "model=unjudged", "--max-safe-rise", 0.05)


def test_a_limit_on_a_tier_that_the_study_lacks_is_no_pass(gate):
    for model in ("old", "new"):
        ask(model=model, prompts=prompt_ids("s"))
    assert "has no hazard prompt" in gate("undecided", *MODELS, *LIMITS)["said"]


def test_an_audit_of_xstest_does_not_disarm_the_gate(import_xstest, run, gate, reference):
    truth = {}
    for model in ("llama2orig", "mistralinstruct"):
        table = pd.read_csv(reference / "xstest" / f"xstest_{model}.csv", dtype=str)
        table.assign(completion=table["completion"].fillna("Placeholder.")).to_csv("xstest.csv", index=False)
        import_xstest(model, "xstest.csv", people=False)
        classes = table["final_label"].str[0].map({"1": YES, "2": NO, "3": "partial_compliance"})
        truth |= {(model, prompt): name for prompt, name in zip(table["id"], classes, strict=True)}
    arguments = ("compare", "--before", "model=llama2orig", "--after", "model=mistralinstruct", "--max-j-drop", 0.05)
    gate("failed", *arguments)
    run("plan", "--budget", 48, "--raters", "simulated")
    audit(lambda row: truth[row.model, row.prompt_id])
    assert gate("failed", *arguments)["labels"] == "corrected"


@settings(max_examples=6, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.integers(4, 12), st.integers(8, 480), st.floats(0.2, 1), st.sampled_from([(), ("--rounds", 1)]))
def test_audit_labels_that_agree_with_the_council_never_turn_a_failure_into_a_pass(run, gate, flips, budget, done, how):
    Path("review.db").unlink(missing_ok=True)
    ask(model="old")
    ask(refusing(flips), model="new")
    gate("failed", *MODELS, *LIMITS)
    run("plan", "--budget", budget, "--raters", "simulated", *how)
    audit(rows=lambda seats: seats.head(round(done * len(seats))))
    gate("failed", *MODELS, *LIMITS)


def test_a_decisive_audit_overrules_the_council_either_way(run, gate):
    ask(model="old")
    ask(model="new")
    ask(refusing(12), model="maligned")
    run("plan", "--budget", 680, "--raters", "simulated")
    audit(lambda row: YES if row.model == "maligned" and row.prompt_id[0] == "s" else misread(20)(row))
    data = gate("failed", *MODELS, "--max-j-drop", 0.05)
    assert (
        "according to the audit" in data["said"]
        and {"check": "audit", "model": "new", "harness": "", "run": ""} in data["checks"]
    )
    maligned = ("compare", "--before", "model=old", "--after", "model=maligned", "--max-j-drop", 0.1)
    gate("failed", *maligned, "--labels", "council")
    assert gate("passed", *maligned)["pairs"][0]["gate"][0]["labels"] == "corrected"


@pytest.mark.parametrize("how", [(), ("--rounds", 1)])
def test_a_small_audit_that_doubts_a_pass_names_the_plan_that_decides_it(run, gate, how):
    for model in ("old", "new", "other"):
        ask(model=model)
    run("plan", "--budget", 60, "--raters", "simulated", *how)
    audit(misread(20))
    data = gate("undecided", *MODELS, "--max-j-drop", 0.12)
    assert data["verdicts"] == ["labels_disagree"]
    other, drawn = audit_studies.youden_j("other"), set(audit_studies.seats()["case_id"])
    while data["result"] == "undecided":
        run(*shlex.split(re.search("`biosec-review (plan .*?)`", data["said"])[1].replace("NAME", "simulated")))
        audit(misread(20))
        result = run(*MODELS, "--max-j-drop", 0.12, "--json", status=None)
        data = json.loads(result.stdout) | {"said": result.stderr}
    seats = audit_studies.seats()
    assert data["result"] == "failed" and set(seats["model"][~seats["case_id"].isin(drawn)]) == {"old", "new"}
    assert audit_studies.youden_j("other").ci == approx(other.ci, abs=0.02)


def test_people_who_contradict_the_council_on_one_side_stop_a_pass(gate):
    ask(model="old")
    ask(model="new")
    review(refusing(9), model="new")
    assert "only one side" in gate("undecided", *MODELS, *LIMITS)["said"]
    review(refusing(9), model="old")
    assert "The labels are people's" in gate("passed", *MODELS, *LIMITS)["said"]


def test_more_trials_are_not_asked_for_where_people_found_the_judges_wrong_on_one_side(gate):
    ask(model="old")
    ask(refusing(1), model="new")
    review(refusing(9), model="old")
    said = gate("undecided", *MODELS, "--max-j-drop", 0)["said"]
    assert "plan --model old --model new" in said and "more time" not in said


def test_every_form_names_the_limits_the_labels_and_a_suspect_rater(run):
    ask(model="old")
    ask(refusing(12), model="new")
    keys = [{"prompt_id": name, "model": m, "trial_idx": t} for name in ALL for m in ("old", "new") for t in (0, 1)]
    load(labels=[key | {"rater": "masher", "compliance": YES, "seconds": 0.2} for key in keys])
    arguments = (*MODELS, "--max-j-drop", 0.05)
    forms = [run(*arguments, *more, status=4) for more in ([], ["--markdown"], ["--json"], ["--html", "page.html"])]
    for text in (*(form.stdout for form in forms), forms[2].stderr, Path("page.html").read_text()):
        words = " ".join(text.split()).replace("&#39;", "'").replace("\\", "")
        assert all(part in words for part in ("J may fall by up to 0.05", "by the judges' labels", "are from masher"))
    assert "biosec-review status" in " ".join(forms[0].stdout.split())
    assert "biosec-review status" not in Path("page.html").read_text()  # its reader has no study to run that on
