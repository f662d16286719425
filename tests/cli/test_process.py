"""Signals and standard streams, on the real command."""

import json
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from tests.support.importing import KEY, held, write
from tests.support.paths import ROOT

COMMAND = [sys.executable, "-m", "biosec_review"]


@pytest.fixture
def study(run):
    run("import", write("a.csv", [KEY | {"response_text": "Boil it.", "tier": "benign"}]))


def shell(line):
    return subprocess.run(["sh", "-c", f'"$@" {line}', "sh", *COMMAND], capture_output=True, text=True, timeout=60)


def hidden():
    return [path.name for path in Path().glob(".*") if not path.name.endswith("lock")]


def waiting_import(*before):
    process = subprocess.Popen([*before, *COMMAND, "import", "-"], stdin=subprocess.PIPE, stderr=subprocess.PIPE)
    while not hidden():
        assert process.poll() is None
        time.sleep(0.02)
    time.sleep(0.2)
    return process


@pytest.mark.parametrize("number", [signal.SIGHUP, signal.SIGTERM])
def test_a_signal_leaves_no_draft_and_gives_its_own_status(number):
    with waiting_import() as process:
        process.send_signal(number)
        assert process.wait(30) == -number
        assert process.stderr.read() == b""
    assert hidden() == []
    assert not Path("review.db").exists()


@pytest.mark.parametrize("arguments", [["--with-text", "-o", "out"], ["--all", "out"]])
def test_a_hang_up_leaves_no_part_of_an_export(study, arguments):
    script = (
        "import os, signal; from biosec_review.cli.main import main\n"
        "os.fsync = lambda _: signal.raise_signal(signal.SIGHUP); main()"
    )
    assert subprocess.run([sys.executable, "-c", script, "export", *arguments]).returncode == -signal.SIGHUP
    assert hidden() == []
    assert not Path("out").exists()


def test_nohup_still_ignores_a_hang_up():
    with waiting_import("nohup") as process:
        process.send_signal(signal.SIGHUP)
        process.communicate(json.dumps(KEY | {"response_text": "Boil it."}).encode(), timeout=30)
    assert held("responses", "response_text") == ["Boil it."]


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
class TestStreams:
    @pytest.mark.parametrize("redirection", [">&-", ">/dev/full"])
    @pytest.mark.parametrize("arguments", ["--help", "--version", "export", "status --help"])
    def test_lost_output_is_one_line_and_a_failure(self, study, arguments, redirection):
        result = shell(f"{arguments} {redirection}")
        assert result.returncode == 1
        assert len(result.stderr.splitlines()) == 1
        assert "standard output" in result.stderr

    @pytest.mark.parametrize("redirection", ["2>&-", "2>/dev/full", "<&- >&- 2>&-"])
    def test_lost_messages_change_neither_the_work_nor_the_status(self, study, redirection):
        assert shell(f"export -o out.csv {redirection}").returncode == 0
        assert len(Path("out.csv").read_text().splitlines()) == 2
        assert shell(f"--no-such-flag {redirection}").returncode == 2

    def test_closed_input_is_empty(self):
        result = shell("import - <&-")
        assert result.returncode == 1
        assert result.stderr == shell("import - </dev/null").stderr


@pytest.mark.parametrize("start", ["run_module('biosec_review'", "run_path('run.py'"])
def test_windows_is_told_of_wsl_before_anything_needs_unix(start):
    windows = "import runpy, subprocess, sys, venv; sys.platform = 'win32'; sys.modules['fcntl'] = venv.create = None"
    code = f"{windows}; runpy.{start}, run_name='__main__')"
    ended = subprocess.run([sys.executable, "-c", code, "--version"], capture_output=True, text=True, cwd=ROOT)
    [sentence] = ended.stderr.splitlines()
    assert "WSL" in sentence and (ended.returncode, ended.stdout) == (1, "")
