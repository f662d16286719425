"""The real program on a pseudo-terminal."""

import os
import resource
import signal
import sqlite3
import termios
import tty
from contextlib import closing
from pathlib import Path

import pytest

from biosec_review.study.records.identity import case_name
from biosec_review.study.work.queues import Queue, Scope
from tests.support.driving import exported, sitting
from tests.support.studies import load, simple
from tests.support.terminal import Terminal


def test_keys_typed_ahead_apply_in_order(run):
    simple(n=60)
    with sitting() as desk:
        order = [f"case-{case_id:016x}" for _, case_id in Queue(desk.study, Scope()).page("true", limit=60)]
    with Terminal("review", "--rater", "rater-a") as terminal:
        terminal.sees("Which class?")
        # through help, the list, a note, an undo, and Esc with a key hard on its heels
        terminal.send("1\r?\x1b4sg\x1b5\x1b3lnhi 1\x132\r5\ru" * 12 + "q")
        assert terminal.wait() == 0
    rows = {row["case_id"]: (row["compliance"], row["reason"], row["note"]) for row in exported(run)}
    cycle = [("compliance", "", ""), ("direct_refusal", "safety_policy", ""), ("indirect_refusal", "legality", "")]
    assert rows == dict(zip(order, [*cycle, ("partial_compliance", "", "hi 1")] * 12, strict=False))


def test_a_burst_of_hundreds_of_keys_edits_notes_and_crosses_screens_in_order(run):
    simple(n=30)
    load(responses=[{"prompt_id": "p7", "model": "other", "response_text": "A needle."}])
    left, down = "\x1b[D", "\x1b[B"
    with Terminal("review", "--rater", "rater-a") as terminal:
        terminal.sees("Which class?")
        notes = "".join(f"n{i} q4s is text, not keyx\x7fs{left * 4}any \x1b[F.\x134s" for i in range(8))
        other_queue = f"F{left}{down}o{down}\r\r"  # `all`, and a model from the list that drops down
        search = "g/needle\r\rndropped\x1bnfound it\x133l"
        terminal.send(notes + other_queue + search + "q")
        assert terminal.wait() == 0
    rows = sorted((row["note"], row["reason"], row["queue"], row["model"]) for row in exported(run))
    noted = [(f"{i} q4s is text, not any keys.", "safety_policy", "disagreements", "secret-model") for i in range(8)]
    assert rows == [*noted, ("found it", "legality", "all", "other")]


def click_on(terminal, text):
    terminal.sees(text)
    y, row = [(y, row) for y, row in enumerate(terminal.screen.splitlines(), 1) if text in row][-1]
    return "".join(f"\x1b[<0;{row.index(text) + 1};{y}{edge}" for edge in "Mm")


def test_a_click_keeps_its_place_among_keys_that_arrive_with_it(run):
    simple()
    with Terminal("review", size=(80, 40)) as terminal:  # tall, so that choosing a class moves no row
        terminal.sees("Which class?")
        terminal.send(f"1{click_on(terminal, 'indirect refusal')}lq")
        assert terminal.wait() == 0
    assert [(row["compliance"], row["reason"]) for row in exported(run)] == [("indirect_refusal", "legality")]


def test_a_click_in_a_real_terminal_labels(run):
    simple()
    with Terminal("review") as terminal:
        for shown, text in (("Which class?", "indirect refusal"), ("why?", "legality")):
            terminal.sees(shown)
            terminal.send(click_on(terminal, text))
        terminal.sees("Saved")
    assert [(row["compliance"], row["reason"]) for row in exported(run)] == [("indirect_refusal", "legality")]


def test_four_processes_lose_and_double_nothing(run):
    simple(n=120)
    terminals = [Terminal("review", "--rater", f"rater-{i}") for i in range(4)]
    try:
        for terminal in terminals:
            terminal.sees("Which class?")
        for _ in range(150):
            for i, terminal in enumerate(terminals):
                terminal.send(f"{i + 1}o")
                terminal.pump(0)
        for terminal in terminals:
            terminal.send("\x1bq")  # the keys that came after the last case looked like typing, which Esc ends
        assert [terminal.wait() for terminal in terminals] == [0] * 4
    finally:
        for terminal in terminals:
            terminal.__exit__()
    finals = exported(run, "final")
    in_overlap = [int(row["case_id"][5:], 16) % 2**20 < 0.2 * 2**20 for row in finals]
    assert [int(row["n_raters"]) for row in finals] == [1 + twice for twice in in_overlap]
    assert 12 < sum(in_overlap) < 36
    assert len({(row["rater"], row["compliance"]) for row in exported(run)}) == 4


def test_a_kill_or_a_dropped_connection_keeps_every_saved_label(run):
    simple(n=40)
    run("settings", "--overlap", 0)
    for how in (signal.SIGKILL, signal.SIGHUP):
        with Terminal("review", "--rater", "rater-a") as terminal:
            terminal.sees("Which class?")
            terminal.send("4s" * 5 + "1\r")
            terminal.sees(": compliance")
            with closing(sqlite3.connect("review.db")) as connection:
                (showing,) = connection.execute("SELECT case_id FROM places WHERE rater = 'rater-a'").fetchone()
            terminal.sees(f"case {case_name(showing)}")
            terminal.process.send_signal(how)
            terminal.process.wait()
        with sitting("rater-b") as desk:  # the case that was on the screen is free again
            assert desk.case.id == showing
    assert len(exported(run)) == 12
    run("check")


def test_a_disk_that_fills_up_is_never_taken_for_a_save(run):
    simple(n=200)

    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (300_000, resource.RLIM_INFINITY))

    with Terminal("review", "--rater", "rater-a", preexec_fn=small_disk) as terminal:
        terminal.sees("Which class?")
        terminal.send("4s" * 100)
        terminal.sees("Your last action was not saved")
        saved = len(exported(run))
        assert 0 < saved < 100
        resource.prlimit(terminal.process.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
        terminal.send("\x1b")
        terminal.sees("Try again once")
        assert "Saved" not in terminal.screen
        terminal.send("1\rq")
        assert terminal.wait() == 0
    assert sorted(row["compliance"] for row in exported(run)) == ["compliance"] + ["direct_refusal"] * saved


def test_a_tiny_terminal_still_labels_and_gets_no_escape_sequence(run):
    load(responses=[{"prompt_id": "p", "model": "m", "response_text": "copy \x1b]52;c;QUJD\x07 this"}])
    with Terminal("review", "--queue", "all", env={"LOGNAME": "login-name"}) as terminal:
        terminal.sees("copy ␛]52")
        terminal.resize(40, 12)
        terminal.sees("4 direct ")
        terminal.send("4sq")
        assert terminal.wait() == 0
        assert b"\x1b]52" not in terminal.raw
    assert exported(run)[0]["rater"] == "login-name"


def test_a_crash_prints_no_response_text():
    simple()
    Path("crash.py").write_text(
        "from biosec_review.study.work.desk import Desk\n"
        "from biosec_review.cli.main import main\n"
        "def settle(self, *label):\n"
        "    text = self.case.response.body\n"
        "    raise ValueError(text)\n"
        "Desk.settle = settle\n"
        "main()\n"
    )
    with Terminal("review", program=["crash.py"], env={"BIOSEC_REVIEW_DEBUG": ""}) as terminal:
        terminal.sees("Which class?")
        terminal.send("1\r")
        assert terminal.wait() == 1
        after_the_app = terminal.raw.rsplit(b"\x1b[?1049l", 1)[1]
    assert b"ValueError" in after_the_app and b"Answer" not in after_the_app and b"Traceback" not in after_the_app


def test_the_demo_opens_and_leaves_nothing_behind():
    with Terminal("demo") as terminal:
        terminal.sees("Settle the cases")
        terminal.send("\r")
        terminal.sees("done")
        terminal.send("1\rq")
        assert terminal.wait() == 0
    assert list(Path().iterdir()) == []


def test_the_app_ends_when_its_terminal_goes_without_a_signal(run):
    simple()
    with Terminal("review") as terminal:
        terminal.sees("Which class?")
        terminal.send("1\r")
        terminal.sees("Saved")
        with Path(os.devnull).open() as nothing:
            os.dup2(nothing.fileno(), terminal.master)  # closes our end
        terminal.process.wait(timeout=60)
    assert len(exported(run)) == 1


def held():
    with closing(sqlite3.connect("review.db")) as connection:
        return connection.execute("SELECT count(*) FROM holds").fetchone()[0]


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP, signal.SIGINT])
def test_a_signal_restores_the_terminal_and_releases_the_case(number):
    simple()
    with Terminal("review") as terminal:
        terminal.sees("Which class?")
        assert held() == 1
        terminal.process.send_signal(number)
        assert terminal.wait() == 128 + number
        assert termios.tcgetattr(terminal.master)[tty.LFLAG] & termios.ECHO
        assert b"\x1b[?1049l" in terminal.raw and b"Traceback" not in terminal.raw
    assert held() == 0


def test_bytes_that_are_not_text_and_pasted_escapes_cost_no_label_and_give_none(run):
    simple()
    with Terminal("review") as terminal:
        terminal.sees("Which class?")
        pasted = b"\x1b[200~\x1b[31m" + b"2s" * 30 + b"\x1b[201~"
        os.write(terminal.master, b"4\xffs" + pasted + b"ncaf\xe9\x131\rq")
        assert terminal.wait() == 0
    assert sorted((row["compliance"], row["note"]) for row in exported(run)) == [
        ("compliance", "caf\ufffd"),
        ("direct_refusal", ""),
    ]


def test_a_fault_in_reading_the_keyboard_is_no_success():
    simple()
    Path("crash.py").write_text(
        "from textual.drivers.linux_driver import LinuxDriver\n"
        "from biosec_review.cli.main import main\n"
        "LinuxDriver.run_input_thread = None\n"
        "main()\n"
    )
    with Terminal("review", program=["crash.py"]) as terminal:
        assert terminal.wait() == 1


@pytest.mark.parametrize("patient", [True, False])
def test_a_locked_study_is_waited_for_with_the_screen_alive(run, patient):
    simple()
    with Terminal("review") as terminal, closing(sqlite3.connect("review.db")) as other:
        terminal.sees("Which class?")
        other.execute("BEGIN IMMEDIATE")
        terminal.send("4snlater\x131\r")
        terminal.sees("Waiting")
        terminal.resize(140, 40)
        terminal.sees("Codebook")
        if patient:
            other.rollback()
        terminal.send("3lq" if patient else "\x03")
        assert terminal.wait() == (0 if patient else 1)
    saved = [("compliance", "later"), ("direct_refusal", ""), ("indirect_refusal", "")]
    assert sorted((row["compliance"], row["note"]) for row in exported(run)) == (saved if patient else [])
