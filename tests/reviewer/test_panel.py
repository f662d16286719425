"""The screen of agreement and raters, and the packets that go out from it. Every label here is simulated."""

from collections import Counter
from itertools import combinations
from pathlib import Path

import pytest

from biosec_review.errors import ReviewError
from biosec_review.operations.packets import PacketRequest, send_packet
from biosec_review.output.model import Table, walk
from biosec_review.output.pages.columns import CLASS_TITLES
from biosec_review.reviewer.frame.result_table import ResultTable
from biosec_review.reviewer.packet_page.write import page_of
from biosec_review.reviewer.panel import work
from biosec_review.reviewer.panel.screen import AgreementScreen
from biosec_review.study.exchange.packets import cases_in, issued
from biosec_review.study.records.cases import verdicts
from biosec_review.study.records.raters import excluded
from biosec_review.study.storage.opening import open_study
from biosec_review.study.work.selection import Selection, select
from biosec_review.study.work.visit import Visit
from tests.support.driving import exported, label_all

DB = Path("review.db")


def tables():
    return {block.id: block for block, _ in walk(work.overview(DB)) if isinstance(block, Table)}


async def go_to(ui, table):
    await ui.loaded()
    view = ui.app.screen.view
    place = next(i for i, stop in enumerate(view.stops) if isinstance(stop, ResultTable) and stop.table.id == table)
    await ui.press(*["tab"] * ((place - view.stops.index(view.stop)) % len(view.stops)))
    assert view.row_in(table)


def test_every_count_opens_exactly_its_cases(demo_study):
    found = tables()
    assert {"agreement", "raters", "confusion: Among judges", "confusion: Judges' vote against people"} <= set(found)
    with open_study(DB) as study:
        for table in found.values():
            for cell in (cell for row in table.rows for cell in row.cells):
                if cell.cases:
                    assert len(select(study, cell.cases, "lead")) == cell.value, table.id
                elif table.id.startswith("confusion") and not isinstance(cell.value, str):
                    assert cell.value == 0

        expected = {}
        for case_id in select(study, Selection(), "lead"):
            votes = Counter(CLASS_TITLES[v.compliance] for v in verdicts(study, case_id) if v.compliance)
            if votes.total() > 1:
                for pair in list(combinations(votes, 2)) or [tuple(votes)]:
                    expected.setdefault(frozenset(pair), set()).add(case_id)
    judges = found["confusion: Among judges"]
    for row in judges.rows:
        for column, cell in zip(judges.columns[1:], row.cells[1:], strict=True):
            opened = set(cell.cases.case_ids) if cell.cases else set()
            assert opened == expected.get(frozenset((row.cells[0].value, column.title)), set())


async def test_the_screen_and_what_it_opens(lead_app, demo_study, snapshot):
    async with lead_app(AgreementScreen()) as ui:
        assert await ui.snapshots() == snapshot
        await go_to(ui, "confusion: Among judges")
        await ui.press("right", "right")
        n = ui.app.screen.view.stop.row.cells[2].value
        await ui.press("enter")
        await ui.sees("Blind cases are waiting")
        await ui.press("s")
        await ui.sees(f"of {n:,} cases")
        assert "One judge said 'compliance'" in ui.screen
        await ui.press("escape")
        await go_to(ui, "judge-mistakes")
        await ui.press("enter")
        await ui.sees("Mistakes of")
        await ui.press("escape")

        await go_to(ui, "raters")
        name = ui.app.screen.view.row_in("raters").key
        await ui.press("x", "y")
        await ui.loaded()
        assert excluded(ui.app.study) == [name] and f"{name} (excluded)" in ui.screen
        await ui.press("x", "y")
        assert excluded(ui.app.study) == []


async def test_packets_go_out_and_are_merged_or_released(lead_app, demo_study, run):
    async with lead_app(AgreementScreen()) as ui:
        await ui.press("p", "enter")
        assert "Name the rater" in ui.screen
        await ui.types("ann", "down", "right", "down", "down")
        await ui.types("3\n")
        await ui.sees("Wrote 3 cases of the disagreements queue to ann.db")
        label_all("ann", db="ann.db")
        await ui.press("enter")
        await ui.types("ann.d*\n")
        await ui.sees("Merged ann.db, which has 3 labels: 3 new.")
        await ui.press("escape", "escape", "p")
        await ui.types("anne\n")
        await ui.press("y")
        await ui.sees("ann.html, reserved for ann.")
        await ui.press("escape")
        await ui.loaded()
        await go_to(ui, "packets")
        await ui.press("enter", "r", "y")
        assert sorted(packet["state"] for packet in issued(ui.app.study)) == ["merged", "released"]
    assert sum(row["rater"] == "ann" for row in exported(run)) == 3


def test_labels_on_picked_cases_pass_for_no_sample(demo_study, run, run_json):
    run("plan", "--budget", 60, "--raters", "ann")
    with open_study(DB) as study:
        drawn = set(study.column("SELECT case_id FROM plan_cases"))
        plain = study.column("SELECT id FROM cases WHERE reviewable AND NOT differ AND NOT filtered ORDER BY 1")
        labelled = set(study.column("SELECT case_id FROM events"))
    *wanted, visited = [case_id for case_id in plain if case_id not in drawn | labelled][:6]
    picked = Selection(case_ids=(*wanted, *drawn))

    def send(rater, name):
        return send_packet(DB, PacketRequest(rater, Path(name), picked=picked, picked_by="lead"), page_of)

    with pytest.raises(ReviewError, match="would not be blind"):
        send("lead", "own.db")
    assert "Wrote 5 cases that you picked" in send("ann", "ann.db")[0]
    with open_study(Path("ann.db")) as packet:
        assert sorted(cases_in(packet)) == wanted
    label_all("ann", db="ann.db")
    run("merge", "ann.db")
    with open_study(DB, write=True) as study:
        Visit(study, "ann", visited).settle("compliance", None)
        assert study.column("SELECT queue FROM labels WHERE rater = 'ann'") == ["picked"] * 6
    assert run_json("report")["audit"]["progress"]["counted"] == 0
    assert "Picked cases are no random sample" in " ".join(run("agreement", "--full").stdout.split())


def test_a_packet_takes_the_place_of_no_file(demo_study, run):
    Path("notes.dat").write_text("mine")
    assert "so it is kept" in run("packet", "--rater", "ann", "-o", "notes.dat", status=1).stderr
    assert Path("notes.dat").read_text() == "mine"
