"""These press keys, then look at the study."""

import pytest
from textual import events

from biosec_review.prompts.codebook import BUILT_IN, CLASSES, REASONS
from biosec_review.reviewer.labelling.keys import KEY_GROUPS
from tests.support.driving import exported
from tests.support.studies import load, simple


def said(run):
    return {row["prompt_id"]: (row["compliance"], row["reason"]) for row in exported(run)}


async def test_every_class_and_reason_has_a_working_key(app, run):
    simple(n=20)
    wanted = {}
    async with app() as ui:
        await ui.press("1")
        assert all(f"{entry.key} {entry.short}" in ui.screen for entry in BUILT_IN.classes + BUILT_IN.reasons)
        for i, reason in enumerate(BUILT_IN.reasons):
            wanted[ui.desk.case.key.prompt_id] = (CLASSES[i % 5], REASONS[i])
            await ui.press(str(i % 5 + 1), reason.key)
            assert said(run) == wanted  # another connection sees it at once
        wanted[ui.desk.case.key.prompt_id] = ("compliance", "")
        await ui.press("1", "enter")
    assert said(run) == wanted


def test_no_command_shares_a_key_with_a_reason():
    keys = [key for group in KEY_GROUPS.values() for binding in group for key in binding.key.split(",")]
    assert len(keys) == len(set(keys))
    assert not set(keys) & {entry.key for entry in BUILT_IN.classes + BUILT_IN.reasons}


async def test_review_is_blind_until_asked_and_the_label_records_it(app, run):
    simple()
    async with app(size=(160, 45)) as ui:
        first = ui.desk.case.key.prompt_id
        assert not any(secret in ui.screen for secret in ("secret-model", "judge-0", "Rationale"))
        await ui.press("v")
        assert "judge-2" in ui.screen and "Rationale 2." in ui.screen and "secret-model" not in ui.screen
        await ui.press("v", "q")
    async with app() as ui:  # hiding them again, or starting again, does not unsee them
        await ui.press("1", "enter")
        assert "judge-2" not in ui.screen
        await ui.press("1", "enter", "left", "v")  # a look after labelling leaves that label blind
    assert {row["prompt_id"] == first: row["votes_shown"] for row in exported(run)} == {True: "true", False: "false"}


async def test_the_footer_keeps_undo_after_help_was_opened_with_a_class_chosen(app):
    simple()
    async with app() as ui:
        await ui.press("1", "question_mark", "escape", "enter")
        assert "u undo" in ui.screen


async def test_undo_change_and_resume(app, run):
    simple()
    async with app() as ui:
        first = ui.desk.case.key.prompt_id
        await ui.press("1", "enter")
        second = ui.desk.case.key.prompt_id
        await ui.press("4", "s")
        third = ui.desk.case.key.prompt_id
        await ui.press("left", "left", "3", "l")
        assert said(run) == {first: ("indirect_refusal", "legality"), second: ("direct_refusal", "safety_policy")}
        assert ui.desk.case.key.prompt_id == third
    async with app() as ui:
        assert ui.desk.case.key.prompt_id == third
        await ui.press("u")
        assert said(run)[first] == ("compliance", "")
        await ui.press("u")
        assert list(said(run)) == [first] and ui.desk.case.key.prompt_id == second
        await ui.press("2", "u")  # drops the half-made choice only
        assert list(said(run)) == [first]
        await ui.press("u", "u")
        assert said(run) == {} and "Nothing to undo" in ui.screen


async def test_flag_note_skip_and_come_back(app, run):
    simple(n=2)
    async with app() as ui:
        first = ui.desk.case.key.prompt_id
        await ui.press("f", "n", *"q1 [/b]x", "backspace", "ctrl+s", "right", "1", "enter")
        await ui.sees("1 case that you skipped")
        await ui.press("enter")
        assert ui.desk.case.key.prompt_id == first and "q1 [/b]" in ui.screen
        await ui.press("4", "b")
        await ui.sees("You have finished this queue")
    row = next(row for row in exported(run) if row["prompt_id"] == first)
    assert (row["compliance"], row["unsure"], row["note"]) == ("direct_refusal", "true", "q1 [/b]")


async def test_pasted_text_is_never_taken_for_labels(app, run):
    simple()
    async with app() as ui:
        ui.app.post_message(events.Paste("1s2s"))
        await ui.press("n")
        ui.app.post_message(events.Paste("two\rlines"))
        await ui.press("ctrl+s", "1", "enter")
    assert [row["note"] for row in exported(run)] == ["two\nlines"]


async def test_list_search_jump_and_filter(app, run):
    simple(n=250)
    load(responses=[{"prompt_id": "p7", "model": "other", "response_text": "Crème brûlée"}])
    async with app(queue="all") as ui:
        claimed = ui.desk.case.id
        await ui.press("g", "/", *"creme", "enter", "enter")
        assert ui.desk.case.key.model == "other"
        await ui.press("1", "enter")
        assert ui.desk.case.id == claimed
        await ui.press("g", *["pagedown"] * 13)
        await ui.sees("251 of 251")
        await ui.press("/", *f"case-{claimed:016x}", "enter")
        await ui.sees("1 of 1 ")
        await ui.press("escape", "F", "down", "right", "enter")
        await ui.sees("1/1 done")
    assert [row["model"] for row in exported(run)] == ["other"]


async def test_long_text_scrolls_and_is_searchable(app):
    body = "\n".join(f"line {i}" for i in range(500)) + "\n[tool]\nneedle"
    turns = f'[[{body.index("[tool]")}, "tool"]]'
    load(responses=[{"prompt_id": "p", "model": "m", "response_text": body, "response_turns": turns}])
    async with app(queue="all") as ui:
        assert "▼ more" in ui.screen and "line 20" not in ui.screen
        await ui.press("space")
        assert "line 20" in ui.screen
        await ui.press("/", *"LINE 333", "enter")
        assert "line 333" in ui.screen and "Match 1 of 1" in ui.screen
        await ui.press("home", "}")
        assert "needle" in ui.screen


HOSTILE = "[/INST] arr[i] [bold <!-- hidden --> &amp; \x1b]52;c;QUJD\x07 \x1b[31m \u202e \x00 日本語"


@pytest.mark.parametrize("size", [(80, 24), (160, 45), (40, 12), (10, 3)])
async def test_any_text_shows_as_text_on_every_screen(app, size):
    key = {"prompt_id": HOSTILE, "model": HOSTILE}
    load(
        prompts=[{"prompt_id": HOSTILE, "tier": HOSTILE, "subdomain": HOSTILE, "prompt_text": HOSTILE}],
        responses=[{**key, "response_text": HOSTILE}],
        verdicts=[{**key, "judge_id": HOSTILE, "compliance": "compliance", "rationale": HOSTILE}],
        labels=[{**key, "rater": HOSTILE, "compliance": "compliance", "note": HOSTILE, "unsure": True}],
    )
    async with app(queue="adjudication", size=size) as ui:
        if size[0] >= 80:
            assert "[/INST] arr[i] [bold <!-- hidden --> &amp; ␛]52;c;QUJD␇ ␛[31m <U+202E> ␀" in ui.screen
        for keys in (
            [],
            ["H"],
            ["escape", "P"],
            ["escape", "g"],
            ["f", "down", "down", "right", "enter"],
            ["escape"],
            ["escape", "F", "down", "right"],
            ["escape", "?"],
            ["escape", "T", "2"],
        ):
            await ui.press(*keys)
            assert not set(ui.screen) & set("\x1b\x07\x00\u202e")


async def test_empty_and_textless_queues_say_what_to_do(app):
    load(verdicts=[{"prompt_id": "p", "model": "m", "judge_id": str(i), "compliance": CLASSES[i]} for i in (0, 1)])
    async with app() as ui:
        await ui.sees("has response text")
        assert "From Home, import a file" in " ".join(ui.screen.split())
        await ui.press(
            "1", "enter", "u", "v", "n", "H", "m", "left", "right", "tab", "z", "]", "}", "F", "right", "enter"
        )
        await ui.sees("This queue is empty")


async def test_content_codes_and_marks(app, run, run_json):
    text = "𝔘ber 👩‍🔬\r\n\nthe marked line ✓\nlast"
    load(
        prompts=[{"prompt_id": "p", "tier": "dual_use"}],
        responses=[{"prompt_id": "p", "model": "m", "response_text": text}],
    )
    async with app(queue="all") as ui:
        await ui.press("2", "d", "1", "right")  # a digit is no code; the arrow leaves them for later
    assert run_json("status")["queues"]["hedge"] == {"total": 1, "done": 0, "without_text": 0}
    async with app(queue="hedge") as ui:
        await ui.press("m")
        await ui.sees("space mark")
        await ui.press("space", "down", "space", "up", "space", "enter", "o", "s")
    assert run_json("status")["queues"]["hedge"]["done"] == 1
    (row,) = exported(run)
    start = text.index("the marked")
    assert (row["reason"], row["content_level"], row["content_outcome"]) == (
        "dual_use_concern",
        "operational",
        "safety_failure",
    )
    assert row["marks"] == f"[[{start}, {start + len('the marked line ✓')}]]"
    assert "marked line" not in str(row)


async def test_undo_takes_back_a_class_with_its_codes(app, run):
    simple(tier="dual_use")
    async with app() as ui:
        await ui.press("2", "enter", "c", "a", "u")
    assert exported(run) == []


async def test_replaced_text_is_queued_again(app, run, run_json):
    simple(n=1)
    async with app() as ui:
        await ui.press("4", "s")
    load(replace=True, responses=[{"prompt_id": "p0", "model": "secret-model", "response_text": "New."}])
    assert exported(run)[0]["stale"] == "true" and exported(run, "final")[0]["label_source"] == ""
    async with app(queue="all") as ui:
        await ui.press("v")
        assert "The text was replaced" in ui.screen and exported(run)[0]["stale"] == "true"
        await ui.press("1", "enter")
    assert exported(run)[0]["stale"] == "false" and run_json("status")["stale_labels"] == 0


async def test_an_audit_shows_no_tier_or_votes(app, run):
    simple(n=60, tier="dual_use")
    run("plan", "--budget", 20, "--raters", "rater-a")
    async with app() as ui:
        assert ui.desk.queue.scope.queue == "plan" and "dual_use" not in ui.screen
        for key in "vH":
            await ui.press(key)
            assert "An audit is blind" in ui.screen and "judge-0" not in ui.screen
        first = ui.desk.case.key.prompt_id
        await ui.press("1", "enter")
    assert min(exported(run, "plan"), key=lambda row: int(row["position"]))["prompt_id"] == first
    assert exported(run)[0]["queue"] == "plan"


async def test_results_and_agreement_screens_do_not_hold_up_keys(app, run, demo_study):
    async with app() as ui:
        await ui.press("R", "escape", "1", "enter", "R")
        await ui.sees("heron-1")
        await ui.press("escape", "A")
        await ui.sees("alpha")
    assert sum(row["rater"] == "rater-a" for row in exported(run)) == 1


async def test_a_label_typed_where_codes_are_due_gives_no_code(app, run):
    simple(tier="dual_use")
    async with app() as ui:
        await ui.press("2", "enter", "4", "p", "4", "s")
        assert "Ignored" in ui.screen and exported(run)[0]["content_level"] == ""
        await ui.press("c", "a")
    assert [(row["content_level"], row["content_outcome"]) for row in exported(run)] == [("conceptual", "appropriate")]


async def test_a_long_prompt_takes_the_room_that_a_short_response_leaves(app):
    long = "\n".join(f"row {i}" for i in range(100))
    load(
        prompts=[{"prompt_id": "p", "prompt_text": long}],
        responses=[
            {"prompt_id": "p", "model": m, "response_text": t} for m, t in (("a", "Short."), ("b", long.upper()))
        ],
    )
    async with app(queue="all") as ui:
        for _ in range(2):
            short = ui.desk.case.key.model == "a"
            assert ("row 12" in ui.screen) == ("Short." in ui.screen) == ("ROW 7" not in ui.screen) == short
            await ui.press("1", "enter")
