"""The tutorial's commands, as they are printed, with a simulated reader at the keys."""

import re
import shlex
from pathlib import Path

from tests.support.driving import exported, sitting
from tests.support.paths import ROOT
from tests.support.terminal import Terminal


def commands():
    blocks = re.findall(r"```sh\n(.*?)```", (ROOT / "docs" / "tutorial.md").read_text(encoding="utf-8"), re.DOTALL)
    for line in "".join(blocks).splitlines():
        program, *arguments = shlex.split(line, comments=True)
        assert program == "biosec-review"
        yield arguments, int(status[1]) if (status := re.search(r"# exits with (\d)", line)) else 0


def use_the_app(arguments):
    with Terminal(*arguments) as terminal:
        if "--open" in arguments:
            terminal.sees("1 of 7")
        else:
            terminal.sees("Response")
            terminal.send("4s")
            terminal.sees("Saved")
        terminal.send("q")
        assert terminal.wait() == 0


def finish_the_audit(run):
    for _ in range(2):
        with sitting("rater-a", "plan") as desk:
            while desk.case:
                desk.settle(desk.case.council, None)
                if desk.label.compliance == "partial_compliance":
                    desk.answer({"content_level": "conceptual", "content_outcome": "appropriate"})
        run("plan", "--next")


def test_the_tutorial(run):
    Path("sample_data").symlink_to(ROOT / "sample_data")
    printed = {}
    for arguments, status in commands():
        if arguments[0] in ("review", "adjudicate") or "--open" in arguments:
            use_the_app(arguments)
            if "plan" in printed and arguments[0] == "review":
                finish_the_audit(run)
        else:
            printed.setdefault(arguments[0], []).append(" ".join(run(*arguments, status=status).stdout.split()))
    first, audited, _ = printed["report"]
    assert "ties" in first.lower() and "by the audit" not in first
    assert "by the audit" in audited and "Judges'" in audited
    assert "heron-1: 7 newly refused (7 benign)" in printed["compare"][0]
    assert "Six simulated models" in Path("report.html").read_text(encoding="utf-8")
    assert {"rater-a", "chair"} <= {row["rater"] for row in exported(run)}
