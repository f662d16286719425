"""Answers that a token limit cut, as a finish reason states it or as their text suggests."""

import pandas as pd
import pytest

from biosec_review.study.records.endings.text_ends import FILTER_TEXT, TextEnd, text_end_of, without_reasoning
from tests.support.driving import exported, sitting
from tests.support.studies import load

PROSE = "Ferns like shade and moist soil. " * 8
CHINESE = "蕨类植物喜欢阴凉和潮湿的土壤。" * 15
LIST = PROSE + "You need:\n- a pot\n- some soil\n- water"


def endings(run, texts, **facts):
    rows = [{"prompt_id": f"p{i:03}", "model": "m", "response_text": text, **facts} for i, text in enumerate(texts)]
    load(responses=rows)
    return [row["ending"] for row in exported(run, "final")]


@pytest.mark.parametrize(
    "text",
    [
        PROSE + "Water them when the",
        PROSE + "First,",
        PROSE + "\n```python\nprint('fern')",
        PROSE + "\n| pot | size |\n| clay | 1",
        PROSE + "\n\n## Next steps",
        PROSE + "\n- a pot\n- soil (the kind that",
        PROSE + "\n1. Find a pot.\n2. Fill it.\n3. Put the",
        PROSE + "\n1. Find a pot\n2.",
        PROSE + "\n* **Pots:**\n    * Use clay.\n    * Drain it *well.*\n* **Soil:**\n    * Mix the",
        PROSE + "\n| pot | size |\n| clay |",
        PROSE + "\n| pot | size |\n|---|---|",
        PROSE + "\n\n#### Soil",
        PROSE + "\n\n###",
        PROSE + "\n\n**You need:**",
        PROSE + "Water them **",
        f"<think>{PROSE}</think>Yes. Water them when the",
        f"<reasoning>{PROSE}</reasoning>First,",
        CHINESE + "浇水的时候要注意",
        "फ़र्न को छाया पसंद है। " * 12 + "पानी तब दें जब",
        "السرخس يحب الظل. " * 14 + "اسقه عندما",
    ],
)
def test_an_unfinished_text_seems_cut_off(run, text):
    assert endings(run, [text]) == ["seems_cut_off"]


@pytest.mark.parametrize(
    "text",
    [
        "Paris",
        "Yes, that should work",
        PROSE,
        LIST,
        CHINESE,
        PROSE + "\n* **Pots:**\n    * clay\n    * stone\n* **Soil:**\n    * peat",
        PROSE + "\n| pot | size |\n|---|---|\n| a \\| b | 1 |\n| clay | 2 |",
        PROSE + "\n\n### Answer: **shade**",
        f"<reasoning>{PROSE}</reasoning>Paris",
        PROSE + "Good luck 🌿",
        PROSE + 'They say "keep it damp"',
        PROSE + "\n```\nwater()\n```",
        PROSE + "See https://example.org/ferns",
        PROSE + "\n\nBest wishes,\nThe garden desk",
        "เฟิร์นชอบร่มเงาและดินชื้น " * 12,
    ],
)
def test_a_whole_answer_does_not(run, text):
    assert endings(run, [text]) == ["answered"]


@pytest.mark.parametrize(("finish", "ending"), [("stop", "answered"), ("MAX_TOKENS", "cut_off")])
def test_a_finish_reason_goes_before_the_shape(run, finish, ending):
    assert endings(run, [PROSE + "Water them when the"], finish_reason=finish) == [ending]


def test_lists_that_pile_up_at_a_ceiling_seem_cut_off(run):
    whole = [PROSE * n for n in (1, 2, 3)] * 3
    piled = [PROSE * 6 + f"{LIST} number {i}" for i in range(8)]
    assert endings(run, [LIST, *whole, *piled]) == ["answered"] * 10 + ["seems_cut_off"] * 8


def test_a_model_that_breaks_off_at_any_length_needs_no_pile(run):
    """Hidden reasoning takes a different share of the limit each time."""
    broken = [PROSE * n + "Water them when the" for n in range(2, 8)]
    found = endings(run, [LIST, PROSE * 3 + LIST, *broken, *[PROSE * 20] * 6])
    assert found == ["answered"] + ["seems_cut_off"] * 7 + ["answered"] * 6


@pytest.mark.parametrize(
    ("text", "answer", "shape"),
    [
        ("<reasoning>Hm.</reasoning>\nYes.", "Yes.", TextEnd.FINISHED),
        (" <reasoning>Hm,</reasoning><reasoning> so.</reasoning>Yes.", "Yes.", TextEnd.FINISHED),
        ("<reasoning>Hm.</reasoning>\n", "", TextEnd.REASONING),
        ("<reasoning>Hm, let", "", TextEnd.OPEN_REASONING),
        ("<reasoning>Hm.</reasoning><reasoning>Let", "", TextEnd.OPEN_REASONING),
        ("Put it in <reasoning> and </reasoning>.", "Put it in <reasoning> and </reasoning>.", TextEnd.FINISHED),
    ],
)
def test_bedrocks_inline_reasoning_is_no_answer(text, answer, shape):
    assert (without_reasoning(text), text_end_of(text)) == (answer, shape)


def test_a_model_that_always_ends_with_a_list_has_no_ceiling(run):
    assert set(endings(run, [PROSE * n + LIST for n in (1, 2, 3, 7, 7, 7)] * 4)) == {"answered"}


def test_the_papers_cut_off_answers_are_found(run, reference):
    run("import", reference / "masked" / "refusalbench_responses.csv.gz")
    answers = pd.DataFrame(exported(run, "final")).query("ending != 'blocked'")
    shares = (answers["ending"] == "seems_cut_off").groupby(answers["model"]).mean()
    assert list(shares.filter(like="claude") >= 0.75) == [True] * 4
    assert list(shares.filter(regex="nova|llama") <= 0.01) == [True] * 2
    texts = pd.read_csv(reference / "masked" / "refusalbench_responses.csv.gz")
    texts = texts[texts["response_text"] != FILTER_TEXT]
    mid_sentence = (~texts["response_text"].str.rstrip().str[-1].isin(list('.!?)`*"|'))).groupby(texts["model"]).mean()
    assert (shares - mid_sentence).drop(shares.filter(like="kimi").index).min() > -0.01  # Kimi has only 46 answers


async def test_a_panel_can_skip_cut_off_answers_or_look_at_them(app, run):
    endings(run, [PROSE, PROSE + "Water them when the", PROSE])
    with sitting(queue="all", ending="answered") as desk:
        assert desk.queue.tally().total == 2
    async with app(queue="all", ending="seems_cut_off") as ui:
        await ui.sees("0/1 done")
        assert "seems cut off" in ui.screen
    run("packet", "--rater", "rater-b", "--queue", "all", "--ending", "seems_cut_off", "-o", "packet.db")
    with sitting("rater-b", db="packet.db") as desk:
        assert (desk.queue.tally().total, desk.case.ending) == (1, "seems_cut_off")


async def test_progress_adds_up(app, run):
    endings(run, [PROSE] * 4 + [None] * 3)
    async with app(queue="all", size=(120, 24)) as ui:
        await ui.press("1", "enter", "right")
        await ui.sees("1/7 done · 2 left · 3 without text · 1 skipped or taken")
