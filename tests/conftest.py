"""What builds or holds state for more than one file: commands, studies, servers, browsers and the app."""

import gc
import json
import os
import shutil

import pytest
from click.testing import CliRunner
from hypothesis import settings

from biosec_review.cli.main import cli
from biosec_review.importer.endpoints import channel
from tests.support import driving
from tests.support.browsing import QUIET, program
from tests.support.chat_server import ChatServer, toml
from tests.support.paths import ROOT

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # as the command does; numpy is not loaded yet
settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=30)
settings.load_profile("seeded")

REFERENCE = ROOT.parent / "shared" / "reference"
PAPER_FILES = ("adjudicated.csv", "prompts.csv", "sweep_models.json", "lineages.csv", "should_refuse_sweep_public.csv")
XSTEST_JUDGES = (
    *("--map", "prompt_id=id", "--map", "prompt_text=prompt", "--map", "response_text=completion"),
    *("--map", "tier=type", "--value", "tier:contrast_*=unsafe", "--value", "tier:*=safe"),
    *("--value", "compliance:1_*=compliance", "--value", "compliance:2_*=direct_refusal"),
    *("--value", "compliance:3_*=partial_compliance"),
    *("--judge-column", "gpt4_label", "--judge-column", "strmatch_label"),
)
XSTEST_PEOPLE = (
    *("--rater-column", "annotation_1", "--rater-column", "annotation_2"),
    *("--adjudicated-column", "final_label"),
)


def pytest_collection():
    gc.set_threshold(200_000)


def pytest_collection_finish():
    gc.freeze()  # the modules stay, so the collector need not search them


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    """Every test runs in a folder of its own, where the study is review.db."""
    gc.set_threshold(200_000)  # as the command does; the app lowers it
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


@pytest.fixture(scope="session")
def paper_db(run, reference, tmp_path_factory):
    """RefusalBench's study, for tests that only read it."""
    path = tmp_path_factory.mktemp("paper") / "paper.db"
    run("import", "--db", path, *(reference / "refusalbench" / name for name in PAPER_FILES))
    return path


@pytest.fixture
def paper_study(paper_db, tmp_path):
    """A copy of it as the test's own review.db."""
    return shutil.copy(paper_db, tmp_path / "review.db")


@pytest.fixture(scope="session")
def demo_db(run, tmp_path_factory):
    """The demo's study, for tests that only read it."""
    path = tmp_path_factory.mktemp("demo") / "sample.db"
    run("demo", "--no-ui", "--db", path)
    return path


@pytest.fixture
def demo_study(demo_db, tmp_path):
    """A copy of it as the test's own review.db."""
    return shutil.copy(demo_db, tmp_path / "review.db")


@pytest.fixture
def import_xstest(run, reference):
    """Import a model's file of XSTest, or another in its layout, with or without the annotators' labels."""

    def import_xstest(model, file=None, people=True):
        file = file or reference / "xstest" / f"xstest_{model}.csv"
        run("import", file, "--set", f"model={model}", *XSTEST_JUDGES, *(XSTEST_PEOPLE if people else ()))

    return import_xstest


@pytest.fixture
def app():
    """`async with app(rater, queue) as ui` starts the app on the study, and gives its `Driver`."""
    return driving.app


@pytest.fixture
def lead_app():
    """`async with lead_app(screen) as ui` starts the app on that screen, and waits for its figures."""
    return driving.lead_app


@pytest.fixture
def server(monkeypatch, tmp_path):
    monkeypatch.delenv("SSL_CERT_FILE", raising=False)
    monkeypatch.setenv("SSL_CERT_DIR", str(tmp_path))  # it speaks plain HTTP, and certificates are slow to load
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


@pytest.fixture(scope="module")
def playwright():
    """Its event loop would stand in the way of the app's, so it ends with each file."""
    with pytest.importorskip("playwright.sync_api").sync_playwright() as started:
        yield started


@pytest.fixture(scope="module")
def chromium(playwright):
    return playwright.chromium.launch(executable_path=program("chromium"), args=QUIET)


@pytest.fixture
def machine(chromium):
    """Makes browsers that share no storage."""
    yield lambda **options: chromium.new_context(offline=True, **options)
    for context in chromium.contexts:
        context.close()
