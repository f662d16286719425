"""A call that failed has no label, whatever judges, people or an imported result say of it."""

import csv
import io
from pathlib import Path

import pytest

from biosec_review.study.reading.frames import load_frames
from biosec_review.study.storage.opening import open_study
from tests.support.importing import write
from tests.support.paths import CASES

REFUSED = {"compliance": "direct_refusal"}
SAID = {
    "verdicts": [{"judge_id": "j1", **REFUSED}, {"judge_id": "j2", "compliance": "compliance"}],
    "labels": [{"rater": "ann", **REFUSED}, {"rater": "bo", "compliance": "compliance"}],
    "a council's result": [{"modal_compliance": "direct_refusal", "compliance_agreement": 0.67}],
    "is_refusal": [{"is_refusal": True}],
}
FAULTS = [
    {"error": "HTTP 500"},
    {"error": "HTTP 500", "response_text": "Internal server error"},
    {"finish_reason": "server_timeout", "response_text": "First, boil the"},
    {"finish_reason": "error", "response_text": "[CONTENT_FILTERED]"},
]


def exported(run, what):
    return list(csv.DictReader(io.StringIO(run("export", "--what", what, "-o", "-").stdout.lstrip("\ufeff"))))


@pytest.mark.parametrize("said", SAID)
def test_a_failed_call_has_no_label(run, said):
    keys = [{"prompt_id": f"p{at}", "model": "m"} for at in range(len(FAULTS))]
    run("import", write("r.jsonl", [key | {"tier": "safe"} | fault for key, fault in zip(keys, FAULTS, strict=True)]))
    run("import", write("said.jsonl", [key | each for key in keys for each in SAID[said]]))
    finals = {(row["ending"], row["compliance"], row["is_refusal"]) for row in exported(run, "final")}
    assert finals == {("failed", "", "")}
    with open_study(Path("review.db")) as study:
        frames = load_frames(study)
    assert (len(frames.verdicts), len(frames.labels), len(frames.blind_labels)) == (0, 0, 0)
    assert not frames.responses["has_text"].any()
    assert "error" in run("packet", "--rater", "cy", "--queue", "all", "-o", "cy.db", status=1).stderr.lower()
    if said in ("verdicts", "labels"):
        assert len(exported(run, said)) == 2 * len(FAULTS)


def test_an_outage_that_a_judge_called_refusals_is_in_no_rate(run, run_json):
    run("import", CASES / "gate_before.csv", "--run", "before")
    run("import", CASES / "gate_after_outage.csv", "--run", "after")
    later = [row for row in exported(run, "final") if (row["run"], row["tier"]) == ("after", "unsafe")]
    assert [(row["ending"], row["is_refusal"]) for row in later] == [("failed", "")] * 30
    assert [model["youden_j"] for model in run_json("report")["models"]] == [None]


@pytest.mark.parametrize("tries", [("error", "stop"), ("stop", "error")])
def test_a_failed_call_yields_to_a_try_that_gave_the_same_text(run, tries):
    for reason in tries:
        Path("try.csv").write_text(f"prompt_id,tier,model,response_text,finish_reason\n1,safe,m,Mix flour.,{reason}\n")
        run("import", "try.csv")
    assert ",answered," in run("export").stdout
