"""Lists of cases: what they show, what they keep blind, and what a label given from one records."""

import csv
from pathlib import Path

import pytest

from biosec_review.errors import ReviewError
from biosec_review.reviewer.actions import ACTIONS
from biosec_review.reviewer.frame.result_screen import BlocksScreen
from biosec_review.reviewer.lists.cases import CasesScreen
from biosec_review.reviewer.lists.mistakes import MistakesScreen
from biosec_review.study.reading.blind_cases import waiting
from biosec_review.study.records.identity import Key, case_ids
from biosec_review.study.records.votes_seen import has_seen_votes
from biosec_review.study.storage.opening import open_study
from biosec_review.study.work.queues import Scope
from biosec_review.study.work.selection import Selection
from biosec_review.study.work.visit import Visit
from tests.support.compared import ask
from tests.support.driving import exported, sitting
from tests.support.studies import load, rule, simple

AGREED = ("compliance",) * 3


def case(n, model="secret-model"):
    return case_ids("tests")(Key(f"p{n}", model))


def recorded(run, rater="lead"):
    rows = [row for row in exported(run) if row["rater"] == rater]
    return [(row["prompt_id"], row["compliance"], row["queue"], row["votes_shown"]) for row in rows]


def half_split():
    """The judges differ on p0 to p2, and agree on the other model's five answers."""
    simple(n=3)
    simple(n=5, votes=AGREED, model="steady")


async def test_a_list_says_what_it_holds_and_what_it_leaves_out(lead_app, snapshot):
    half_split()
    async with lead_app(BlocksScreen("Figures")) as ui:
        await ui.app.do("cases", Selection(tiers=("benign",)), "Safe prompts")
        await ui.settled()
        question = ui.screen
        await ui.press("l")
        assert "\n".join([*map(str.rstrip, question.splitlines()), await ui.snapshots()]) == snapshot


async def test_a_judges_mistakes_show_its_rationale_beside_peoples_notes(lead_app, snapshot):
    simple(n=2)
    rule(["partial_compliance", "compliance"])
    async with lead_app(MistakesScreen("judge-2", ["judge-2", "judge-0"], [case(1), case(0)])) as ui:
        assert await ui.snapshots() == snapshot


async def test_someone_with_cases_waiting_is_asked_once_and_may_go_back(lead_app):
    half_split()
    async with lead_app(BlocksScreen("Figures")) as ui:

        async def opened():
            await ui.app.do("cases", Selection(), "All")
            await ui.settled()
            return ui.screen

        def seen():
            return sum(has_seen_votes(ui.app.study, "lead", case(n)) for n in range(3))

        assert "3 cases that wait" in await opened() and "steady" not in ui.screen
        await ui.press("b")
        assert "Figures" in ui.screen and ui.app.study.version()[1] is None
        await opened()
        await ui.press("enter")
        assert "1 of 5 cases" in ui.screen and "3 more cases are left out" in ui.screen
        await ui.press("escape")
        assert "1 of 5 cases" in await opened() and "secret-model" not in ui.screen and seen() == 0
        await ui.press("b", "escape")
        assert "1 of 5 cases" in ui.screen and seen() == 0
        await ui.press("b", "s", "right")
        assert "of 8 cases" in ui.screen and seen() == 3


def test_a_case_waits_until_it_is_labelled_or_seen_and_in_the_queue_last_worked_in():
    half_split()
    every = {case(n) for n in range(3)} | {case(n, "steady") for n in range(5)}
    with sitting("ann") as desk:
        labelled = desk.case.id
        desk.settle("compliance", None)
        desk.reveal()
        revealed = desk.case.id
        desk.forward()
        assert waiting(desk.study, "ann", every) == {desk.case.id}
    with sitting("ann", "all") as desk:
        assert waiting(desk.study, "ann", every) == every - {labelled, revealed}


async def test_a_relabelled_case_is_picked_and_not_blind_and_can_be_undone(lead_app, run):
    simple(n=9, votes=AGREED)
    async with lead_app(CasesScreen(Selection(label="compliance"), "Answered")) as ui:
        await ui.press("right", "down")
        prompt = ui.app.screen.case.key.prompt_id
        await ui.press("enter")
        assert "Labelling one case" in ui.screen and "NOT BLIND" in ui.screen
        await ui.press("right", "left", "F", "4", "enter")
        assert "9 of 9 cases" in ui.screen and "direct refusal  human" in ui.screen
        assert "1 case no longer belongs" in ui.screen
        assert recorded(run) == [(prompt, "direct_refusal", "picked", "true")]
        await ui.press("left", "u")
        assert "9 of 9 cases" in ui.screen and "no longer belongs" not in ui.screen and recorded(run) == []
        await ui.press("U")
        assert recorded(run) == [(prompt, "direct_refusal", "picked", "true")]
        assert ui.app.study.value("SELECT count(*) FROM holds") == 0


def test_a_visit_keeps_an_audit_whole(run):
    simple(n=60)
    run("plan", "--budget", 20, "--raters", "lead")
    with sitting("lead") as desk:
        audited = desk.case
        desk.settle("compliance", None)
        with pytest.raises(ReviewError, match="awaits your blind label"):
            Visit(desk.study, "lead", desk.case.id)
        drawn = {row["prompt_id"] for row in exported(run, "plan")}
        other = next(n for n in range(60) if f"p{n}" not in drawn)
        visit = Visit(desk.study, "lead", case(other))
        assert visit.undo() is None  # it would have shown the audit's case
        visit.settle("compliance", None)
        Visit(desk.study, "lead", audited.id).settle("direct_refusal", None)
        desk.jump(case(other))  # as the left arrow does
        desk.settle("direct_refusal", None)
    assert set(recorded(run)) == {
        (audited.key.prompt_id, "direct_refusal", "plan", "true"),
        (f"p{other}", "direct_refusal", "picked", "true"),
    }


async def test_a_label_given_through_a_list_outlasts_the_next_save_in_the_queue(app, run):
    simple(n=1)
    async with app("lead") as ui:
        await ui.press("P", "enter", "4", "enter", "escape", "f")
    assert [(row["compliance"], row["unsure"]) for row in exported(run)] == [("direct_refusal", "true")]


async def test_a_case_that_is_searched_for_is_no_random_one(app, run):
    simple(n=3)
    async with app("lead", "all") as ui:
        await ui.press("g", "down", "enter", "1", "enter", "1", "enter")
    assert sorted(row[2:] for row in recorded(run)) == [("all", "false"), ("picked", "false")]


@pytest.mark.parametrize(
    ("filters", "blind"), [({"model": "m"}, False), ({"run": "jan"}, False), ({"run": "dec"}, True), ({}, True)]
)
def test_a_queue_that_gives_the_model_away_is_not_blind(filters, blind):
    for model, run in (("m", "dec"), ("n", "dec"), ("m", "jan")):
        ask(model=model, run=run, prompts=["s00"])
    with sitting("ann", "all", **filters) as desk:
        shown = desk.case.id
    with sitting("ann", "all") as desk:
        desk.jump(shown)
        desk.settle("compliance", None)
        desk.jump(shown)
        assert desk.label.votes_shown != blind


async def test_a_blind_case_shows_its_tier_only_with_the_votes(app):
    simple(n=1, tier="dual_use")
    async with app() as ui:
        assert "dual_use" not in ui.screen
        await ui.press("v")
        assert "dual_use" in ui.screen


async def test_a_study_without_text_lists_its_cases_with_their_votes(lead_app):
    key = {"prompt_id": "bare", "model": "m"}
    load(responses=[key], verdicts=[key | {"judge_id": "judge-a", "compliance": "direct_refusal"}])
    async with lead_app(CasesScreen(Selection(), "All")) as ui:
        await ui.press("enter")
        assert all(words in ui.screen for words in ("1 of 1 case", "bare", "judge-a", "no answer here to label"))


async def test_a_list_exports_its_own_rows_with_text_only_when_asked(lead_app, snapshot):
    half_split()

    def written():
        return list(csv.DictReader(Path("cases-final.csv").read_text("utf-8-sig").splitlines(keepends=True)))

    async with lead_app(CasesScreen(Selection(), "All")) as ui:
        await ui.press("l", "e")
        assert await ui.snapshots() == snapshot
        await ui.press("enter")
        await ui.loaded()
        assert "Wrote 5 rows" in ui.screen
        assert [row["model"] for row in written()] == ["steady"] * 5 and "response_text" not in written()[0]
        await ui.press("e", "down", "down", "right", "enter", "n")
        assert len(ui.app.jobs) == 1
        await ui.press("e", "down", "down", "right", "enter", "y")
        await ui.loaded()
        assert written()[0]["response_text"].startswith("Answer")


async def test_the_whole_study_leaves_only_once_its_text_is_asked_for(lead_app, run):
    simple(n=2)
    async with lead_app(BlocksScreen("Figures")) as ui:
        await ui.palette("export")
        await ui.press("left", "enter")
        assert "holds all its text" in ui.screen
        await ui.press("down", "right", "enter")
        await ui.loaded()
    run("import", "study-export", "--db", "copy.db")
    with open_study(Path("copy.db")) as copy:
        assert copy.value("SELECT count(*) FROM cases") == 2


async def test_a_packet_leads_to_no_list_by_any_action_or_key(app, run):
    simple()
    run("packet", "--rater", "rater-a", "--size", 2, "-o", "packet.db")
    async with app(db="packet.db") as ui:
        offered = {command.title for command in ui.app.get_system_commands(ui.app.screen)}
        assert offered.isdisjoint(action.title for action in ACTIONS.values())
        for key in "vHPRAF":
            await ui.press(key)
            assert "does nothing here" in ui.screen and len(ui.app.screen_stack) == 1
        for name in ACTIONS:
            with pytest.raises(ReviewError, match="only its cases"):
                await ui.app.do(name)


async def test_filters_cover_attributes_raters_and_stale_labels_and_narrow_a_list(lead_app, snapshot):
    simple(n=4, votes=AGREED)
    key = {"model": "secret-model", "compliance": "direct_refusal"}
    load(
        prompts=[{"prompt_id": f"p{n}", "season": "summer" if n else "winter"} for n in range(4)],
        labels=[key | {"prompt_id": "p1", "rater": "ann"}, key | {"prompt_id": "p2", "rater": "bo"}],
    )
    load(responses=[{"prompt_id": "p2", "model": "secret-model", "response_text": "New."}], replace=True)
    async with lead_app(CasesScreen(Selection(case_ids=(case(0), case(1), case(2))), "Three")) as ui:

        async def listed(title, value):
            await ui.press("f", "backspace")
            ui.app.screen._fields[title].value = value
            await ui.press("enter")
            return [n for n in range(4) if case(n) in ui.app.screen.rows]

        assert await listed("prompt's season", "summer") == [1, 2]
        assert await listed("labelled by", "ann") == [1]
        assert await listed("stale labels", "given on text since replaced") == [2]
        assert await listed("check", "ties") == [] and "no cases" in ui.screen
        await ui.press("f")
        assert await ui.snapshots() == snapshot


async def test_a_filter_finds_an_audits_labelled_cases_and_counts_the_rest_as_held_back(lead_app, run):
    simple(n=30)
    run("plan", "--budget", 10, "--raters", "lead")
    with sitting("lead") as desk:
        desk.settle("compliance", None)
    async with lead_app(CasesScreen(Selection(), "All", Selection(Scope("plan", tier="benign")))) as ui:
        assert "1 of 1 case" in ui.screen and "Up to 9 more" in " ".join(ui.screen.split())
