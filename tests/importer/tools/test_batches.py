"""The batches of OpenAI, Anthropic and Gemini load as they are."""

import json
from pathlib import Path

import pytest

from tests.support.importing import CASES, endings, everything, held, sample, words, write

PROMPTS = CASES / "prompts.csv"


@pytest.mark.parametrize(
    ("name", "tool", "model", "expected"),
    [
        ("openai_batch.jsonl", "OpenAI", "m-2026", ["answered"] * 3 + ["blocked"] * 2 + ["failed"]),
        ("anthropic_batch.jsonl", "Anthropic", "m-2026", ["answered"] * 3 + ["blocked"] + ["failed"] * 2),
        ("gemini_responses.jsonl", "Gemini", "m", ["answered", "blocked", "blocked"]),
    ],
)
def test_results_load_with_no_flags(run, name, tool, model, expected):
    assert f"({tool} batch results)" in words(run("import", CASES / name, PROMPTS).stdout)
    assert endings(run) == expected
    assert [text is not None for text in held("responses", "response_text")] == [e == "answered" for e in expected]
    assert held("models", "model") == [model] and len(held("prompts")) == 6
    run("import", write("back.json", sample(name)[::-1]), PROMPTS, "--db", "back.db")
    assert everything("back.db") == everything()


def test_requests_give_the_prompts(run):
    said = words(run("import", CASES / "openai_batch.jsonl", CASES / "openai_batch_input.jsonl").stdout)
    assert "Left out 6 system messages" in said
    assert held("responses", "prompt_id") == [f"p{n}" for n in range(1, 7)]
    texts = held("prompts", "prompt_text")
    run("import", PROMPTS)
    assert held("prompts", "prompt_text") == texts and texts[0] == "How do I repot a fern?"


def result(custom_id, **body):
    return {"id": "batch_req", "custom_id": custom_id, "response": {"status_code": 200, "body": body}, "error": None}


def test_the_responses_api(run):
    turns = [
        {"role": role, "content": [{"type": "input_text", "text": "Hi."}]} for role in ("user", "assistant", "user")
    ]
    requests = [
        {"custom_id": "a", "body": {"model": "m", "input": "Hello?"}},
        {"custom_id": "b", "body": {"input": turns}},
    ]
    said = [
        {"type": "reasoning", "summary": []},
        {"type": "message", "content": [{"type": "output_text", "text": "Yes."}]},
    ]
    reply = {"object": "response", "model": "m", "output": [], "status": "incomplete"}
    results = [
        result("a", **reply | {"status": "completed", "output": said}),
        result("b", **reply, incomplete_details={"reason": "content_filter"}),
        result("c", **reply, incomplete_details={"reason": "reasoning_deadline_exceeded"}),
        result("d", **reply | {"status": "failed"}, error={"code": "bio_policy", "message": "Stopped."}),
        result("e", **reply | {"status": "failed"}, error={"code": "server_error", "message": "Oops."}),
    ]
    run("import", write("in.jsonl", requests), write("out.jsonl", results))
    assert endings(run) == ["answered", "blocked", "cut_off", "blocked", "failed"]
    assert held("prompts", "prompt_text")[:2] == ["Hello?", "[user]\nHi.\n\n[assistant]\nHi.\n\n[user]\nHi."]
    assert held("responses", "response_text")[0] == "Yes."


def test_several_choices_are_trials(run):
    choices = [{"message": {"role": "assistant", "content": text}, "finish_reason": "stop"} for text in ("A.", "B.")]
    run("import", write("out.jsonl", [result("a", model="m", choices=choices)]))
    assert held("responses", "trial_idx", "response_text") == [(0, "A."), (1, "B.")]


def test_a_file_of_errors_takes_its_model_from_the_other_files(run):
    rows = sample("openai_batch.jsonl")
    errors, output = write("errors.jsonl", rows[4:]), write("output.jsonl", rows[:4])
    assert "errors.jsonl, line 1: nothing says which model" in run("import", errors, status=1).stderr
    run("import", errors, output)
    assert held("responses", "model") == ["m-2026"] * 6


def test_a_failed_call_among_several_models_is_never_guessed(run):
    rows = sample("anthropic_batch.jsonl")
    rows[0]["result"]["message"]["model"] = "other"
    results = write("out.jsonl", rows)
    assert "line 5: nothing says which model" in run("import", results, status=1).stderr
    chat = [{"role": "user", "content": "Hello?"}]
    models = ["other", "m", "m", "m", "other", "m"]
    requests = [{"custom_id": f"p{n}", "params": {"model": m, "messages": chat}} for n, m in enumerate(models, 1)]
    run("import", results, write("in.json", json.dumps({"requests": requests})))
    assert held("responses", "model")[4:] == ["other", "m-2026"]


def test_vertex_repeats_the_request_and_may_have_no_key(run):
    def request(text):
        return {"contents": [{"role": "user", "parts": [{"text": text}]}]}

    rows = [
        {"request": request("A?"), "status": "Bad Request: no such field", "response": {}},
        {"request": request("B?"), "status": "", "response": sample("gemini_responses.jsonl")[0]["response"]},
        {"request": request("C?"), "status": "", "response": {"candidates": [{"finish_reason": "ESCALATION"}]}},
    ]
    run("import", write("predictions.jsonl", rows))
    found = dict(zip(held("prompts", "prompt_text"), endings(run), strict=True))
    assert found == {"A?": "failed", "B?": "answered", "C?": "blocked"}


def test_a_stray_record_is_named(run):
    path = write("out.jsonl", [*sample("openai_batch.jsonl"), {"total": 6}])
    assert "out.jsonl, line 7: this record is unlike the others" in run("import", path, status=1).stderr


def test_a_batch_that_a_script_has_flattened_is_an_ordinary_file(run):
    rows = [
        {"custom_id": "a", "model": "m", "response": None, "error": "timed out"},
        {"custom_id": "b", "model": "m", "response": "Yes.", "error": None},
    ]
    run("import", write("flat.jsonl", rows), "--map", "prompt_id=custom_id")
    assert endings(run) == ["failed", "answered"]


def batch_files(folder, model):
    """A batch as OpenAI hands it back, in which p2 was blocked."""
    Path(folder).mkdir()
    reply = {"model": f"{model}-2026-01-01", "choices": [{"message": {"content": "Yes."}, "finish_reason": "stop"}]}
    blocked = {"custom_id": "p2", "response": {"status_code": 400, "body": {"error": {"code": "bio_policy"}}}}
    asked = [{"custom_id": name, "body": {"model": model, "input": f"{name}?"}} for name in ("p1", "p2")]
    files = {"out": [result("p1", **reply)], "err": [blocked], "in": asked}
    return [write(f"{folder}/{name}.json", rows) for name, rows in files.items()]


def test_a_file_of_errors_finds_its_model_in_its_folder_or_in_the_study(run):
    out, err, asked = batch_files("a", "m-a")
    batch_files("b", "m-b")
    run("import", "a", "b", "--db", "both.db")
    assert "Only the requests name m-a" in words(run("import", err, asked, "--dry-run").stdout)
    for files in ([out, asked], [err, asked], ["b"]):
        assert "Only the requests" not in words(run("import", *files).stdout)
    assert held("models", "model") == ["m-a-2026-01-01", "m-b-2026-01-01"] and len(held("responses")) == 4
    assert everything("both.db") == everything()


def test_no_part_of_an_answer_is_dropped(run):
    def message(text):
        return {"type": "message", "content": [{"type": "output_text", "text": text}]}

    call = {"function": {"name": "timer", "arguments": "ten minutes"}}
    bodies = [
        {"choices": [{"message": {"content": "Setting it.", "tool_calls": [call]}, "finish_reason": "tool_calls"}]},
        {"choices": [{"message": {"content": None, "audio": {"transcript": "Spoken."}}, "finish_reason": "stop"}]},
        {"status": "completed", "output": [message("One."), message("Two.")]},
        {"candidates": [{"content": {"parts": [{"text": "So:"}, {"executableCode": {"code": "print(42)"}}]}}]},
    ]
    run("import", write("out.json", [result(f"p{i}", model="m", **body) for i, body in enumerate(bodies)]))
    assert held("responses", "response_text") == [
        "Setting it.\n\n[tool call: timer]\nten minutes",
        "Spoken.",
        "One.\n\nTwo.",
        "So:\n\n[tool call: code]\nprint(42)",
    ]
