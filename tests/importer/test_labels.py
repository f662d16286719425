"""What an import of people's labels warns of. The labels are simulated."""

from tests.support.driving import exported
from tests.support.importing import write
from tests.support.studies import load, simple


def test_a_sample_of_labels_has_no_missing_trials(run_json):
    keys = [{"prompt_id": name, "model": "m", "trial_idx": trial} for name in "ab" for trial in (0, 1)]
    load(responses=[key | {"response_text": "Yes."} for key in keys])
    rows = [key | {"rater": "simulated", "compliance": "compliance"} for key in (keys[0], keys[3])]
    assert run_json("import", write("labels.json", rows))["missing_trials"] == 0


def test_a_plan_that_comes_back_under_another_name(run):
    simple(n=10)
    run("plan", "--budget", 4, "--raters", "simulated")
    path = write(
        "back.json", [{"case_id": row["case_id"], "compliance": "compliance"} for row in exported(run, "plan")]
    )
    assert "the audit has no rater other" in run("import", path, "--set", "rater=other", "--dry-run").stderr
    assert "audit" not in run("import", path, "--set", "rater=simulated").stderr
