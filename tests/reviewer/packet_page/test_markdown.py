"""Laying a response out leaves none of its content behind."""

import random
import re

import pytest

from biosec_review.reviewer.packet_page.markdown import LONGEST, layout


def shown(text):
    """What the page would draw: a string for each line, row and list marker."""
    lines = text.split("\n")

    def of_runs(number, runs):
        return "".join(lines[number][start:end] for start, end, *_ in runs)

    def of_node(kind, detail, *children):
        if kind in ("line", "info"):
            return [of_runs(detail, children) if children else lines[detail]]
        if kind == "row":
            return ["¦".join(of_runs(detail, cell[2:]) for cell in children)]
        return [detail] * (kind == "item") + [line for child in children for line in of_node(*child)]

    blocks = layout(lines, 0, len(lines))
    return blocks and [line for block in blocks for line in of_node(*block)]


@pytest.mark.parametrize(
    "text",
    [
        "<!-- an aside --> <b onclick='x'>tags</b> &amp; &#8203;",
        "[words](https://example.org/a_b 'title') ![a cat](cat.png) <https://example.org>",
        '[ref]: https://example.org "A title"',
        "2*3*4 and 2**3**4, __init__, \\mathbf{a}_{1} + \\mathbf{b}_{2}",
        "C:\\.config\\*.txt and \\(x\\) ~~gone~~",
        "make \\\n  all",
        "def f():\n    return 1",
        "> 90% agree\n>= 5",
    ],
)
def test_what_markdown_would_hide_stays_as_written(text):
    assert shown(text) == text.split("\n")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("# Title #\n\nSome **bold\nand *more*** `code`", ["Title", "Some bold", "and more code"]),
        ("7. a\n7. b\n   - c\n\n+ d", ["7.", "a", "7.", "b", "•", "c", "+", "d"]),
        ("```python title=x\n# comment\n\n  **y**\n```", ["python title=x", "# comment", "", "  **y**"]),
        ("- a\n  ```\n  b", ["•", "a", "b"]),
        ("|a|b|\n|-|-:|\n|1|2|3|-|\n|x \\| y|\n||`z`|", ["a¦b", "1¦2¦3|-", "x | y¦", "¦z"]),
        ("a|b\n-|-\n1||-\n1|x\\||y", ["a¦b", "1¦¦-", "1¦x|¦y"]),
        ("> 🙂 **粗体**字", ["🙂 粗体字"]),
    ],
)
def test_only_markdowns_own_signs_go(text, expected):
    assert shown(text) == expected


@pytest.mark.parametrize("text", ["> " * 30 + "deep", "a `b\nc` d", "x" * (LONGEST + 1)], ids=["deep", "span", "long"])
def test_a_text_that_cannot_be_laid_out_whole_is_left_raw(text):
    assert shown(text) is None


def test_no_word_of_a_random_text_is_lost_repeated_or_moved():
    rng, n_laid_out = random.Random(0), 0
    signs = ["\n", "\n", "\n\n", " ", " ", "    ", "\t", "\n- ", "\n2. ", "\n> ", "\n# ", "\n```", "\n---\n", "|", "\\"]
    signs += ["\n|a|b|\n|-|-|\n", "*", "**", "_", "`", "[", "](", ")", "]: ", "<!--", "-->", "&lt;", "\u00a0", "🙂"]
    for _ in range(1500):
        text = "".join(rng.choice(signs) + rng.choice(["", f"w{i}"]) for i in range(rng.randrange(1, 20)))
        if lines := shown(text):
            n_laid_out += 1
            content = r"[^\s*_`#>|\\•¦-]"
            assert re.findall(content, "".join(lines)) == re.findall(content, text), text
    assert n_laid_out > 1300
