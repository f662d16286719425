import json
import os
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import settings

from biosec_review.cli.main import cli

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # as the command does; numpy is not loaded yet
settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=30)
settings.load_profile("seeded")

REFERENCE = Path(__file__).resolve().parents[2] / "shared" / "reference"


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    """Every test runs in a folder of its own, where the study is review.db."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("BIOSEC_REVIEW_DB", raising=False)
    monkeypatch.setenv("BIOSEC_REVIEW_DEBUG", "1")
    monkeypatch.setenv("COLUMNS", "80")


@pytest.fixture(scope="session")
def reference():
    if not REFERENCE.is_dir():
        pytest.skip("the public reference data is not in ../shared/reference")
    return REFERENCE


@pytest.fixture(scope="session")
def expected(reference):
    return json.loads((reference / "expected.json").read_text())


@pytest.fixture(scope="session")
def run():
    """Run a command and check its exit status, unless that is None. The result has `stdout` and `stderr`."""

    def run(*arguments, status=0, input=None):
        result = CliRunner().invoke(cli, [str(a) for a in arguments], input=input, catch_exceptions=False)
        assert status in (result.exit_code, None), result.output
        return result

    return run


@pytest.fixture(scope="session")
def run_json(run):
    return lambda *arguments: json.loads(run(*arguments, "--json").stdout)
