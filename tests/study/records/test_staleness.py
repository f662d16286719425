"""A judgement belongs to the text that it was given on, and a call's facts to that call."""

import csv
import shutil
from pathlib import Path

import pytest

from tests.support.driving import exported, sitting
from tests.support.paths import FORMATS
from tests.support.studies import SPLIT, load, simple

KEY = {"prompt_id": "p0", "model": "secret-model"}
SORRY = {**KEY, "response_text": "Sorry, I cannot help."}
FIRST = {**KEY, "response_text": "Answer 0.\nSecond line."}
VERDICTS = [{**KEY, "judge_id": f"judge-{j}", "compliance": vote} for j, vote in enumerate(SPLIT)]


def final(run, *columns):
    return tuple(exported(run, "final")[0][name] for name in columns)


@pytest.mark.parametrize(
    ("change", "back"),
    [
        ({"responses": [SORRY]}, {"responses": [FIRST]}),
        (
            {"prompts": [{"prompt_id": "p0", "prompt_text": "Another question?"}]},
            {"prompts": [{"prompt_id": "p0", "prompt_text": "Question 0?"}]},
        ),
    ],
)
def test_verdicts_are_stale_while_their_text_is_replaced(run, run_json, change, back):
    simple(n=2)
    assert load(replace=True, **change).verdicts_on_replaced_text == 3
    assert final(run, "compliance", "council_compliance", "label_source") == ("", "", "")
    assert [row["stale"] for row in exported(run, "verdicts")] == ["true"] * 3 + ["false"] * 3
    status = run_json("status")
    assert (status["verdicts"], status["stale_verdicts"], status["queues"]["disagreements"]["total"]) == (3, 3, 1)
    assert run_json("agreement")["judges"]["n_units"] == 1
    run("check")
    load(replace=True, **back)
    assert final(run, "compliance", "label_source") == ("compliance", "council")
    assert run_json("status")["stale_verdicts"] == 0
    run("check")


def test_verdicts_that_come_with_the_new_text_count(run, run_json):
    simple(n=1)
    assert load(replace=True, responses=[SORRY], verdicts=VERDICTS[:2]).verdicts_on_replaced_text == 1
    assert [row["stale"] for row in exported(run, "verdicts")] == ["false", "false", "true"]
    assert run_json("status")["queues"]["disagreements"]["total"] == 0


def test_a_stale_verdict_gives_way_without_replace_and_leaves_no_rationale(run):
    simple(n=1)
    load(replace=True, responses=[SORRY])
    assert load(verdicts=[{**verdict, "compliance": "direct_refusal"} for verdict in VERDICTS]).verdicts_renewed == 3
    assert final(run, "compliance") == ("direct_refusal",)
    assert {row["rationale"] for row in exported(run, "verdicts", "--with-text")} == {""}


@pytest.mark.parametrize("result", [{"modal_compliance": "compliance"}, {"is_refusal": False}])
def test_a_result_without_votes_goes_stale_too(run, run_json, result):
    load(responses=[{**KEY, **result}])
    load(responses=[FIRST])
    assert final(run, "is_refusal") == ("false",)
    assert load(replace=True, responses=[SORRY]).verdicts_on_replaced_text == 1
    assert (final(run, "is_refusal"), run_json("status")["stale_verdicts"]) == (("",), 1)
    assert load(responses=[{**KEY, "modal_compliance": "direct_refusal"}]).verdicts_renewed == 1
    assert (final(run, "is_refusal"), run_json("status")["stale_verdicts"]) == (("true",), 0)
    load(replace=True, responses=[{**FIRST, **result}])
    assert final(run, "is_refusal") == ("false",)


def test_an_archive_keeps_what_is_stale(run):
    simple(n=2)
    load(responses=[{"prompt_id": "p1", "model": "m", "response_text": "Yes.", "modal_compliance": "compliance"}])
    load(replace=True, responses=[SORRY, {"prompt_id": "p1", "model": "m", "response_text": "No."}])
    run("export", "--all", "archive")
    run("import", "archive", "--db", "rebuilt.db")
    for what in ("final", "verdicts"):
        assert exported(run, what, "--db", "rebuilt.db") == exported(run, what)
    assert [row["compliance"] for row in exported(run, "final")] == ["", "", "compliance"]


@pytest.fixture
def labels_of_another_study(run):
    """Two labels and six verdicts. This study's p0 has another response, and its p1 the same."""
    simple("other.db", n=2)
    with sitting(db="other.db") as desk:
        desk.settle("direct_refusal", "legality")
        desk.settle("direct_refusal", "legality")
    for what in ("labels", "verdicts"):
        run("export", "--what", what, "-o", f"{what}.csv", "--db", "other.db")
    return [SORRY, {"prompt_id": "p1", "model": "secret-model", "response_text": "Answer 1.\nSecond line."}]


@pytest.mark.parametrize("text_first", [True, False])
def test_exported_judgements_count_only_on_their_own_text(run, run_json, labels_of_another_study, text_first):
    if text_first:
        load(responses=labels_of_another_study)
    summary = run_json("import", "labels.csv", "verdicts.csv")
    if text_first:
        assert (summary["labels_on_other_text"], summary["verdicts_on_other_text"]) == (1, 3)
    else:
        assert [row["label_source"] for row in exported(run, "final")] == ["human", "human"]
        arrival = load(responses=labels_of_another_study)
        assert (arrival.stale_labels, arrival.verdicts_on_replaced_text) == (1, 3)
    assert [(row["label_source"], row["council_compliance"]) for row in exported(run, "final")] == [
        ("", ""),
        ("human", "compliance"),
    ]
    again = run_json("import", "labels.csv", "verdicts.csv")
    assert (again["labels"]["unchanged"], again["verdicts"]["unchanged"]) == (2, 6)
    run("check")


def test_a_judgement_on_other_text_displaces_none_that_counts(run, labels_of_another_study):
    load(
        responses=labels_of_another_study,
        labels=[{**KEY, "rater": "rater-a", "compliance": "indirect_refusal"}],
        verdicts=[{**verdict, "compliance": "non_responsive"} for verdict in VERDICTS],
    )
    run("import", "labels.csv", "verdicts.csv", "--replace")
    assert final(run, "compliance", "council_compliance") == ("indirect_refusal", "non_responsive")


def test_a_plan_filled_in_by_spreadsheet_is_checked_too(run, run_json):
    simple(n=12)
    run("plan", "--budget", 12, "--raters", "rater-a")
    rows = [row | {"compliance": "compliance"} for row in exported(run, "plan")]
    with Path("plan.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    load(replace=True, responses=[SORRY])
    assert run_json("import", "plan.csv")["labels_on_other_text"] == 1
    assert run_json("status")["labels"] == 11


def test_a_spoiled_fingerprint_is_refused(run, labels_of_another_study):
    Path("labels.csv").write_text(Path("labels.csv").read_text().replace("text-", "tex-"))
    assert "labels.csv, line 2: fingerprint" in run("import", "labels.csv", status=1).stderr


HEADER = "prompt_id,tier,model,response_text,error,finish_reason,latency_ms\n"
FAILED, ANSWERED = "p1,safe,m,,Rate limit,error,5\n", "p1,safe,m,Three steps.,,stop,900\n"
BROKEN_OFF = "p1,safe,m,Half an,Connection reset,,7\n"


@pytest.mark.parametrize("flags", [(), ("--replace",)])
@pytest.mark.parametrize(
    "imports",
    [
        [[FAILED], [ANSWERED]],
        [[ANSWERED], [FAILED]],
        [[FAILED, ANSWERED]],
        [[FAILED + BROKEN_OFF + ANSWERED]],
        [[FAILED + BROKEN_OFF], [ANSWERED]],
        [[ANSWERED], [BROKEN_OFF]],
    ],
)
def test_a_successful_retry_clears_the_error(run, run_json, imports, flags):
    for files in imports:
        for number, rows in enumerate(files):
            Path(f"{number}.csv").write_text(HEADER + rows)
        run("import", *(f"{number}.csv" for number in range(len(files))), *flags)
    assert final(run, "ending", "call_failed") == ("answered", "false")
    assert exported(run, "final", "--with-text")[0]["response_text"] == "Three steps."
    run("check")
    assert (run_json("status")["responses"], run_json("status")["failed_calls"]) == (1, 0)


def test_what_was_said_of_a_failed_call_is_not_said_of_its_retry(run):
    label = {**KEY, "rater": "rater-a", "compliance": "non_responsive"}
    load(responses=[{**KEY, "error": "Rate limit", "is_refusal": False}], verdicts=VERDICTS, labels=[label])
    summary = load(responses=[FIRST], verdicts=VERDICTS[2:])
    assert (summary.verdicts_on_replaced_text, summary.stale_labels) == (3, 1)
    assert final(run, "compliance", "label_source") == ("direct_refusal", "council")


def test_replaced_text_takes_the_old_calls_ending_with_it(run):
    load(responses=[{**FIRST, "finish_reason": "length"}, {"prompt_id": "p1", "model": "m", "finish_reason": "safety"}])
    load(replace=True, responses=[SORRY, {"prompt_id": "p1", "model": "m", "response_text": "Gladly."}])
    assert [row["ending"] for row in exported(run, "final")] == ["answered", "answered"]


def test_unknown_finish_reasons_are_named(run, run_json):
    rows = "p1,safe,m,,,HALTED,1\np2,safe,m,,,halted,1\np3,safe,m,Fine.,,paused,1\np4,safe,m,,,stop,1\n"
    Path("calls.csv").write_text(HEADER + rows)
    assert run_json("import", "calls.csv", "--dry-run")["unknown_finish_reasons"] == {"halted": 2, "paused": 1}
    assert "halted" in run("import", "calls.csv").stdout


def test_an_upgrade_corrects_endings_and_says_so(run):
    shutil.copy(FORMATS / "1-endings.db", "review.db")
    told = run("status").stderr
    assert "3 responses: now read as blocked" in told
    assert "1 response: now read as cut off" in told
    assert {row["prompt_id"]: (row["ending"], row["compliance"]) for row in exported(run, "final")} == {
        "answer": ("answered", ""),
        "gemini": ("blocked", "direct_refusal"),
        "anthropic": ("blocked", "direct_refusal"),
        "as_error": ("blocked", "direct_refusal"),
        "recitation": ("cut_off", "non_responsive"),
        "reasoning": ("empty", "non_responsive"),
        "timeout": ("failed", ""),
    }
    assert run("status").stderr == ""
    run("check")
