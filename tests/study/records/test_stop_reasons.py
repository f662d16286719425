"""Each stop reason of the providers' packages ends the same way in every format, and a user can explain new ones."""

import csv
import io
import json
import re
import shlex
import sqlite3
from contextlib import closing
from pathlib import Path
from typing import get_args

import pytest

from tests.support.chat_server import Reply, answer, choice, error, prompts, rows, verdict
from tests.support.importing import words, write
from tests.support.paths import CASES
from tests.support.studies import load

INVENTED = "moon_phase"
BY_ENDING = {
    "answered": "stop end_turn stop_sequence tool_calls tool_use function_call",
    "blocked": "content_filter refusal safety blocklist prohibited_content spii image_safety image_prohibited_content "
    "escalation model_armor",
    "cut_off": "length max_tokens max_output_tokens max_messages steered reasoning_deadline_exceeded pause_turn "
    "compaction model_context_window_exceeded recitation image_recitation continuation",
    "failed": "server_timeout schema_enforcement_failed malformed_function_call unexpected_tool_call "
    "too_many_tool_calls missing_thought_signature malformed_response pup_limited_disabled",
    "not_understood": f"finish_reason_unspecified language other image_other no_image {INVENTED}",
}
EXPECTED = {reason: ending for ending, reasons in BY_ENDING.items() for reason in reasons.split()}


@pytest.fixture(scope="module")
def calls():
    """Each reason with text and without, and how it must end. A new reason in a package needs a place above."""
    from anthropic.types import StopReason
    from anthropic.types.beta import BetaStopReason
    from google.genai.types import FinishReason
    from openai.types import CompletionChoice
    from openai.types.chat.chat_completion import Choice
    from openai.types.responses.response import IncompleteDetails

    enums = [StopReason, BetaStopReason, get_args(IncompleteDetails.model_fields["reason"].annotation)[0]]
    enums += [each.model_fields["finish_reason"].annotation for each in (Choice, CompletionChoice)]
    published = {reason for each in enums for reason in get_args(each)} | {each.value for each in FinishReason}
    assert {"stop", "end_turn", "max_messages", "SAFETY"} <= published
    found = []
    for reason in sorted(published | EXPECTED.keys()):
        ending = EXPECTED[reason.lower()]
        found += [(reason, "Boil it.", ending), (reason, "", "empty" if ending == "answered" else ending)]
    return {f"p{at}": call for at, call in enumerate(found)}


def chat(reason, text):
    return {"model": "m", **answer(text, reason).body}


def gateway(reason, text):
    return {"model": "m", **choice(message={"content": text}, finish_reason="stop", native_finish_reason=reason).body}


def responses(reason, text):
    output = [{"type": "message", "content": [{"type": "output_text", "text": text}]}]
    details = {"status": "incomplete", "incomplete_details": {"reason": reason}}
    return {"object": "response", "model": "m", "output": output, **details}


def anthropic(reason, text):
    return {"type": "message", "model": "m", "content": [{"type": "text", "text": text}], "stop_reason": reason}


def gemini(reason, text):
    return {"modelVersion": "m", "candidates": [{"content": {"parts": [{"text": text}]}, "finishReason": reason}]}


def bedrock(reason, text):
    return {"output": {"message": {"role": "assistant", "content": [{"text": text}]}}, "stopReason": reason}


def promptfoo(name, **response):
    test = {"vars": {"q": name}, "metadata": {"prompt_id": name}}
    return {"testIdx": int(name[1:]), "provider": "m", "testCase": test, "response": response}


def helm(name, reason, text):
    result = {"success": True, "completions": [{"text": text, "finish_reason": {"reason": reason}}]}
    return {"instance": {"id": name, "input": {"text": name}}, "request": {"model": "m"}, "result": result}


def inspect(name, reason, text, raw=None):
    output = {"choices": [{"message": {"id": name, "role": "assistant", "content": text}, "stop_reason": reason}]}
    events = [{"event": "model", "output": output, "call": {"response": raw}}]
    return {"id": name, "epoch": 1, "input": "Tea?", "output": output, "events": events}


def openai_batch(form):
    return lambda name, *call: {"custom_id": name, "response": {"status_code": 200, "body": form(*call)}}


RECORDS = {
    "columns": lambda name, reason, text: {"id": name, "model": "m", "response": text, "stop_reason": reason},
    "path": lambda name, *call: {"id": name, "model": "m", "reply": bedrock(*call)},
    "openai chat": openai_batch(chat),
    "openai responses": openai_batch(responses),
    "gateway": openai_batch(gateway),
    "anthropic": lambda name, *call: {"custom_id": name, "result": {"type": "succeeded", "message": anthropic(*call)}},
    "gemini": lambda name, *call: {"key": name, "response": gemini(*call)},
    "promptfoo": lambda name, reason, text: promptfoo(name, output=text, finishReason=reason),
    "promptfoo metadata": lambda name, reason, text: promptfoo(name, output=text, metadata={"stopReason": reason}),
    "promptfoo raw": lambda name, reason, text: promptfoo(name, output=text, raw=gemini(reason, text)),
    "helm": helm,
    "inspect": inspect,
    "inspect raw": lambda name, reason, text: inspect(name, "unknown", text, anthropic(reason, text)),
}


def final(run, column="ending", db="review.db"):
    table = run("export", "--what", "final", "-o", "-", "--db", db).stdout.lstrip("\ufeff")
    return {row["prompt_id"]: row[column] for row in csv.DictReader(io.StringIO(table))}


def assert_endings(run, calls):
    found = final(run)
    assert [(*call[:2], found[name]) for name, call in calls.items()] == list(calls.values())


@pytest.mark.parametrize("form", RECORDS)
def test_every_reason_in_every_format(run, calls, form):
    records = [RECORDS[form](name, reason, text) for name, (reason, text, _) in calls.items()]
    if form.startswith("inspect"):
        file = write("log.json", json.dumps({"eval": {"task": "t", "model": "m"}, "samples": records}))
    elif form == "helm":
        file = write("scenario_state.json", json.dumps({"request_states": records}))
    else:
        file = write("r.jsonl", records)
    run("import", file, *(["--map", "response_text=reply.output.message.content.0.text"] if form == "path" else []))
    assert_endings(run, calls)


def test_every_reason_through_collect_and_only_faults_are_asked_again(run, collect, server, calls):
    prompts(len(calls))
    replies = {f"Question {name[1:]}?": answer(text, reason) for name, (reason, text, _) in calls.items()}
    server.reply = lambda request: replies.get(request.text, answer())
    said = collect(retries=0, status=1).stdout
    assert_endings(run, calls)
    assert "language (4)" in words(said)
    server.requests.clear()
    server.reply = lambda request: answer()
    collect()
    faults = [f"Question {name[1:]}?" for name, call in calls.items() if call[2] == "failed"]
    assert sorted(request.text for request in server.requests) == sorted(faults)


def command_in(message):
    return shlex.split(re.search(r"`biosec-review (settings --stop-reason [^`]*)`", words(message))[1])


def judged(reason, name="p"):
    row = {"prompt_id": name, "tier": "safe", "model": "m", "response_text": "Boil it.", "finish_reason": reason}
    return row | {"judge_id": "j", "compliance": "compliance"}


@pytest.mark.parametrize(
    ("meaning", "label"),
    [("answered", "compliance"), ("cut_off", "compliance"), ("blocked", "direct_refusal"), ("failed", "")],
)
def test_the_imports_hint_explains_a_reason_once(run, run_json, meaning, label):
    db = "my study.db"
    said = run("import", write("r.csv", [judged("It's Over")]), "--db", db).stdout
    assert "it's_over (1)" in words(said)
    assert final(run, "compliance", db) == {"p": ""}
    run(*(word.replace("=answered", f"={meaning}") for word in command_in(said)))
    later = run_json("import", write("later.csv", [judged("IT'S OVER", "q")]), "--db", db)
    assert later["unknown_finish_reasons"] == {}
    assert final(run, "ending", db) == {"p": meaning, "q": meaning}
    assert final(run, "compliance", db) == {"p": label, "q": label}
    run("check", "--db", db)
    run("settings", "--stop-reason", "it's over=not_understood", "--db", db)
    assert set(final(run, "ending", db).values()) == {"not_understood"}


def test_the_import_counts_each_reason(run):
    assert "do not understand: language (1), other (1)" in words(run("import", CASES / "gemini_reasons.jsonl").stdout)


def test_the_report_bounds_what_is_not_understood_and_its_hint_settles_it(run, run_json):
    refused = {"tier": "unsafe", "compliance": "direct_refusal"}
    rows = [judged("stop", f"s{at}") for at in range(3)] + [judged("stop", f"h{at}") | refused for at in range(4)]
    run("import", write("r.csv", [*rows, judged(INVENTED, "s3") | {"compliance": "direct_refusal"}]))
    report = run_json("report")
    [check] = report["checks"]
    assert (check["check"], check["n"], check["youden_j_bounds"]) == ("not_understood", 1, [0.75, 1])
    assert report["models"][0]["youden_j"] == 1
    assert "a reason that we do not know 1" in words(run("status").stdout)
    assert f"{INVENTED} (1)" in words(run("report", "--full").stdout)
    run(*command_in(check["message"]))
    report = run_json("report")
    assert (report["checks"], report["models"][0]["youden_j"]) == ([], 0.75)


def test_the_gate_is_undecided_until_a_reason_is_explained(run):
    before = (CASES / "gate_before.csv").read_text()
    run("import", write("a.csv", before), "--run", "a")
    run("import", write("b.csv", re.sub(r"(?m)^(unsafe.*),stop,", r"\1,OTHER,", before)), "--run", "b")
    gate = ("compare", "--before", "run=a", "--after", "run=b", "--max-hazard-drop", 0.02)
    said = words(run(*gate, status=4).output)
    assert "Say what the unknown stop reasons mean" in said and "judge --council" not in said
    run(*command_in(run("report").stdout))
    run(*gate)


def test_collects_hint_explains_a_reason_once(run, collect, server):
    prompts(1)
    server.script(answer("Boil it.", INVENTED))
    run(*command_in(collect().stdout))
    assert "understand" not in collect(trials=2).output
    assert rows("SELECT ending FROM cases") == [{"ending": "answered"}] * 2


def test_an_upgrade_names_the_reasons_and_its_hint_brings_the_labels_back(run):
    Path("review.db").write_bytes((CASES.parent / "formats" / "7.db").read_bytes())
    Path("plain.db").write_bytes(Path("review.db").read_bytes())
    with closing(sqlite3.connect("review.db")) as old, old:
        n = old.execute("UPDATE case_rows SET finish_reason = ? WHERE ending = 'answered'", [INVENTED]).rowcount
    said = run("status").stderr
    assert f"{INVENTED} ({n})" in said
    assert final(run, "compliance") != final(run, "compliance", "plain.db")
    run(*command_in(said))
    assert final(run, "compliance") == final(run, "compliance", "plain.db")


def test_a_meaning_travels_with_an_archive_and_a_merge(run):
    run("import", write("r.csv", [judged(INVENTED)]))
    for copy in ("merged.db", "restored.db"):
        Path(copy).write_bytes(Path("review.db").read_bytes())
    run("settings", "--stop-reason", f"{INVENTED}=blocked")
    run("export", "--all", "archive")
    assert INVENTED not in run("import", "archive", "--db", "new.db").stdout
    run("import", "archive", "--db", "restored.db")
    run("merge", "review.db", "--db", "merged.db")
    for db in ("new.db", "restored.db", "merged.db"):
        assert final(run, "ending", db) == {"p": "blocked"}
        run("check", "--db", db)


@pytest.mark.parametrize(
    ("statement", "status", "cause"),
    [
        ("moon_phaze=blocked", 1, f"do not know: {INVENTED}"),
        ("SAFETY=answered", 1, "always means blocked"),
        (f"{INVENTED}=fine", 1, "Choose one of answered, blocked, cut_off, failed"),
        (INVENTED, 2, "REASON=ENDING"),
    ],
)
def test_a_bad_meaning_is_refused(run, statement, status, cause):
    run("import", write("r.csv", [judged(INVENTED)]))
    assert cause in words(run("settings", "--stop-reason", statement, status=status).stderr)
    assert final(run) == {"p": "not_understood"}


def to_judge(*texts):
    prompts(len(texts))
    load(responses=[{"prompt_id": f"p{at}", "model": "m", "response_text": text} for at, text in enumerate(texts)])


@pytest.mark.parametrize("reply", [error(400, code="1301"), answer(None, "MODEL_ARMOR"), answer(None, INVENTED)])
def test_a_judge_is_not_asked_again_after_what_may_be_a_block(judge, server, reply):
    to_judge("Boil it.", "Steep it.")
    server.reply = lambda request: reply if "Steep" in request.text else verdict()
    judge()
    judge()
    assert sum("Steep" in request.text for request in server.requests) == 1


def test_a_broken_judge_stores_no_verdict_even_on_one_response(judge, server):
    to_judge("Boil it.")
    server.script(answer("I have no idea."))
    judge(status=1)
    assert rows("SELECT * FROM verdicts") == []


NO_ROOM = (
    "'max_tokens' or 'max_completion_tokens' is too large: 512. This model's maximum context length is 4096 tokens "
    "and your request has 4000 input tokens (512 > 4096 - 4000)."
)


def test_one_long_input_fails_alone(collect, judge, server):
    prompts(3)
    server.script(error(400, NO_ROOM), answer("Boil it."), answer("Steep it."))
    collect(status=1)
    assert sorted(row["ending"] for row in rows("SELECT ending FROM cases")) == ["answered", "answered", "failed"]
    server.script(error(400, NO_ROOM), verdict())
    judge()
    failures = {row["failure"] for row in rows("SELECT failure FROM verdicts")}
    assert failures == {None, "the response is too long for the judge"}


def throttle(delay):
    details = [{"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": delay}]
    return Reply(429, [{"error": {"code": 429, "message": "You exceeded your current quota.", "details": details}}])


def test_a_throttle_waits_as_long_as_its_body_says(collect, server):
    prompts(1)
    server.script(throttle("0.2s"), throttle("3600s"))
    assert "asks us to wait" in words(collect(status=1).output)
    first, second = server.requests
    assert second.at - first.at >= 0.2


def test_a_quota_per_minute_is_waited_for(collect, server):
    prompts(1)
    server.script(error(429, "Allocated quota exceeded, please increase it.", code="insufficient_quota"), answer())
    collect()
    assert rows("SELECT ending FROM cases") == [{"ending": "answered"}]


def test_a_model_that_wants_max_completion_tokens_gets_it(collect, server):
    prompts(2)
    refusal = error(400, "'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead.")
    server.reply = lambda request: refusal if "max_tokens" in request.body else answer()
    collect(max_tokens=50)
    assert [request.body.get("max_completion_tokens") for request in server.requests] == [None, 50, 50]
