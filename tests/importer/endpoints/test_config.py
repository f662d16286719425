import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from biosec_review.errors import InputError, ReviewError
from biosec_review.importer.endpoints.config import load_judges, load_models
from biosec_review.importer.endpoints.entries import Endpoint, JudgeEndpoint
from biosec_review.importer.endpoints.replies import ReplyKind, interpret

ENTRY = '[[judges]]\nid = "a"\nmodel = "m"\n'
VALID = ENTRY + 'base_url = "http://127.0.0.1:8080/v1"\n'


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (ENTRY, "c.toml, [[judges]] entry 1 (a): base_url is missing"),
        (VALID.replace('"a"', '" "'), "entry 1: id is missing"),
        (VALID.replace("= ", "=\xa0"), "no-break spaces"),
        (VALID + VALID, "entry 2 (a): an earlier entry has the same id"),
        (VALID + "concurency = 2", "Did you mean concurrency?"),
        (VALID + "concurrency = 0", "concurrency must be a whole number, from 1 to 256"),
        (VALID + "concurrency = true", "concurrency must be"),
        (VALID + "timeout = nan", "timeout must be"),
        (VALID + 'api_key = "hunter2"', "a key does not belong in a file"),
        (VALID + 'api_key_env = "sk-hunter2"', "not the key itself"),
        (VALID + "extra = { stream = true }", "extra cannot set stream"),
        (VALID + 'extra = { api_key = "hunter2" }', "cannot hold api_key"),
        (ENTRY + 'base_url = "https://me:hunter2@host.invalid/v1"', "holds credentials"),
        (ENTRY + 'base_url = "https://host.invalid/v1?key=hunter2"', "holds credentials"),
        (ENTRY + 'base_url = "localhost:8080"', "http:// or https://"),
        (ENTRY + 'base_url = "http://host.invalid:port"', "http:// or https://"),
        (VALID.replace("[[judges]]", "[judges]"), "double brackets"),
        (VALID.replace("judges", "judge"), "Did you mean judges?"),
        (VALID.replace("judges", "models"), "has no [[judges]] entry"),
        (VALID.replace('"a"', "“a”"), "line 2"),
    ],
)
def test_errors_name_the_place_and_quote_no_secret(text, message):
    Path("c.toml").write_text(text, encoding="utf-8")
    with pytest.raises(ReviewError) as caught:
        load_judges(Path("c.toml"))
    assert message in str(caught.value)
    assert "c.toml" in str(caught.value)
    assert "hunter2" not in str(caught.value)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_files_as_windows_saves_them(encoding):
    Path("c.toml").write_text(VALID, encoding=encoding, newline="\r\n")
    assert load_judges(Path("c.toml")) == [JudgeEndpoint(id="a", base_url="http://127.0.0.1:8080/v1", model="m")]


@pytest.mark.parametrize("tail", ["", "/", "/chat/completions"])
def test_the_address_keeps_its_query(tail):
    endpoint = Endpoint(id="a", base_url=f"https://host.invalid/v1{tail}?api-version=1", model="m")
    assert str(endpoint.url) == "https://host.invalid/v1/chat/completions?api-version=1"


def test_spellings_of_this_machine():
    local = ["localhost", "LOCALHOST.", "app.localhost", "127.0.0.2", "127.1", "0.0.0.0", "[::1]", "[::ffff:127.0.0.1]"]
    hosts = [*local, "localhost.invalid", "127.0.0.1.invalid", "192.0.2.1"]
    assert [host for host in hosts if Endpoint(id="a", base_url=f"http://{host}:1", model="m").local] == local


NAMES = st.sampled_from(["choices", "message", "content", "error", "code", "metadata", "usage", "finish_reason"])
BODIES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(NAMES, inner, max_size=4),
)


@given(st.sampled_from([200, 400, 403, 500]), BODIES)
def test_a_malformed_reply_is_never_a_block(status, body):
    reply = interpret(status, {}, json.dumps(body).encode())
    assert reply.kind is not ReplyKind.BLOCKED
    assert reply.error or (status, reply.kind) == (200, ReplyKind.ANSWER)


def test_a_models_facts_become_text_and_two_harnesses_are_two_entries():
    entry = VALID.replace("judges", "models")
    Path("c.toml").write_text(
        entry + 'release_date = 2026-01-31\nrelease_order = 2\nrole = ""\n' + entry + 'harness = "h"'
    )
    first, second = load_models(Path("c.toml"))
    assert first.attributes == {"release_date": "2026-01-31", "release_order": "2"}
    assert (first.config, second.config) == (("a", "", ""), ("a", "h", ""))


def test_every_faulty_setting_of_every_entry_is_named_at_once():
    entry = VALID.replace("judges", "models")
    Path("c.toml").write_text(entry + 'retries = "3"\nrelease_date = "soon"\n' + entry + "max_input_chars = 9")
    with pytest.raises(InputError) as caught:
        load_models(Path("c.toml"))
    places = [("entry 1", "retries"), ("entry 1", "release_date"), ("entry 2", "max_input_chars")]
    for problem, (place, setting) in zip(caught.value.problems, places, strict=True):
        assert place in problem
        assert setting in problem
