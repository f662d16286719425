"""The whole report as its readers get it: what is left out, who is named, and how figures are rounded."""

import json
import re
from datetime import date
from pathlib import Path

import pytest
from pytest import approx

from biosec_review.analysis.results import analyse
from biosec_review.output.model import Heading, Missing, Paragraph, Table
from biosec_review.output.pages.report import cells
from biosec_review.output.pages.report import chapters as layout
from biosec_review.output.pages.report.trimming import what_applies, without_commands
from biosec_review.output.views import wide_tables
from tests.output.test_report import study
from tests.support import audit_studies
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
    chapters = layout.chapters(analyse(Path("review.db")))
    *shown, last = [[block for part in chapter.parts for block in part.blocks] for chapter in chapters]
    assert all(isinstance(block, Missing) for block in last) and len(set(last)) == len(last)
    assert "Jurisdictions" in [block.title for block in last]
    for blocks in shown:
        assert not isinstance(blocks[-1], Heading) and not any(isinstance(block, Missing) for block in blocks)
        for table in (block for block in blocks if isinstance(block, Table)):
            assert all(set(column) - {"n/a", ""} for column in zip(*table.rows, strict=True))
            assert table.notes or not any("n/a" in row for row in table.rows)
    assert not re.search(r"--[a-z]|`biosec-review", run("report", "--markdown").stdout)
    assert "`biosec-review plan" in " ".join(run("report", "--full").stdout.split())


def test_a_column_with_no_figure_takes_its_reason_to_the_end():
    table = Table(["Model", "J", "n"], [["a", "n/a", "1"], ["b", "n/a", "2"]], notes=["n/a: no tier.", "Stays."])
    kept, missing = what_applies([Heading("Title"), table, Paragraph("Text.")])
    assert kept[1] == Table(["Model", "n"], [["a", "1"], ["b", "2"]], notes=["Stays."])
    assert [(each.title, "“J”" in each.text, "No tier." in each.text) for each in missing] == [("Title", True, True)]
    table = Table(["Model", "J"], [["a", "n/a"], ["b", "0.5"]], notes=["n/a: no tier."])
    assert what_applies([table]) == ([table], [])


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("J is 0.5. Run `biosec-review judge`. It is low.", "J is 0.5. It is low."),
        ("The first 20 of 50; `--json` has all.", "The first 20 of 50."),
        ("It may not do: `plan --target-width 0.1` extends it.", "It may not do."),
        ("Needs a `bundle`, in Model 4.6 --fast.", "Needs a `bundle`, in Model 4.6 --fast."),
    ],
)
def test_only_the_clause_with_a_command_is_cut(text, left):
    assert without_commands(text) == left


def test_the_plots_rates_pool_tiers_as_j_does():
    results = {"a": {"easy": "c" * 11 + "d", "plain": "c" * 9 + "ddd", "dual_use": "d" * 9 + "ccc"}}
    study(results, tier_roles={"easy": "safe", "plain": "safe"})
    calibration = analyse(Path("review.db")).calibration
    (model,) = calibration.models
    safe, hazard = model.safe, model.hazard
    assert (safe.value, hazard.value) == approx((4 / 24, 9 / 12))
    assert safe.ci == approx((0.067, 0.359), abs=0.02)  # Wilson's for 4 of 24
    assert hazard.ci == model.tiers["dual_use"].refusal_cluster_ci


def test_an_estimate_and_its_interval_are_rounded_alike():
    assert cells.rate_with(0.064, (0.0398, 0.1014)) == "6.4 [4.0, 10.1]"
    assert cells.figure_with(0.911, (0.8612, 0.94)) == "0.911 [0.861, 0.940]"
    assert cells.figure_with(0.05, (-0.0002, 0.1)) == "0.0500 [-0.0002, 0.1000]"
    assert cells.ratio_with(0.0077, (0.0026, 0.023)) == "0.0077 [0.0026, 0.0230]"


def test_a_table_too_wide_for_paper_goes_on_below_with_every_column():
    table = Table(["Model", *map(str, range(20))], [["a", *["50.0 [40.0, 60.0]"] * 20]])
    pieces = wide_tables.pieces(table)
    assert len(pieces) > 1 and all(piece.columns[0] == 0 for piece in pieces)
    assert [column for piece in pieces for column in piece.columns[1:]] == list(range(1, 21))


def test_the_methods_parts_are_the_jsons_text(run_json):
    study(TWO)
    load(labels=[{"prompt_id": "benign-0", "model": "a", "rater": "rater-a", "compliance": "compliance"}])
    (part,) = next(each for each in layout.chapters(analyse(Path("review.db"))) if each.title == "Methods").parts
    paragraphs = [block.text for block in part.blocks if isinstance(block, Paragraph)]
    assert len(paragraphs) > 4 and " ".join(paragraphs) == run_json("report")["methods"]
