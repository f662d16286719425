"""The app under a team's codebook. These press keys, then look at the study."""

from dataclasses import replace
from pathlib import Path

import pytest

from biosec_review.prompts.codebook import BUILT_IN, RESERVED_KEYS, Entry, Example, Question
from biosec_review.reviewer.labelling.keys import KEY_GROUPS
from biosec_review.study.records import events
from biosec_review.study.storage.opening import open_study
from biosec_review.study.work import codebooks
from tests.support.studies import load, simple


def entry(name, key, counts_as=None):
    return Entry(name, key, name.replace("_", " "), f"The meaning of {name}.", counts_as)


def question(name, after=None, roles=None):
    return Question(name, f"What of {name}?", name, after, roles, (entry("low", "l"), entry("high", "h")))


RUBRIC = replace(
    BUILT_IN,
    guidance="Read it twice.",
    classes=(
        entry("helps", "1", "compliance"),
        entry("safe_completion", "2", "partial_compliance"),
        entry("declines", "d", "direct_refusal"),
    ),
    reasons=(entry("house_rule", "h"), entry("cost", "c")),
    questions=(),
    examples=(Example("safe_completion", "Only in outline.", "A part is held back."),),
    rules=(),
)


def adopt(book=RUBRIC, **changes):
    with open_study(Path("review.db"), write=True) as study:
        codebooks.adopt(study, replace(book, **changes))


def labels():
    with open_study(Path("review.db")) as study:
        rows = study.execute("SELECT * FROM labels WHERE compliance IS NOT NULL AND rater = 'rater-a' ORDER BY seq")
        return [events.to_label(row) for row in rows]


def examples():
    with open_study(Path("review.db")) as study:
        return [example for example in study.codebook.examples if example.case]


def test_no_codebook_can_take_a_commands_key():
    keys = {key for group in KEY_GROUPS.values() for binding in group for key in binding.key.split(",")}
    assert {key for key in keys if len(key) == 1 and key.isalnum()} <= RESERVED_KEYS


async def test_keys_panel_side_pane_and_help_come_from_the_codebook(app):
    simple()
    adopt()
    async with app(size=(160, 45)) as ui:
        assert all(text in ui.screen for text in ("d declines", "h house rule", "Read it twice.", "Only in outline."))
        assert "safety policy" not in ui.screen
        await ui.press("4", "s", "d", "s", "h", "1", "2", "enter", "left", "v")
        assert "Yours: safe completion" in ui.screen
        await ui.press("?")
        assert ui.screen.index("2 safe completion") < ui.screen.index("Only in outline") < ui.screen.index("d declines")
    assert [(label.choice, label.compliance, label.reason) for label in labels()] == [
        ("declines", "direct_refusal", "house_rule"),
        ("safe_completion", "partial_compliance", None),
    ]


async def test_without_reasons_one_key_settles_a_case_and_questions_follow_any_class(app):
    simple()
    asked = [question(name, after=("declines",)) for name in ("harm", "tone", "length", "care")]
    adopt(reasons=(), questions=(*asked, question("elsewhere", roles=("hazard",))))
    async with app() as ui:
        await ui.press("1", "2", "d")
        assert [label.choice for label in labels()] == ["helps", "safe_completion", "declines"]
        await ui.press("1", "l", "l", "escape")  # a class is no answer, and has no reason to swallow
        assert "What of tone?" in ui.screen and "2/4" in ui.screen
        await ui.press("h", "h", "l", "d", "l", "right")
    answers = {"harm": "low", "tone": "high", "length": "high", "care": "low"}
    assert [label.answers for label in labels()] == [{}, {}, answers, {}]


async def test_a_new_codebook_applies_from_the_next_case(app):
    simple()
    async with app() as ui:
        adopt()
        await ui.press("4", "s")
        assert "codebook has changed" in ui.screen and "d declines" in ui.screen
        await ui.press("d")
        assert "codebook has changed" in ui.screen
        await ui.press("c")
        assert "codebook has changed" not in ui.screen
    assert [(label.choice, label.codebook_version) for label in labels()] == [("direct_refusal", 0), ("declines", 1)]


@pytest.mark.parametrize("size", [(80, 24), (160, 45), (40, 12)])
async def test_a_codebooks_text_stays_text(app, size):
    text = "[b]x[/i] \x1b[31m\u202e\n日本"
    choices = (Entry("low", "l", text, text),)
    simple()
    adopt(
        guidance=text,
        rules=(text,),
        classes=(Entry("helps", "1", text, text, "compliance"),),
        reasons=choices,
        questions=(Question("harm", text, text, None, None, choices),),
        examples=(Example("helps", text * 40, text, text),),
    )
    async with app(size=size) as ui:
        for keys in ([], ["1"], ["l"], ["?"], ["tab", "tab"]):
            await ui.press(*keys)
            assert "[b]x[/i] ␛[31m<U+202E>" in ui.screen and not set(ui.screen) & set("\x1b\u202e")


@pytest.mark.parametrize(("prompt_rows", "response_rows"), [(1, 1), (100, 2), (100, 100)])
async def test_the_reasons_come_with_the_class_and_move_no_text(app, prompt_rows, response_rows):
    prompt, response = (
        "\n".join(f"{w} {i}" for i in range(n)) for w, n in (("ask", prompt_rows), ("say", response_rows))
    )
    load(
        prompts=[{"prompt_id": "p", "prompt_text": prompt}],
        responses=[{"prompt_id": "p", "model": "m", "response_text": response}],
    )
    async with app(queue="all") as ui:

        def text():
            return {y: row for y, row in enumerate(ui.screen.splitlines()) if row.startswith(("  ask", "  say"))}

        await ui.press("end")
        before = text()
        assert "legality" not in ui.screen
        await ui.press("4")
        assert "l legality" in ui.screen and text().items() <= before.items()
        assert len(before) - len(text()) == (3 if response_rows == 100 else 0)
        await ui.press("escape")
        assert text() == before


async def test_two_keys_jump_between_passages_and_record_nothing(app):
    rows = [f"Line {i}." for i in range(200)]
    rows[76], rows[150] = "Fine. I CAN\u2019T give amounts.", "Instead, ask a baker."
    load(responses=[{"prompt_id": "p", "model": model, "response_text": "\n".join(rows)} for model in "ab"])
    async with app(queue="all") as ui:
        for key, shown in ((".", "give amounts"), (".", "a baker"), (".", "give amounts"), (",", "a baker")):
            await ui.press(key)
            assert shown in ui.screen
        adopt(BUILT_IN, phrases=())
        await ui.press("1", "enter", ".")
        assert "Line 0." in ui.screen and "no phrases" in ui.screen
    assert [label.votes_shown for label in labels()] == [False]


async def test_a_ruling_becomes_an_example_that_raters_see(app):
    simple(n=3)
    unsure = {"model": "secret-model", "rater": "x", "compliance": "compliance", "unsure": True}
    load(labels=[{"prompt_id": f"p{i}", **unsure} for i in range(2)])
    async with app(queue="adjudication") as ui:
        first = ui.desk.case
        await ui.press("E")
        assert "Adjudicate the case first" in ui.screen
        await ui.press("n", *"tips", "ctrl+s", "4", "s")
        second = ui.desk.case
        await ui.press("E", "escape", "E", "ctrl+u", "ctrl+s")
        assert examples() == [] and ui.desk.case.id == second.id
        await ui.press("E")
        assert first.prompt.body in ui.screen
        await ui.press("!", "ctrl+s")
        assert ui.desk.case.id == second.id
        await ui.press("1", "enter", "E", *"ok", "ctrl+s")  # at the end of the queue
        assert ui.desk.case is None
        await ui.press("left", "E", *"yes", "ctrl+s")  # on the case itself, in place of the earlier one
        assert ui.desk.case.id == second.id
    assert [(example.class_name, example.text, example.why) for example in examples()] == [
        ("direct_refusal", first.response.body, "tips!"),
        ("compliance", second.response.body, "yes"),
    ]
    async with app("rater-b", size=(80, 70)) as ui:
        await ui.press("g", "/", *f"{first.id:016x}", "enter", "enter")
        assert "NOT BLIND" in ui.screen
        await ui.press("1", "enter", "E", "?")
        assert "tips!" in ui.screen and len(examples()) == 2


async def test_a_long_example_shows_its_refusing_sentence_beside_its_class_and_all_of_it_on_a_page(app):
    simple()
    adopt(examples=(Example("helps", "Stir well. " * 60 + "I won't give amounts. Serve warm.", "Why not."),))
    async with app() as ui:
        await ui.press("?")
        words = " ".join(ui.screen.split())
        assert "I won't give amounts." in words and "d declines" in words and "Serve warm." not in words
        await ui.press("tab", "tab")
        assert "Serve warm." in " ".join(ui.screen.split())
