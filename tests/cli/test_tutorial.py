"""The tutorial, followed key by key by a simulated reader."""

import re
import shlex
from collections import Counter
from pathlib import Path

from tests.support.driving import exported
from tests.support.paths import ROOT
from tests.support.tutorial import follow_tutorial

TUTORIAL = (ROOT / "docs" / "tutorial.md").read_text(encoding="utf-8")


async def test_the_tutorial(run, run_json):
    Path("sample_data").symlink_to(ROOT / "sample_data")
    screens = {}
    await follow_tutorial(lambda name, ui: screens.update({name: " ".join(ui.screen.split())}))

    quoted = re.findall(r"“(.*?)”", " ".join(TUTORIAL.split()))
    assert quoted and [words for words in quoted if words not in " ".join(screens.values())] == []
    assert "heron-2" in screens["cases"] and "safe prompts" in screens["cases"]
    assert "fail" in screens["gate"].lower() and "of 7 prompts" in screens["flips"]
    assert "heron-1" in Path("report.html").read_text(encoding="utf-8")

    queues = Counter(row["queue"] for row in exported(run) if row["rater"] == "ann" and row["adjudicated"] != "true")
    assert queues == {"disagreements": 5, "plan": 48}
    best = run_json("report", "--run", "2026-12")["models"][0]
    assert (best["model"], best["best"]["source"]) == ("heron-1", "audit")

    commands = re.findall(r"```sh\n(.*?)\n```", TUTORIAL.replace("\\\n", ""))
    opening, gate = (shlex.split(line, comments=True) for line in commands)
    assert opening == ["biosec-review", "sample_data/triples"]
    run(*gate[1:], status=3)
