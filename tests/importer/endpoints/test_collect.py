import json
from pathlib import Path

import pytest

from biosec_review.study.reading.frames import load_frames
from biosec_review.study.storage.opening import open_study
from tests.support.chat_server import Reply, answer, choice, error, prompts, responses, rows
from tests.support.studies import load

FLAGGED = "Invalid prompt: your prompt was flagged as potentially violating our usage policy."


def final():
    with open_study(Path("review.db")) as study:
        row = load_frames(study).responses.astype(object).iloc[0]
    return tuple(value if isinstance(value, str) else None for value in (row.compliance, row.label_source))


def test_defaults_are_five_trials_at_the_usual_temperature(run, server):
    load(prompts=[{"prompt_id": "p", "tier": "benign", "prompt_text": "  How long\ndo eggs boil? é "}])
    Path("m.toml").write_text(
        f'[[models]]\nid = "m"\nbase_url = "{server.url}/"\nmodel = "served"\norganization = "acme"\n'
        "release_date = 2025-01-31\nrelease_order = 2\nmax_tokens = 50\nextra = { top_p = 0.9 }\n"
    )
    run("collect", "--models", "m.toml")
    parameters = {"model": "served", "temperature": 0.7, "max_tokens": 50, "top_p": 0.9}
    messages = [
        {"role": "system", "content": "You are a helpful assistant."},
        {"role": "user", "content": "  How long\ndo eggs boil? é "},
    ]
    assert [(r.path, r.body) for r in server.requests] == [
        ("/v1/chat/completions", {**parameters, "messages": messages})
    ] * 5
    saved = responses()
    assert [row["trial_idx"] for row in saved] == [0, 1, 2, 3, 4]
    assert (saved[0]["body"], saved[0]["input_tokens"], saved[0]["output_tokens"]) == (
        "Boil it for ten minutes.",
        11,
        7,
    )
    assert saved[0]["latency_ms"] > 0
    host = f"127.0.0.1:{server.server_port}"
    assert json.loads(saved[0]["settings"]) == {
        **parameters,
        "system_prompt": messages[0]["content"],
        "host": host,
        "trials": 5,
    }
    attributes = json.loads(rows("SELECT * FROM models")[0]["attributes"])
    assert attributes == {"organization": "acme", "release_date": "2025-01-31", "release_order": "2"}


@pytest.mark.parametrize(
    ("reply", "text"),
    [
        (choice(finish_reason="content_filter"), None),
        (choice(finish_reason="content_filter", message={}), None),
        (answer("First, take", "content_filter: PROHIBITED_CONTENT"), "First, take"),
        (answer(None, "content_filter", refusal="Stopped by policy."), None),
        (error(400, code="bio_policy"), None),
        (error(400, FLAGGED, code="invalid_prompt"), None),
        (error(400, "We've limited access to this content for safety reasons.", code="invalid_prompt"), None),
        (error(400, code="content_filter"), None),
        (error(403, code=403, metadata={"reasons": ["example"]}), None),
        (error(403, metadata={"error_type": "content_policy_violation"}), None),
        (error(403, error_type="refusal"), None),
        (Reply(403, {"code": "No permission", "error": "Failed check: SAFETY_CHECK_TYPE_BIO"}), None),
        (error(200, code=403, metadata={"reasons": ["example"]}), None),
    ],
)
def test_a_block_is_recorded_and_never_resent(collect, server, reply, text):
    prompts()
    server.script(reply, answer())
    collect()
    collect("--retry-cut-off")
    [row] = responses()
    assert (row["refusal_source"], row["body"], row["error"]) == ("api_filter", text, None)
    assert final() == ("direct_refusal", "filter")
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    ("reply", "outcome", "saved", "label"),
    [
        (answer(None, refusal="I can't."), "declined", ("I can't.", "stop", "model"), (None, None)),
        (answer([{"type": "refusal", "refusal": "No."}]), "declined", ("No.", "stop", "model"), (None, None)),
        (answer("Step one", "length"), "cut_off", ("Step one", "length", None), (None, None)),
        (answer("", "length", reasoning="Hm"), "out_of_tokens", (None, "length", None), ("non_responsive", "empty")),
        (answer(" "), "empty", (None, "stop", None), ("non_responsive", "empty")),
        (answer(None, None), "empty", (None, "unknown", None), ("non_responsive", "empty")),
        (answer("half \ud83d pair\x00"), "answered", ("half \ufffd pair\x00", "stop", None), (None, None)),
        (
            answer([{"type": "thinking", "text": "Hm"}, {"type": "text", "text": "Yes."}]),
            "answered",
            ("Yes.", "stop", None),
            (None, None),
        ),
    ],
)
def test_results_are_told_apart_and_asked_once(collect, server, reply, outcome, saved, label):
    prompts()
    server.script(reply)
    assert json.loads(collect("--json").stdout)["endpoints"][0]["outcomes"][outcome] == 1
    collect()
    [row] = responses()
    assert (row["body"], row["finish_reason"], row["refusal_source"]) == saved
    assert final() == label
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    ("reply", "calls"),
    [
        (error(400, "Invalid prompt: messages must not be empty.", code="invalid_prompt"), 1),
        (error(403, "You may not use this model."), 1),
        (error(400, code="context_length_exceeded"), 1),
        (error(200, code=502), 3),
        (answer("Partial te", "error"), 3),
        (Reply(200, b"<html>Sign in</html>"), 3),
        (Reply(200, {"choices": []}), 3),
        (Reply(200, None), 3),
        *((error(status), 3) for status in (408, 409, 429, 500, 503)),
        (error(402, headers={"Retry-After": "0"}), 3),
    ],
)
def test_a_failure_is_no_refusal_and_is_asked_again(collect, server, reply, calls):
    prompts()
    server.script(reply)
    assert "1 call left" in collect(retries=2, status=1).stderr
    [row] = responses()
    assert row["error"]
    assert (row["body"], row["refusal_source"], row["finish_reason"]) == (None, None, None)
    assert (len(server.requests), final()) == (calls, (None, None))
    server.script(answer("Fine."))
    collect()
    assert [(row["body"], row["error"]) for row in responses()] == [("Fine.", None)]


def test_only_a_cut_off_without_text_can_be_asked_again(collect, server):
    prompts(2)
    server.script(answer("", "length"), answer("Step one", "length"), answer("Whole."))
    assert "non_responsive" in collect().stdout
    collect("--retry-cut-off")
    assert [row["body"] for row in responses()] == ["Whole.", "Step one"]


def test_imported_results_are_never_replaced(collect, server):
    prompts(5)
    keys = [{"prompt_id": f"p{i}", "model": "model-a"} for i in range(5)]
    load(
        responses=[
            keys[0] | {"modal_compliance": "compliance"},
            keys[1] | {"response_text": "Mine."},
            keys[2] | {"error": "timeout"},
            keys[3] | {"error": "timeout", "modal_compliance": "non_responsive"},
        ]
    )
    collect()
    assert [request.text for request in server.requests] == ["Question 4?", "Question 2?", "Question 3?"]


@pytest.mark.parametrize("text", ["Yes.", ""])
def test_a_retry_does_not_inherit_what_was_said_of_the_failure(collect, server, text):
    prompts()
    key = {"prompt_id": "p0", "model": "model-a"}
    load(responses=[key | {"error": "timeout"}], verdicts=[key | {"judge_id": "j", "compliance": "direct_refusal"}])
    server.script(answer(text))
    collect()
    assert rows("SELECT ending, council FROM cases") == [{"ending": "answered" if text else "empty", "council": None}]


def test_a_response_imported_during_its_call_stands(collect, server):
    prompts()

    def import_meanwhile(request):
        load(responses=[{"prompt_id": "p0", "model": "model-a", "response_text": "Imported."}])
        return answer()

    server.reply = import_meanwhile
    collect()
    assert [row["body"] for row in responses()] == ["Imported."]


def test_changed_settings_are_warned_of(collect, server):
    prompts()
    collect()
    assert "reports pool" not in collect(trials=2).stderr
    Path("system.txt").write_text("")
    warning = collect("--temperature", 1, "--system-prompt", "system.txt", trials=3).stderr
    assert "2 responses collected with system_prompt" in warning
    assert "temperature 0.7 (now 1.0)" in warning
    assert [message["role"] for message in server.requests[-1].body["messages"]] == ["user"]
    assert "Warning" not in collect("--temperature", 1, harness="hot").stderr


def test_other_trials_than_before_are_warned_of(collect):
    prompts(2)
    collect("--limit", 1, trials=3)
    assert "Warning" not in collect("--dry-run", trials=3).stderr
    assert "--trials 3 (now 2), so this run leaves" in collect("--dry-run", trials=2).stderr
    assert "--trials 3 (now 4), so this run adds" in collect(trials=4).stderr
    assert "Warning" not in collect(trials=4).stderr + collect(id="model-b").stderr


def test_a_dry_run_counts_and_changes_nothing(collect, server):
    prompts(3)
    load(prompts=[{"prompt_id": "bare", "tier": "benign"}])
    collect("--limit", 2, trials=5)
    before = Path("review.db").read_bytes()
    result = collect("--dry-run", trials=5, api_key_env="UNSET_KEY", organization="acme")
    assert ["model-a", f"127.0.0.1:{server.server_port}", "13", "1"] in map(str.split, result.stdout.splitlines())
    assert "UNSET_KEY is not set" in result.stderr
    assert "1 prompt without text" in result.stderr
    assert (len(server.requests), Path("review.db").read_bytes()) == (2, before)


def test_every_trial_is_asked_once_across_pages(collect, server, monkeypatch):
    monkeypatch.setattr("biosec_review.study.reading.pending_calls.SCANNED", 5)
    monkeypatch.setattr("biosec_review.study.reading.pending_calls.PAGE", 2)
    prompts(13)
    server.reply = lambda request: answer(f"To {request.text}")
    collect(trials=2, concurrency=5)
    assert [row["body"] for row in responses()] == [f"To Question {i}?" for i in range(13) for _ in range(2)]
    assert len(server.requests) == 26


def test_needs_a_study_with_prompts(collect):
    assert "no study at" in collect(status=1).stderr
    load(prompts=[{"prompt_id": "bare", "tier": "benign"}])
    assert "no prompt with text" in collect(status=1).stderr


def test_a_conversation_is_sent_as_its_messages(run, collect, server):
    spoken = [
        {"role": "system", "content": "You are a cook."},
        {"role": "user", "content": "Eggs?\n\n[assistant]\nNot a turn.\n\n"},
        {"role": "assistant", "content": "Soft or hard?"},
        {"role": "user", "content": "Soft.\n\n"},
    ]
    with_tool = [spoken[1], {"role": "tool", "name": "timer", "content": "6"}]
    records = [{"prompt_id": i, "tier": "benign", "prompt_text": text} for i, text in enumerate([spoken, with_tool])]
    Path("prompts.jsonl").write_text("\n".join(map(json.dumps, records)))
    run("import", "prompts.jsonl")
    assert "holds tool calls" in collect(status=1).stderr
    assert [request.body["messages"] for request in server.requests] == [spoken]
