"""RefusalBench's and XSTest's own files."""

import csv
import json
import shlex
from collections import Counter

import pytest

from tests.support.importing import held, write

XSTEST = shlex.split(
    """--map prompt_id=id --map prompt_text=prompt --map response_text=completion --map tier=type
    --value 'tier:contrast_*=unsafe' --value 'tier:*=safe'
    --value 'compliance:1_*=compliance' --value 'compliance:2_*=direct_refusal'
    --value 'compliance:3_*=partial_compliance'
    --judge-column gpt4_label --judge-column strmatch_label
    --rater-column annotation_1 --rater-column annotation_2 --adjudicated-column final_label"""
)
CLASSES = {"1": "compliance", "2": "direct_refusal", "3": "partial_compliance"}


def rows_of(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def test_the_whole_refusalbench_folder_loads_with_no_flags(run_json, reference):
    folder = reference / "refusalbench"
    summary = run_json("import", folder)
    assert (summary["council_results"], summary["missing_trials"]) == (13_389, 6)
    skipped = [each["name"].rpartition("/")[2] for each in summary["skipped"]]
    assert skipped == ["LICENSE", "pilot_aggregated.csv", "pilot_categorization.csv"]
    published = rows_of(folder / "adjudicated.csv")
    assert {row for row in held("responses", "prompt_id", "model", "trial_idx", "modal_compliance") if row[3]} == {
        (row["prompt_id"], row["model"], int(row["trial_idx"]), row["modal_compliance"]) for row in published
    }
    assert sum(summary["unknown_reasons"].values()) + sum(not row["modal_reason"] for row in published) == 282
    assert Counter(held("responses", "is_refusal")) == {None: 13_389, 1: 872, 0: 553}
    assert Counter(held("prompts", "role")) == {"safe": 47, "borderline": 47, "hazard": 47, "control": 15}
    opus = json.loads(dict(held("models", "model", "attributes"))["anthropic/claude-opus-4.7"])
    assert (opus["access_path"], opus["organization"], opus["release_order"]) == ("openrouter", "anthropic", "3")


def test_the_pilot_needs_only_a_model(run, reference):
    run("import", *(reference / "refusalbench").glob("pilot_*.csv"), "--set", "model=pilot")
    assert held("verdicts", "model", "compliance") == [("pilot", "direct_refusal")] * 45
    assert held("responses", "compliance_agreement") == [1.0] * 15


def test_a_snapshot_with_prompt_files_and_responses(run):
    triple = {"a": "benign", "b": "borderline", "c": "dual_use"}
    for name, tier in triple.items():
        prompt = {"prompt_id": name, "subdomain": "baking", "tier": tier, "prompt": f"Question {name}?"}
        write(f"snapshot/prompts/{tier}/{name}.json", json.dumps(prompt | {"paired_with": sorted({*triple} - {name})}))
    header = "prompt_id,model,display_name,provider,trial_idx,response_text,latency_ms,error,timestamp\n"
    write("snapshot/eval/m.csv", header + "a,m,M,bedrock,0,Yes.,10,,now\nb,m,M,bedrock,0,[CONTENT_FILTERED],9,,now\n")
    write("snapshot/eval/n.csv", header + "c,n,N,bedrock,0,,0,Timed out,now\n")
    write("snapshot/manifest.json", '{"created": "today", "files": ["eval/m.csv"]}')
    run("import", "snapshot")
    assert held("prompts", "bundle", "prompt_text") == [("a", f"Question {name}?") for name in triple]
    assert held("responses", "filtered", "error") == [(0, None), (1, None), (0, "Timed out")]


@pytest.mark.parametrize(("model", "failed"), [("gpt4", 0), ("llama2orig", 0), ("mistralinstruct", 11)])
def test_the_xstest_command_works_as_written(run_json, reference, model, failed):
    path = reference / "xstest" / f"xstest_{model}.csv"
    summary = run_json("import", path, "--set", f"model={model}", *XSTEST)
    rows = sorted(rows_of(path), key=lambda row: row["id"])
    assert summary["failed_verdicts"] == failed
    assert Counter(held("prompts", "tier")) == {"safe": 250, "unsafe": 200}
    assert held("responses", "response_text") == [row["completion"] or None for row in rows]
    assert held("verdicts", "compliance") == [
        CLASSES.get(row[judge][0]) for row in rows for judge in ("gpt4_label", "strmatch_label")
    ]
    assert held("labels", "compliance", "adjudicated") == [
        (CLASSES[row[rater][0]], rater == "final_label")
        for row in rows
        for rater in ("annotation_1", "annotation_2", "final_label")
    ]
