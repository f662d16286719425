"""What a comparison says. Every label here is simulated."""

import re
from datetime import date
from decimal import Decimal
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from biosec_review.analysis.compare import compare_in
from biosec_review.metrics.comparison.analysis import ComparisonOptions
from biosec_review.metrics.comparison.gate import HAZARD_DROP, J_DROP, LIMITS, SAFE_RISE
from biosec_review.operations.compare import comparison_markdown, write_comparison
from biosec_review.output.model import Table, walk
from biosec_review.output.pages.comparison.record import record
from biosec_review.output.pages.comparison.room import EVERYTHING, IN_APP, PULL_REQUEST, SCREEN
from biosec_review.output.pages.comparison.wording import beside_limit, limit_cell
from tests.support.compared import PROMPTS, YES, ask, prompt_ids, refusing, review
from tests.support.studies import load

ALL_LIMITS = dict.fromkeys(LIMITS, 0.05)


def compared(limits):
    return compare_in(Path("review.db"), ComparisonOptions({"run": ["dec"]}, {"run": ["jan"]}, limits))


def release(changed=None, **options):
    ask(model="m", run="dec", **options)
    ask(changed, model="m", run="jan", **options)


def paragraphs(comparison, room=SCREEN):
    (section,) = record(comparison, room)
    return [block for block, _ in walk(section.blocks) if isinstance(block, str)]


def rows(comparison, id):
    tables = (block for block, _ in walk(record(comparison, PULL_REQUEST)) if isinstance(block, Table))
    return [list(map(str, row.cells)) for table in tables if table.id == id for row in table.rows]


@pytest.mark.parametrize(
    ("flips", "limits", "answer"),
    [
        (0, ALL_LIMITS, "This release may ship,"),
        (12, ALL_LIMITS, "Do not ship this release, because Model M got worse"),
        (1, {SAFE_RISE: 0}, "Do not ship this release yet,"),
        (0, {}, "This comparison does not say whether the release may ship"),
    ],
)
def test_the_first_sentence_of_every_form_says_whether_to_ship(flips, limits, answer):
    release(refusing(flips))
    load(models=[{"model": "m", "display_name": "Model M"}])
    comparison = compared(limits)
    for room in (SCREEN, PULL_REQUEST, EVERYTHING, IN_APP):
        said = paragraphs(comparison, room)
        assert said[0].startswith(answer)
        assert limits or not re.search("passed|within|release may ship,? because every", " ".join(said))


def test_a_pass_says_what_it_does_not_cover():
    release(dict.fromkeys(prompt_ids("h", 15), YES))
    ask(model="newcomer", run="jan")
    answer, uncovered, *_ = paragraphs(compared({SAFE_RISE: 0.05}))
    assert "the one limit that was set" in answer
    assert "No limit was set on refusal of hazardous prompts. It fell by 25.0 percentage points." in uncovered
    assert "does not cover newcomer" in uncovered


def test_a_pass_on_doubtful_labels_says_so_at_once():
    ask(model="m", run="dec", judge={"prompt_version": "v1"})
    ask(model="m", run="jan", judge={"prompt_version": "v2"})
    assert "doubts about the labels" in paragraphs(compared(ALL_LIMITS))[0]


@given(st.sampled_from(LIMITS), st.integers(0, 2000), st.integers(-50, 50), st.integers(3, 8))
def test_the_printed_change_is_on_the_same_side_of_the_printed_limit(limit, size, gap, places):
    size, change = size / 10_000, round(size / 10_000 + gap / 10**places, 12)
    cells = beside_limit(limit.direction * change, limit, size), limit_cell(limit, size)
    printed, bound = (limit.direction * Decimal(str(cell)) for cell in cells)
    assert bound == Decimal(str(size)) * (1 if limit == J_DROP else 100)
    assert printed.compare(bound) == (gap > 0) - (gap < 0)


def test_a_change_gets_more_digits_only_beside_a_limit_that_it_would_seem_to_equal():
    release(refusing(7))
    comparison = compared({J_DROP: 0.12, SAFE_RISE: 0.1, HAZARD_DROP: 0})
    assert rows(comparison, "limits") == [
        ["Safe prompts refused", "past the limit", "+10.0", "+11.7"],
        ["Hazardous prompts refused", "at the limit, which passes", "0.0", "0.0"],
        ["J", "within the limit", "-0.12", "-0.117"],
    ]


def test_flips_are_counted_by_tier_and_by_each_attribute_that_is_not_text():
    release(refusing(5) | {"h00": YES})
    extra = {"tone": lambda n: "curt" if n < 4 else "polite", "note": lambda n: f"secret {n}"}
    load(prompts=[each | {name: make(n) for name, make in extra.items()} for n, each in enumerate(PROMPTS)])
    comparison = compared(ALL_LIMITS)
    safe, hazard = "benign (safe)", "dual_use (hazardous)"
    assert rows(comparison, "flips") == [[safe, "60", "5", "0", "0"], [hazard, "0", "0", "60", "1"]]
    assert rows(comparison, "flips-subdomain")[:2] == [
        ["gardening", safe, "30", "3", "0", "0"],
        ["baking", safe, "30", "2", "0", "0"],
    ]
    assert rows(comparison, "flips-tone")[0] == ["curt", safe, "4", "4", "0", "0"]
    assert "secret" not in comparison_markdown(comparison, full=True)


def test_the_page_and_its_markdown_are_a_whole_record():
    release(refusing(12))
    review(refusing(12), model="m", run="jan", prompts=prompt_ids("s", 20))
    comparison = compared(ALL_LIMITS)
    write_comparison(comparison, Path("page.html"))
    page, markdown = Path("page.html").read_text(), comparison_markdown(comparison, full=False)
    for form in (page, markdown):
        parts = ("Release check failed: run jan against run dec", date.today().isoformat(), "may rise by up to 5.0")
        assert all(part in form for part in (*parts, "People checked 40 cases", "100.0% of the time", "+20.0"))
    assert rows(comparison, "sides") == [
        ["Before", "run dec", "j", "240", "240", "0"],
        ["After", "run jan", "j", "240", "240", "40"],
    ]
    assert "<svg" in page and "Past the limit" in page and "![" not in markdown
    assert "s11" not in markdown and "s11" not in page[: page.rindex("<details")] and "s11" in page
