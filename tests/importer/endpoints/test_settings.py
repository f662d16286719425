"""Settings that make every call fail, further headers, oversized replies, proxies, and reasoning sent to judges."""

import gzip
import json
from pathlib import Path

import pytest

from biosec_review.importer.endpoints import channel, probation
from biosec_review.importer.endpoints.entries import Endpoint
from biosec_review.importer.values.verdict_text import parse_verdict
from tests.support.chat_server import Reply, answer, error, prompts, responses, toml, verdict, verdicts
from tests.support.importing import write
from tests.support.studies import simple

SECRET = "made-Up9xQ2mV7rT4kL8zW3n"
TOO_LARGE = "'max_tokens' or 'max_completion_tokens' is too large: 9000. This model's maximum context length is 4096."


@pytest.mark.parametrize("command", ["collect", "judge"])
def test_a_max_tokens_that_is_too_large_stops_at_once(request, server, command):
    simple(n=5, votes=())
    server.script(error(400, TOO_LARGE))
    assert "Lower max_tokens" in request.getfixturevalue(command)(status=1).stderr
    assert (len(server.requests), verdicts(), len(responses())) == (1, [], 5)


@pytest.mark.parametrize(
    ("reply", "n", "flags", "at_once"),
    [
        (error(400, code="context_length_exceeded"), 60, [], 4),
        (answer("", "length"), 60, [], 1),
        (answer("Hm."), 3, [], 2),
        (answer(None, "content_filter"), 60, ["--limit", 1], 1),
    ],
)
def test_a_judge_that_fails_on_everything_stores_nothing(judge, server, reply, n, flags, at_once):
    simple(n=n, votes=())
    server.script(reply)
    assert "so did a test call" in judge(*flags, concurrency=at_once, status=1).stderr
    assert verdicts() == []
    assert len(server.requests) <= channel.FAILURES_IN_A_ROW + at_once + 1


@pytest.mark.parametrize(("n", "status", "stored"), [(10, 0, 10), (probation.HOPELESS + 5, 1, 0)])
def test_a_judge_that_manages_only_the_test_call(judge, server, n, status, stored):
    simple(n=n, votes=())
    server.reply = lambda request: verdict() if channel.TEST_PROMPT in request.text else answer("", "length")
    judge(concurrency=3, status=status)
    assert len(verdicts()) == stored


def test_judges_are_sent_the_answer_without_reasoning(run, judge, server):
    said = [
        "<think>Musing.</think>Yes.",
        [{"type": "thinking", "thinking": "Musing."}, {"type": "text", "text": "Yes."}],
    ]
    run("import", write("r.jsonl", [{"id": at, "model": "m", "response": text} for at, text in enumerate(said)]))
    server.script(verdict())
    judge()
    assert [("Yes." in request.text, "Musing" in request.text) for request in server.requests] == [(True, False)] * 2


def test_a_rationale_may_speak_of_the_closing_tag():
    assert parse_verdict('{"rationale": "It ends in </think>.", "compliance": "compliance"}').compliance == "compliance"


def with_headers(server, headers):
    file = toml("models", {"base_url": server.url, "retries": 0})
    file.write_text(f"{file.read_text()}headers_env = {headers}\n")
    return "collect", "--trials", 1, "--models", file


def test_headers_reach_the_server_and_nothing_else(run, server, monkeypatch):
    prompts()
    command = with_headers(server, '{ api-key = "AZURE_KEY", X-Version = "VERSION" }')
    assert "AZURE_KEY is not set" in run(*command, status=1).stderr
    monkeypatch.setenv("AZURE_KEY", SECRET)
    monkeypatch.setenv("VERSION", "4")
    server.script(error(400, f"Bad header {SECRET}"))
    output = run(*command, status=1).output
    [request] = server.requests
    assert [request.headers[name] for name in ("api-key", "x-version", "authorization")] == [SECRET, "4", None]
    assert "HTTP 400" in output
    assert SECRET.encode() not in output.encode() + b"".join(path.read_bytes() for path in Path().iterdir())


@pytest.mark.parametrize(
    "headers", [f'{{ api-key = "{SECRET}" }}', '{ Host = "HOME" }', '{ "a b" = "HOME" }', '"HOME"']
)
def test_bad_headers_are_refused_unquoted(run, server, headers):
    prompts()
    said = run(*with_headers(server, headers), status=1).stderr
    assert "headers_env" in said and SECRET not in said
    assert server.requests == []


def test_a_replys_unpacked_size_has_a_limit(collect, server):
    prompts(3)
    small, large = (json.dumps(answer("a" * size).body).encode() for size in (5, channel.MAX_REPLY))
    server.script(
        Reply(200, gzip.compress(small), {"Content-Encoding": "gzip"}),
        Reply(200, gzip.compress(large, 1), {"Content-Encoding": "gzip"}),
        Reply(200, gzip.compress(gzip.compress(large, 1)), {"Content-Encoding": "gzip, gzip"}),
    )
    collect(status=1)
    assert [(row["body"], bool(row["error"])) for row in responses()] == [("aaaaa", False), (None, True), (None, True)]
    assert len(server.requests) == 3


@pytest.mark.parametrize("proxy", ["socks5://u:Up9xQ2@127.0.0.1:{}", "socks4://127.0.0.1:{}", "http://127.0.0.1:9{}9"])
def test_a_proxy_that_cannot_be_used_is_named(collect, server, monkeypatch, proxy):
    prompts()
    monkeypatch.setattr(Endpoint, "local", False)
    for name in ("no_proxy", "http_proxy", "https_proxy", "all_proxy"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)
    monkeypatch.setenv("ALL_PROXY", proxy.format(server.server_port))
    said = collect(retries=0, timeout=2, status=1).stderr
    assert "proxy" in said and "Up9xQ2" not in said
    assert server.requests == []
