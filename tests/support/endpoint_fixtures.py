"""Fixtures that the tests of `collect` and `judge` import."""

import pytest

from biosec_review.importer.endpoints import channel
from tests.support.chat_server import ChatServer, toml


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr(channel, "FIRST_DELAY", 0.001)
    with ChatServer() as server:
        yield server


@pytest.fixture
def collect(run, server):
    """Run `collect` for one model, one call at a time. Keywords are settings of its entry."""

    def collect(*arguments, trials=1, status=0, **entry):
        file = toml("models", {"base_url": server.url, "concurrency": 1, **entry})
        return run("collect", "--models", file, "--trials", trials, *arguments, status=status)

    return collect


@pytest.fixture
def judge(run, server):
    def judge(*arguments, status=0, **entry):
        file = toml("judges", {"base_url": server.url, "concurrency": 1, **entry})
        return run("judge", "--council", file, *arguments, status=status)

    return judge
