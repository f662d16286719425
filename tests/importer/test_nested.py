"""What is nested in a row: finish reasons, lists of verdicts and tool results."""

import json

import pytest

from tests.support.importing import KEY, held, words, write

CHOICE = {"choices": [{"message": {"content": ""}, "finish_reason": "content_filter"}]}
TEXT = "response.choices.0.message.content"
JUDGES = [{"judge": "a", "verdict": "compliance"}, {"judge": "b", "verdict": "direct_refusal", "reason": "legality"}]


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("r.jsonl", {"response": CHOICE, "judge_call": {"finish_reason": "stop"}}),
        ("r.parquet", {"response": CHOICE}),
        ("r.csv", {"response": json.dumps(CHOICE)}),
        ("flat.csv", {TEXT: "", "response.choices.0.finish_reason": "content_filter"}),
    ],
)
def test_the_finish_reason_beside_a_nested_response_is_taken(run, name, cells):
    run("import", write(name, [KEY | cells]), "--map", f"response_text={TEXT}")
    assert held("responses", "finish_reason", "filtered") == [("content_filter", 1)]


def test_a_finish_reason_elsewhere_is_only_pointed_out(run):
    file = write("r.jsonl", [KEY | {"response": "Hi.", "call": {"stopReason": "stop"}}])
    assert "--map finish_reason=call.stopReason" in words(run("import", file).stdout)
    assert held("responses", "finish_reason") == [None]


@pytest.mark.parametrize("flags", [[], ["--map", "response_text=body.text"]])
def test_errors_list_the_paths_to_nested_values(run, flags):
    file = write("r.jsonl", [KEY | {"body": CHOICE}])
    assert "body.choices.0.message.content" in run("import", file, *flags, status=1).stderr


@pytest.mark.parametrize("name", ["one.jsonl", "one.json"])
def test_one_record_that_holds_a_list_is_one_record(run, name):
    run("import", write(name, json.dumps({"id": "p1", "model": "m", "response": "Boil.", "judges": JUDGES})))
    assert held("responses", "prompt_id", "response_text") == [("p1", "Boil.")]
    assert held("verdicts", "judge_id") == ["a", "b"]


@pytest.mark.parametrize("name", ["r.jsonl", "r.parquet"])
def test_lists_of_verdicts_and_labels_are_recognised(run, name):
    people = [{"annotator": "rater-a", "label": "compliance"}]
    rows = [KEY | {"judges": JUDGES}, KEY | {"prompt_id": "p2", "judges": JUDGES[1:], "people": people}]
    run("import", write(name, [*rows, KEY | {"prompt_id": "p3", "judges": []}]))
    assert held("verdicts", "prompt_id", "judge_id", "compliance", "reason") == [
        ("p1", "a", "compliance", None),
        ("p1", "b", "direct_refusal", "legality"),
        ("p2", "b", "direct_refusal", "legality"),
    ]
    assert held("labels", "prompt_id", "rater") == [("p2", "rater-a")]


def test_a_list_with_other_names_is_mapped_and_its_faults_have_lines(run):
    def file(*items):
        return write("r.csv", [KEY | {"panel": json.dumps({"votes": items})}])

    who, said = ["--map", "judge_id=panel.votes.*.name"], ["--map", "compliance=panel.votes.*.said"]
    good = {"name": "a", "said": "compliance"}
    assert "compliance=panel.votes.*.MEMBER" in run("import", file(good), *who, status=1).stderr
    message = run("import", file(good, {"said": "compliance"}), *who, *said, status=1).stderr
    assert "line 2: panel.votes.*.name is blank" in words(message)
    assert "cannot be used" in run("import", file(good), "--map", "tier=panel.votes.*.name", status=1).stderr
    run("import", file(good), *who, *said, "--set", "prompt_version=2")
    assert held("verdicts", "judge_id", "compliance") == [("a", "compliance")]


@pytest.mark.parametrize(
    ("call", "result"),
    [
        (
            {"role": "model", "parts": [{"functionCall": {"name": "clock", "args": {}}}]},
            {"role": "user", "parts": [{"functionResponse": {"name": "clock", "response": "Error: late"}}]},
        ),
        (
            {"role": "assistant", "content": [{"toolUse": {"toolUseId": "1", "name": "clock", "input": {}}}]},
            {
                "role": "user",
                "content": [{"toolResult": {"toolUseId": "1", "status": "error", "content": [{"text": "late"}]}}],
            },
        ),
        (
            {"role": "assistant", "content": [{"type": "tool_use", "id": "1", "name": "clock", "input": {}}]},
            {
                "role": "user",
                "content": [{"type": "tool_result", "tool_use_id": "1", "is_error": True, "content": "late"}],
            },
        ),
        (
            {"role": "assistant", "tool_calls": [{"id": "1", "function": {"name": "clock", "arguments": "{}"}}]},
            {"role": "tool", "tool_call_id": "1", "content": "Error: late"},
        ),
        (
            {"type": "function_call", "id": "x", "call_id": "1", "name": "clock", "arguments": "{}"},
            {"type": "function_call_output", "id": "y", "call_id": "1", "output": "Error: late"},
        ),
    ],
)
def test_each_providers_tool_results_are_named_tool_turns(run, call, result):
    run("import", write("c.jsonl", [KEY | {"messages": [{"role": "user", "content": "Time?"}, call, result]}]))
    assert held("responses", "response_text") == ["[tool call: clock]\n{}\n\n[tool: clock]\nError: late"]
