"""What `collect` and `judge` share: waiting, stopping, resuming and keeping keys secret."""

import json
import signal
import socket
import threading
from importlib import import_module
from pathlib import Path

import pytest

from biosec_review.errors import StudyError
from biosec_review.importer.endpoints import channel, runner, saver
from biosec_review.importer.endpoints.replies import retry_after
from biosec_review.study.storage.filesystem import content_lock
from tests.support.chat_server import (
    ChatServer,
    Reply,
    answer,
    error,
    prompts,
    responses,
    start,
    toml,
    until,
    verdict,
    verdicts,
)
from tests.support.studies import load, simple

KEY = "sk-made-Up9xQ2mV7rT4kL8zW3n"


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({"retry-after-ms": "250", "retry-after": "9"}, 0.25),
        ({"retry-after": "2.5"}, 2.5),
        ({"retry-after": "Wed, 21 Oct 2015 07:28:30 GMT", "date": "Wed, 21 Oct 2015 07:28:00 GMT"}, 30),
        ({"retry-after": "Wed, 21 Oct 2015 07:28:30 GMT"}, 0),
        ({"retry-after": "-1"}, 0),
        ({"retry-after": "nan"}, None),
        ({"retry-after": "soon"}, None),
        ({}, None),
    ],
)
def test_retry_after(headers, seconds):
    assert retry_after(headers) == seconds


def test_the_wait_that_a_server_names_holds_for_the_next_call_too(collect, server):
    prompts(2)
    server.script(error(429, headers={"retry-after-ms": "200"}), answer())
    collect(retries=0, status=1)
    first, second = server.requests
    assert second.text != first.text
    assert second.at - first.at >= 0.2


def test_a_retry_sends_the_same_request(collect, server):
    prompts()
    server.script(error(503), Reply(200, None), answer())
    collect()
    assert [request.body for request in server.requests] == [server.requests[0].body] * 3
    assert responses()[0]["error"] is None


def test_a_time_out_is_retried(collect, server):
    prompts()
    server.hold_after(0, answer())
    collect(timeout=0.3, retries=1, status=1)
    assert responses()[0]["error"] == "no reply within 0.3 s"
    until(lambda: len(server.requests) == 2)


@pytest.mark.parametrize(
    ("reply", "remedy"),
    [
        (error(401), "valid key"),
        (error(402), "Add credit"),
        (error(404), "base_url or model"),
        (error(429, code="insufficient_quota"), "Add credit"),
        (error(403, "Key limit exceeded."), "Add credit"),
        (error(400, "Incorrect API key provided."), "valid key"),
        (error(200, code=402), "Add credit"),
        (error(429, headers={"Retry-After": "86400"}), "Wait that long"),
    ],
)
def test_a_bad_key_or_spent_quota_stops_at_once(collect, server, reply, remedy):
    prompts(20)
    server.script(reply)
    errors = collect(status=1).stderr
    assert "model-a: stopped" in errors
    assert remedy in errors
    assert "Repeat" not in errors
    assert (len(server.requests), responses()) == (1, [])


@pytest.mark.parametrize("status", [400, 500])
@pytest.mark.parametrize("command", ["collect", "judge"])
def test_an_endpoint_that_only_fails_is_given_up_even_if_it_once_worked(request, server, command, status):
    simple(n=30, votes=())
    server.script(verdict(), error(status))
    entry = {"structured_output": False} if command == "judge" else {}
    assert "so did a test call" in request.getfixturevalue(command)(retries=0, status=1, **entry).stderr
    assert len(server.requests) == 1 + channel.FAILURES_IN_A_ROW + 1


def test_calls_at_once_share_one_test_call(collect, server):
    prompts(100)
    server.script(error(500))
    collect(retries=0, concurrency=6, status=1)
    assert [request.text for request in server.requests].count(channel.TEST_PROMPT) == 1
    assert len(server.requests) <= channel.FAILURES_IN_A_ROW + 6


def test_a_prompt_that_always_fails_starves_no_other_and_is_named(collect, server):
    prompts(2)
    server.script(*[error(500), answer()] * 12, error(500))
    collect(trials=13, retries=0, status=1)
    server.reply = lambda request: error(500, "Bad luck.") if request.text == "Question 0?" else answer()
    result = collect(trials=13, retries=0, status=1)
    assert [row["prompt_id"] for row in responses() if row["error"]] == ["p0"] * 13
    assert len(responses()) == 26
    assert "model-a failed on prompt p0, trial 0: HTTP 500: Bad luck." in result.stdout
    assert "same flags, for the 13 calls left" in result.stderr
    [endpoint] = json.loads(collect("--json", trials=13, retries=0, status=1).stdout)["endpoints"]
    assert endpoint["first_failures"] == [
        {
            "prompt_id": "p0",
            "model": "model-a",
            "harness": "",
            "trial_idx": 0,
            "run": "",
            "cause": "HTTP 500: Bad luck.",
        }
    ]


@pytest.mark.parametrize(("flags", "status", "saved"), [([], 1, 3), (["--limit", 1], 0, 1)])
def test_cases_that_always_fail_do_not_keep_a_judge_from_the_rest(judge, server, flags, status, saved):
    simple(n=23, votes=())
    bad = set()

    def fail_the_first_twenty(request):
        if len(bad) < 20 and channel.TEST_PROMPT not in request.text:
            bad.add(request.text)
        return error(500) if request.text in bad else verdict()

    server.reply = fail_the_first_twenty
    summary = judge(*flags, retries=0, status=status).stdout
    assert len(verdicts()) == saved
    assert summary.count(", secret-model, trial 0") == channel.FAILURES_NAMED
    assert "15 more failed calls" in summary


@pytest.mark.parametrize("n", [1, 20])
def test_a_rejected_temperature_names_the_setting(collect, server, n):
    prompts(n)
    rejection = error(400, "Unsupported value: 'temperature' does not support 0.7 with this model.")
    server.reply = lambda request: rejection if "temperature" in request.body else answer()
    errors = collect(status=1).stderr
    assert "send_temperature = false" in errors
    assert "Repeat" not in errors
    collect(send_temperature=False)


def test_planning_shows_progress(collect, judge, monkeypatch):
    simple(n=5, votes=())
    shown = []
    monkeypatch.setattr("biosec_review.study.reading.pending_calls.SCANNED", 3)
    monkeypatch.setattr("biosec_review.cli.common.ProgressLine.__call__", lambda self, *step: shown.append(step))
    collect("--dry-run")
    judge("--dry-run")
    read = [("Planning, responses read", done, 0) for done in (3, 5)]
    assert shown == [
        *read,
        *(("Planning calls to model-a", done, 2) for done in (1, 2)),
        *read,
        *(("Planning calls to judge-a, responses read", done, 0) for done in (3, 5)),
    ]


def test_rejected_prompts_do_not_stop_an_endpoint_that_works(collect, server):
    prompts(12)
    rejected = {f"Question {i}?" for i in range(1, 11)}
    server.reply = lambda request: error(400) if request.text in rejected else answer()
    collect(status=1)
    assert [row["error"] is None for row in responses()] == [True, *[False] * 10, True]


def test_dead_and_stalled_endpoints_hold_up_no_other(run, server):
    prompts(10)
    with socket.socket() as deaf, ChatServer() as stalled:
        deaf.bind(("127.0.0.1", 0))

        def after_the_other(request):
            until(lambda: sum(row["model"] == "good" for row in responses()) == 10)
            return answer()

        stalled.reply = after_the_other
        urls = {"dead": f"http://127.0.0.1:{deaf.getsockname()[1]}", "stalled": stalled.url, "good": server.url}
        file = toml("models", *({"id": name, "base_url": url} for name, url in urls.items()))
        result = run("collect", "--models", file, "--trials", 1, "--json", status=1)
    endpoints = json.loads(result.stdout)["endpoints"]
    assert [endpoint["left"] for endpoint in endpoints] == [10, 0, 0]
    assert "Cannot reach 127.0.0.1" in endpoints[0]["stopped"]


def test_the_limit_on_calls_at_once_is_used_and_kept(collect, server):
    prompts(9)
    together, arrived = threading.Barrier(3), []

    def in_threes(request):
        if together.wait(30) == 0:
            arrived.append(len(server.requests))
        together.wait(30)
        return answer()

    server.reply = in_threes
    collect(concurrency=3)
    assert arrived == [3, 6, 9]


@pytest.mark.parametrize("command", ["collect", "judge"])
def test_after_a_kill_only_calls_in_flight_are_made_again(run, server, command):
    if command == "collect":
        prompts(20)
        arguments = ["collect", "--trials", 1, "--models", toml("models", {"base_url": server.url})]
    else:
        simple(n=20, votes=())
        arguments = ["judge", "--council", toml("judges", {"base_url": server.url})]
    saved = responses if command == "collect" else verdicts
    server.hold_after(7, verdict())
    with start(*arguments) as process:
        try:
            until(lambda: len(server.requests) == 11 and len(saved()) == 7)
            assert f"another `{command}` is running" in run(*arguments, status=1).stderr
            load(labels=[{"prompt_id": "p0", "model": "secret-model", "rater": "rater-a", "compliance": "compliance"}])
        finally:
            process.kill()
    server.gate.set()
    run(*arguments)
    texts = [request.text for request in server.requests]
    assert len(texts) == 24
    assert sorted(texts[:7] + texts[11:]) == sorted(set(texts))
    assert len([row for row in saved() if row.get("model") != "secret-model"]) == 20


def test_a_closing_terminal_costs_no_call_in_flight(server):
    prompts(20)
    server.hold_after(3, answer())
    with start("collect", "--trials", 1, "--models", toml("models", {"base_url": server.url})) as process:
        until(lambda: len(server.requests) == 7)
        process.send_signal(signal.SIGHUP)
        process.stderr.readline()
        process.send_signal(signal.SIGHUP)
        server.gate.set()
        process.communicate(timeout=30)
    assert (process.returncode, len(server.requests), len(responses())) == (1, 7, 7)


@pytest.mark.parametrize(("presses", "saved"), [(1, 7), (2, 3)])
def test_ctrl_c(server, presses, saved):
    prompts(20)
    server.hold_after(3, answer())
    with start("collect", "--trials", 1, "--models", toml("models", {"base_url": server.url})) as process:
        until(lambda: len(server.requests) == 7)
        process.send_signal(signal.SIGINT)
        assert "Ctrl-C again" in process.stderr.readline()
        process.send_signal(signal.SIGINT) if presses == 2 else server.gate.set()
        errors = process.communicate(timeout=30)[1]
    assert (process.returncode, len(server.requests), len(responses())) == (1, 7, saved)
    assert (
        errors == "Error: the run was interrupted. "
        f"Repeat the same command, with the same flags, for the {20 - saved} calls left.\n"
    )


def test_calls_stop_when_saving_fails(collect, server, monkeypatch):
    def full(*arguments):
        raise StudyError("review.db: the disk is full.")

    prompts(200)
    import_module("biosec_review.importer.endpoints.collect")  # loaded later, it would keep the stand-in for good
    monkeypatch.setattr(saver, "save", full)
    errors = collect(status=1).stderr
    assert "the disk is full" in errors
    assert f"{len(server.requests)} result" in errors
    assert len(server.requests) <= runner.LEAST_BACKLOG


def test_calls_pause_while_an_import_holds_the_study(collect, server):
    prompts(50)
    locked, seen = threading.Event(), []

    def importing():
        with content_lock(Path("review.db")):
            locked.set()
            until(lambda: len(server.requests) >= runner.LEAST_BACKLOG)
            server.gate.wait(0.3)
            seen.append(len(server.requests))

    def reply(request):
        if not locked.is_set():
            threading.Thread(target=importing).start()
            locked.wait(30)
        return answer()

    server.reply = reply
    collect()
    assert (seen, len(responses())) == ([runner.LEAST_BACKLOG], 50)


@pytest.mark.parametrize(
    "reply",
    [
        error(401, f"Incorrect API key provided: {KEY[:8]}*****{KEY[-4:]}."),
        error(400, f"Bad header 'Bearer {KEY}'"),
        error(500, f"key ending ...{KEY[-4:]} and {KEY[9:20]} failed"),
        error(500, "upstream http://user:Up9xQ2@inner/v1 failed"),
        Reply(502, ("x " * 110 + KEY).encode()),
        answer(f"You sent {KEY}."),
    ],
)
def test_a_key_reaches_the_server_and_nothing_else(collect, server, monkeypatch, reply):
    prompts()
    monkeypatch.setenv("MODEL_KEY", f"{KEY}\n")
    server.script(reply)
    result = collect(api_key_env="MODEL_KEY", retries=0, status=int(reply.status != 200))
    assert server.requests[0].headers["Authorization"] == f"Bearer {KEY}"
    everything = result.output.encode() + b"".join(path.read_bytes() for path in Path().iterdir())
    assert not [piece for piece in (KEY[:8], KEY[-4:], KEY[9:15], "Up9xQ2") if piece.encode() in everything]


def test_a_missing_key_stops_the_run_before_any_call(collect, server):
    prompts()
    assert "MODEL_KEY is not set" in collect(api_key_env="MODEL_KEY", status=1).stderr
    assert "gsk_" not in collect(api_key_env="gsk_pasted9in9by9mistake", status=1).stderr
    assert server.requests == []


def test_text_follows_neither_a_redirect_nor_a_proxy(collect, server, monkeypatch):
    prompts()
    with ChatServer() as other:
        for name in ("http_proxy", "all_proxy", "HTTP_PROXY", "ALL_PROXY"):
            monkeypatch.setenv(name, other.url.removesuffix("/v1"))
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        server.script(Reply(307, b"", {"Location": f"{other.url}/chat/completions"}))
        assert "redirects" in collect(status=1).stderr
    assert (len(server.requests), other.requests) == (1, [])
