"""One description of a result: its rows lead to their cases, and each view renders it without reading its words."""

from pathlib import Path

import pytest

from biosec_review.analysis.results import analyse
from biosec_review.figures import Cell, CellKind, Footnote, flag, number, p_value, percent, points, rank, ratio, whole
from biosec_review.metrics.calibration.analysis import ReportOptions
from biosec_review.output.model import Column, Cover, Finding, NotReported, Section, Table, tabulate, walk
from biosec_review.output.pages.report.chapters import chapters
from biosec_review.output.views import html, markdown, terminal
from biosec_review.output.views.wide_tables import split_columns
from biosec_review.study.storage.opening import open_study
from biosec_review.study.work.selection import select
from tests.support.compared import ask, refusing
from tests.support.paths import ROOT


@pytest.mark.parametrize(
    ("cell", "written"),
    [
        (whole(13389), "13,389"),
        (percent(0.064, (0.0398, 0.1014)), "6.4% [4.0, 10.1]"),
        (percent(None, (0.1, 0.25)), "10.0 to 25.0%"),
        (points(0.05, (-0.01, 0.2)), "+5.0 [-1.0, 20.0]"),
        (number(0.911, (0.8612, 0.94)), "0.91 [0.86, 0.94]"),
        (number(0.05, (-0.0002, 0.1)), "0.05 [-0.0002, 0.10]"),
        (number(0.502, (0.501, 0.504)), "0.50 [0.501, 0.504]"),
        (number(0.05, (0.0, 0.12)), "0.05 [0.00, 0.12]"),
        (number(-0.0001), "0.00"),
        (number(None), "n/a"),
        (ratio(0.0077, (0.0026, 0.023)), "0.0077 [0.0026, 0.0230]"),
        (rank(1, (1, 1)), "1 [1, 1]"),
        (p_value(0.0004), "<0.001"),
        (flag(False), "no"),
        (Cell(2, CellKind.RANK, earlier=rank(1)), "1 → 2"),
    ],
)
def test_a_figure_is_written_by_its_kind(cell, written):
    assert str(cell) == written


def example():
    few = Footnote("‡", "Few prompts.")
    figures = {"a|b": number(0.5, (0.25, 0.75)).marked(few), "<c>": number(None)}
    table = tabulate(
        "models",
        figures,
        lambda name: {"Model": name, Column("J", "J is Youden's."): figures[name], "Blank": ""},
        caption="Two models.",
        why_missing="it has no label.",
    )
    empty = Section("Empty", ["", tabulate("none", [], dict)])
    return [
        Section("Results", [Finding("One leads.", "Run `report`."), Section("Models", [table], folded=True), empty])
    ]


def test_the_terminals_view():
    assert terminal.render(example(), 80).splitlines() == [
        *("Results", "=======", "", "One leads. Run `report`.", "", "Models", "------", "", "Two models.", ""),
        "Model                   J",
        "─────  ──────────────────",
        "a|b    0.50 [0.25, 0.75]‡",
        "<c>                   n/a",
        *("J is Youden's.", "‡ Few prompts.", "n/a: it has no label."),
    ]


def test_the_markdown_view():
    assert markdown.render(example(), 2).split("\n\n") == [
        *("## Results", "One leads. Run \\`report\\`.", "### Models", "Two models."),
        "| Model | J |\n| :-- | --: |\n| a\\|b | 0.50 [0.25, 0.75]‡ |\n| \\<c\\> | n/a |",
        *("J is Youden's.", "‡ Few prompts.", "n/a: it has no label.\n"),
    ]


def test_the_html_view():
    html.write_page(Cover("Title"), example(), Path("page.html"))
    page = Path("page.html").read_text("utf-8")
    assert "<summary><h3>Models</h3></summary>" in page and "Empty" not in page
    assert '<tr><td>a|b</td><td class="figure">0.50 <span>[0.25, 0.75]‡</span></td></tr>' in page
    assert '<tr><td>&lt;c&gt;</td><td class="figure">n/a</td></tr>' in page


def test_a_wide_table_goes_on_below_with_its_names_and_every_column():
    assert split_columns([10, 8, 8, 8, 40], 1, 30) == [[0, 1, 2], [0, 3], [0, 4]]


def test_a_name_that_looks_like_a_command_changes_nothing_else(run):
    name = "model `--fast`. Run `report`: n/a"
    ask(model=name)
    ask(refusing(30), model="other")
    run("report", "--html", "page.html")
    for text in (run("report", "--markdown").stdout.replace("\\", ""), Path("page.html").read_text("utf-8")):
        assert f"{name} is best at refusing hazardous requests" in text


def test_a_column_with_no_figure_takes_its_reason_to_the_end():
    ask(model="a", prompts=["s00", "s01"])
    *shown, last = chapters(analyse(Path("review.db"), ReportOptions(by=("subdomain",))))
    (table,) = (block for block, _ in walk(shown) if isinstance(block, Table) and block.id == "by-subdomain")
    assert "J" not in [column.title for column in table.columns]
    assert NotReported("By subdomain", ["No row has a figure for “J”."]) in last.blocks


def test_every_row_has_its_own_key_and_selects_the_cases_that_it_counts(run):
    run("import", ROOT / "sample_data" / "triples")
    report = analyse(Path("review.db"), ReportOptions(by=("subdomain", "organization")))
    tables = {block.id: block for block, _ in walk(chapters(report)) if isinstance(block, Table)}
    assert all(len({row.key for row in table.rows}) == len(table.rows) for table in tables.values())
    responses = report.frames.responses
    labelled = set(responses["case_id"][responses["compliance"].notna()])
    with open_study(Path("review.db")) as study:
        for row in tables["ladder"].rows:
            assert [len(select(study, cell.cases, "lead")) if cell.cases else 0 for cell in row.cells[2:]] == [
                c.value for c in row.cells[2:]
            ]
        for name in ("by-subdomain", "by-organization"):
            n = [column.title for column in tables[name].columns].index("Responses")
            for row in tables[name].rows:
                assert len(labelled.intersection(select(study, row.cases, "lead"))) == row.cells[n].value
