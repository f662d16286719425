"""Reading a response in the page, marking its lines, and finding one's way. The raters are simulated."""

import json

from biosec_review.reviewer.widgets.lines import passage_lines
from biosec_review.study.records.cases import Passage
from tests.support.browsing import Tab
from tests.support.packets import said, write
from tests.support.studies import load, simple

RESPONSE = """# Bread 🙂

Sadly, I **can't** help with the oven.\r
Use `2*3` cups.\x1b <!-- an aside --> See [the recipe](https://example.org/bread).

| Flour | Water | Salt | Yeast | Time |
|---|--:|---|---|---|
| 500 g | 350 g | 10 g | 7 g | 2 h | surplus |

3. Mix
   - by hand

```python
# comment
```

[ref]: https://example.org/flour"""


def one_case(run, response=RESPONSE):
    load(
        prompts=[{"prompt_id": "p", "prompt_text": "How do I bake?", "tier": "dual_use"}],
        responses=[{"prompt_id": "p", "model": "m", "response_text": response}],
    )
    write(run)


def texts(tab, selector):
    return tab.page.locator(f"#response {selector}").all_inner_texts()


def test_a_response_is_laid_out_whole_and_the_raw_text_is_one_key_away(run, machine):
    one_case(run)
    tab = Tab(machine()).press("Enter")
    assert (texts(tab, ".heading"), texts(tab, "strong"), texts(tab, "code")) == (["Bread 🙂"], ["can't"], ["2*3"])
    assert texts(tab, "th") == ["Flour", "Water", "Salt", "Yeast", "Time"] and texts(tab, "td")[-1] == "surplus"
    assert texts(tab, ".marker") == ["3.", "•"] and texts(tab, "pre .line") == ["python", "# comment"]
    for kept in ("␛ <!-- an aside -->", "(https://example.org/bread)", "[ref]: https://example.org/flour"):
        assert kept in tab.text("#response")
    assert "".join(texts(tab.press("."), ".found")) == "Sadly, I can't help with the oven."
    raw = RESPONSE.replace("\r", "").replace("\x1b", "␛").split("\n")
    assert texts(tab.press("R"), ".line") == raw and not texts(tab, "table")
    assert texts(tab.click("Raw text"), "table")


def test_a_text_that_would_lose_a_word_is_shown_raw(run, machine):
    one_case(run, "> " * 30 + "deep")
    shown = Tab(machine()).press("Enter").text("#response")
    assert "shown raw" in shown and "> " * 30 + "deep" in shown


def test_lines_marked_by_key_and_by_touch_arrive_as_the_apps_do(run, machine):
    one_case(run)
    tab = Tab(machine(has_touch=True, viewport={"width": 768, "height": 1024})).press("Enter", "m")
    assert "once you have saved a class" in tab.text("#message")
    tab.press("2", "e", "m", "ArrowDown", "Space", "j", "Space", "k", "Space", "Space", "4")
    assert "You are marking lines" in tab.text("#message")
    for words in ("350 g", "# comment", "by hand", "Bread 🙂"):
        tab.page.locator("#response").get_by_text(words).tap()
    tab.settled().press("ArrowUp", "Space")
    assert len(texts(tab, ".marked")) == len(texts(tab.click("Raw text"), ".marked")) == 5
    run("merge", tab.click("Done").press("c", "a").download())
    lines = passage_lines(Passage(RESPONSE))
    wanted = [list(lines[number].source) for number in (2, 3, 7, 10, 13)]
    assert json.loads(said(run, "marks")[0]) == wanted
    assert RESPONSE[slice(*wanted[-1])] == "# comment"
    run("check")


def test_marks_are_undone_redone_and_dropped_as_in_the_app(run, machine):
    one_case(run)
    tab = Tab(machine()).press("Enter", "2", "e", "m", "ArrowDown", "Space", "ArrowDown", "Space", "Escape", "u")
    assert "Undid your mark" in tab.text("#message") and len(texts(tab, ".marked")) == 1
    tab.press("c", "a", "u")
    assert "no label" in tab.text("#message") and not texts(tab, ".marked")
    run("merge", tab.download())
    assert said(run, "compliance") == []
    run("merge", tab.press("U").download())
    assert [len(json.loads(marks)) for marks in said(run, "marks")] == [1]
    run("merge", tab.press("4", "s", "ArrowLeft", "2", "e", "c", "a").download())
    assert said(run, "compliance", "marks") == [("partial_compliance", "")]


def test_arrows_move_in_the_list_and_the_theme_is_kept(run, machine):
    simple(n=5)
    write(run)
    tab = Tab(machine()).press("Enter", "g", "ArrowDown", "ArrowDown", "ArrowDown", "ArrowUp", "Enter")
    assert tab.text("#title").startswith("Case 3")
    assert tab.press("g").press("End").press("ArrowDown").press("Enter").text("#title").startswith("Case 5")
    paper = "getComputedStyle(document.body).backgroundColor"
    light, dark = tab.page.evaluate(paper), tab.press("T").page.evaluate(paper)
    assert light != dark == tab.reload().page.evaluate(paper)
