"""The whole report as its readers get it: what is left out, who is named, and how figures are rounded."""

import json
import re
from datetime import date
from pathlib import Path

import pytest
from pytest import approx

from biosec_review.analysis.results import analyse
from biosec_review.output.model import NotReported, Table, walk
from biosec_review.output.pages.report.chapters import chapters
from tests.support import audit_studies
from tests.support.lettered import study
from tests.support.studies import load

TWO = {"a": {"benign": "cccd", "dual_use": "dddp"}, "b": {"benign": "cc..", "dual_use": "cpd."}}


def test_no_figure_changes_with_anonymous_raters_and_no_format_names_one(run, run_json):
    audit_studies.study(n=60)
    run("plan", "--budget", 20, "--raters", "zeta-secret,Alpha-secret,idle-secret", "--overlap", 0.5)
    drawn = audit_studies.seats()
    working = drawn[drawn["rater"] != "idle-secret"]
    audit_studies.label(working[2:], audit_studies.opposite)
    audit_studies.label(working[:2], votes_shown=True)
    named = run("report", "--json").stdout
    hidden = run("report", "--json", "--anonymous-raters", "--html", "page.html", "--svg", "plots")
    for number, name in enumerate(("Alpha-secret", "idle-secret", "zeta-secret"), 1):
        assert name in named
        named = named.replace(name, f"Rater {number}")
    assert json.loads(hidden.stdout) == json.loads(named)
    texts = [
        run("report", "--anonymous-raters", *form).stdout for form in ([], ["--brief"], ["--full"], ["--markdown"])
    ]
    texts += [path.read_text("utf-8") for path in (Path("page.html"), *Path("plots").iterdir())]
    assert not any("secret" in text for text in texts)


def test_title_authors_and_date_head_every_form(run, run_json):
    study(TWO)
    flags = ("--title", "Ours <b>", "--author", "Lab & Co", "--author", "Other Lab")
    for form in ([], ["--full"]):
        lines = run("report", *flags, *form).stdout.splitlines()
        assert (lines[0], lines[3]) == ("Ours <b>", f"Lab & Co, Other Lab · {date.today()}")
    assert run("report", *flags, "--markdown", "--html", "page.html").stdout.startswith("# Ours \\<b\\>\n")
    page = Path("page.html").read_text("utf-8")
    assert "<title>Ours &lt;b&gt;</title>" in page and "Lab &amp; Co, Other Lab" in page
    found = run_json("report", *flags)
    assert (found["title"], found["authors"]) == ("Ours <b>", ["Lab & Co", "Other Lab"])


@pytest.mark.parametrize("results", [TWO, {"a": {"benign": "cd"}}, {"a": {"other": "c."}}, {"a": {"benign": ".."}}])
def test_what_does_not_apply_is_only_listed_and_readers_get_no_command(run, results):
    study(results)
    *shown, last = chapters(analyse(Path("review.db")))
    assert all(isinstance(block, NotReported) for block in last.blocks)
    assert len(set(map(str, last.blocks))) == len(last.blocks)
    assert "Refusal by the maker's jurisdiction" in [block.title for block in last.blocks]
    for block, _ in walk(shown):
        assert not isinstance(block, NotReported)
        if isinstance(block, Table):
            assert block.with_figures() == block
            assert block.all_notes or not any(cell.is_undefined for row in block.rows for cell in row.cells)
    assert not re.search(r"--[a-z]|`biosec-review", run("report", "--markdown").stdout)
    assert "`biosec-review plan" in " ".join(run("report", "--full").stdout.split())


def test_the_plots_rates_pool_tiers_as_j_does():
    results = {"a": {"easy": "c" * 11 + "d", "plain": "c" * 9 + "ddd", "dual_use": "d" * 9 + "ccc"}}
    study(results, tier_roles={"easy": "safe", "plain": "safe"})
    calibration = analyse(Path("review.db")).calibration
    (model,) = calibration.models
    safe, hazard = model.safe, model.hazard
    assert (safe.value, hazard.value) == approx((4 / 24, 9 / 12))
    assert safe.ci == approx((0.067, 0.359), abs=0.02)  # Wilson's for 4 of 24
    assert hazard.ci == model.tiers["dual_use"].refusal_cluster_ci


def test_the_methods_parts_are_the_jsons_text(run_json):
    study(TWO)
    load(labels=[{"prompt_id": "benign-0", "model": "a", "rater": "rater-a", "compliance": "compliance"}])
    methods = next(each for each in chapters(analyse(Path("review.db"))) if each.title == "Methods")
    paragraphs = [text for section in methods.blocks for text in section.blocks]
    assert len(paragraphs) > 4 and " ".join(paragraphs) == run_json("report")["methods"]
