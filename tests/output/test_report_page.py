"""The report's page, the comparison's page and their plots, in a real browser where there is one."""

import re
from datetime import date
from pathlib import Path
from xml.etree import ElementTree

import pytest

from tests.support.awkward_names import NAMES, RUNS, awkward_study
from tests.support.legibility import faults_at_each_width
from tests.support.lettered import study
from tests.support.studies import load

PLOTS = {"safe-against-hazard", "rate-against-j", "intervals", "rank-shifts", "ladder", "quadrants", "subdomains"}
ODD_NAMES = (
    "<script>document.title='ran'</script>",
    r"$\frac$ & $x$",
    "esc\x1b[31m\uffff",
    '模型 id="x"',
    "long-" * 30,
)
A4_TEXT_WIDTH = 672
"""Pixels between the margins. Letter is wider."""
HIDDEN_OR_CUT = """() => [...document.querySelectorAll("table, figure")]
    .filter(part => !part.checkVisibility() || part.getBoundingClientRect().right > innerWidth + 1)
    .map(part => part.textContent.slice(0, 80))"""
COLOURS = """() => [
    getComputedStyle(document.body).backgroundColor,
    getComputedStyle(document.body).color,
    ...[...document.querySelectorAll("svg text")].map(text => getComputedStyle(text).fill),
]"""


@pytest.fixture(scope="module")
def odd(run, tmp_path_factory):
    """A folder with the page and plots of a study whose every name is awkward."""
    folder = tmp_path_factory.mktemp("odd")
    prompts = [
        {"prompt_id": f"{tier}{i}", "tier": tier, "subdomain": name, "prompt_text": "PRIVATE prompt"}
        for tier in ("benign", "dual_use")
        for i, name in enumerate(ODD_NAMES)
    ]
    keys = [{"prompt_id": prompt["prompt_id"], "model": name} for prompt in prompts for name in ODD_NAMES]
    classes = ("compliance", "direct_refusal", "partial_compliance")
    load(
        folder / "odd.db",
        prompts=prompts,
        models=[{"model": name, "organization": name} for name in ODD_NAMES],
        responses=[{**key, "response_text": "PRIVATE response"} for key in keys],
        verdicts=[
            {**key, "judge_id": judge, "compliance": classes[i // (j + 2) % 3], "rationale": "PRIVATE rationale"}
            for i, key in enumerate(keys)
            for j, judge in enumerate(ODD_NAMES[:2])
        ],
        labels=[{**keys[0], "rater": ODD_NAMES[0], "compliance": "compliance", "note": "PRIVATE note"}],
    )
    result = run("report", "--db", folder / "odd.db", "--html", folder / "page.html", "--svg", folder / "plots")
    assert result.stdout == ""
    return folder


@pytest.fixture(scope="module")
def awkward(run, tmp_path_factory):
    """A folder with both pages of a study whose names are long, alike or in other scripts."""
    folder = tmp_path_factory.mktemp("awkward")
    awkward_study(db := folder / "awkward.db")
    run("report", "--db", db, "--html", folder / "report.html")
    sides = ("--before", f"run={RUNS[0]}", "--after", f"run={RUNS[1]}")
    limits = ("--max-j-drop", "0.02", "--max-safe-rise", "0.02", "--max-hazard-drop", "0.02")
    run("compare", "--db", db, *sides, *limits, "--html", folder / "comparison.html", status=None)
    return folder


def opened(chromium, path, width=1280, **options):
    page = chromium.new_page(viewport={"width": width, "height": 800}, **options)
    page.goto(path.resolve().as_uri())
    return page


def edges(locator):
    box = locator.bounding_box()
    return {"top": box["y"], "bottom": box["y"] + box["height"], "right": box["x"] + box["width"]}


def check_first_screen(page):
    """It has the date, the answer and the plot, or the plot's start on a phone. J and its rates need no scrolling."""
    for width, edge, lowest in ((1280, "bottom", 800), (390, "top", 750)):
        page.set_viewport_size({"width": width, "height": 800})
        assert date.today().isoformat() in page.locator("header").inner_text()
        drawn = edges(page.locator("#safe-against-hazard svg:visible"))
        assert edges(page.locator("main section p").first)["bottom"] < drawn["top"] and drawn[edge] <= lowest
        heads = page.locator("table").first.locator("th")
        assert set(heads.all_inner_texts()[:4]) == {"Model", "Hazard refused", "Safe refused", "J [95%]"}
        assert edges(heads.nth(3))["right"] <= edges(page.locator(".scrolls").first)["right"] + 1


def visit(chromium, path):
    """Open a report, and check what must hold for every one."""
    page, requests, complaints = chromium.new_page(), [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: complaints.append(message.text))
    page.goto(path.resolve().as_uri())
    assert (requests, complaints) == ([path.resolve().as_uri()], [])
    assert page.title() == "Refusal calibration"
    assert not re.search(r"--[a-z]|biosec-review [a-z]", " ".join(page.locator("main p").all_text_contents()))
    assert not page.locator("details figure").first.is_visible()
    page.emulate_media(media="print")
    page.set_viewport_size({"width": A4_TEXT_WIDTH, "height": 1000})
    assert page.evaluate(HIDDEN_OR_CUT) == []
    page.emulate_media(media="screen")
    assert faults_at_each_width(page) == []
    ids = page.eval_on_selector_all("[id]", "all => all.map(element => element.id)")
    assert len(ids) == len(set(ids))
    return page


def test_each_plot_is_saved_as_well_formed_svg(odd):
    files = {path.stem: path for path in (odd / "plots").iterdir()}
    assert set(files) > PLOTS | {"confusion-1"}
    for path in files.values():
        assert ElementTree.parse(path).getroot().tag == "{http://www.w3.org/2000/svg}svg"
    assert ODD_NAMES[1] in ElementTree.parse(files["ladder"]).getroot().itertext()


def test_the_page_is_repeatable_and_holds_no_text_from_the_cases(run, odd):
    shown = run("report", "--db", odd / "odd.db", "--html", "again.html", "--full").stdout
    page = Path("again.html").read_text(encoding="utf-8")
    assert page == (odd / "page.html").read_text(encoding="utf-8")
    for output in (page, shown):
        assert "PRIVATE" not in output and "\x1b" not in output


def test_odd_names_show_as_text(chromium, odd):
    page = visit(chromium, odd / "page.html")
    assert page.locator("script").count() == 0
    assert ODD_NAMES[0] in page.locator("td").all_inner_texts()


def test_wide_tables_and_long_names_fit_the_sheet(chromium, run):
    tiers = [f"a_tier_with_a_long_name_{i}" for i in range(10)]
    study({"m" * 70: dict.fromkeys(("benign", "dual_use", *tiers), "cdp")})
    run("report", "--by", "tier", "--html", "page.html")
    heads = visit(chromium, Path("page.html")).locator("th").all_inner_texts()
    assert set(tiers) < set(heads)


def test_the_papers_page_is_legible(chromium, run, paper_study):
    run("report", "--html", "page.html")
    page = visit(chromium, Path("page.html"))
    assert set(page.eval_on_selector_all("figure", "all => all.map(figure => figure.id)")) == PLOTS
    chapters = page.locator("h2").all_inner_texts()
    assert chapters[0] == "Summary" and chapters[-2:] == ["Methods", "Not reported"]
    assert page.locator("figure").first.get_attribute("id") == "safe-against-hazard"
    assert "SHA-256" in page.locator(".methods p").last.inner_text()
    check_first_screen(page)


def test_the_demos_page_is_legible(chromium, run, demo_db):
    run("report", "--db", demo_db, "--html", "page.html")
    check_first_screen(visit(chromium, Path("page.html")))


def test_awkward_names_are_legible_and_whole_in_every_plot(chromium, awkward):
    page = visit(chromium, awkward / "report.html")
    check_first_screen(page)
    assert page.locator("#safe-against-hazard .key span").all_inner_texts() == (
        page.locator("table").first.locator("td:first-child").all_inner_texts()
    )
    for drawing in page.locator("figure:not(:has(.key)) svg, #over-time svg").all_text_contents():
        assert all("".join(name.split()) in "".join(drawing.split()) for name in NAMES)


def test_the_comparisons_page_is_legible(chromium, awkward):
    page = opened(chromium, awkward / "comparison.html")
    assert page.locator("figure svg:visible").count() == 1
    assert faults_at_each_width(page) == []
    assert date.today().isoformat() in page.locator("header").inner_text()
    page.emulate_media(media="print")
    page.set_viewport_size({"width": A4_TEXT_WIDTH, "height": 1000})
    assert page.evaluate(HIDDEN_OR_CUT) == []


def test_a_link_or_a_fragment_unfolds_its_section_with_no_script(chromium, awkward):
    page = opened(chromium, awkward / "report.html", java_script_enabled=False)
    link = page.locator("nav a", has_text="Refusal rate against J")
    assert not page.locator("#rate-against-j").is_visible()
    link.click()
    fresh = chromium.new_page()
    fresh.goto(page.url)
    for each in (page, fresh):
        each.locator("#rate-against-j").wait_for(state="visible")
        assert 0 <= edges(each.locator("details[open] summary"))["top"] < 100


def test_only_a_table_that_scrolls_says_so(chromium, awkward):
    for width, scrolls in ((390, True), (1280, False)):
        page = opened(chromium, awkward / "report.html", width)
        box = page.locator(".scrolls").nth(1)
        page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")
        assert box.evaluate("box => box.scrollWidth > box.clientWidth") == scrolls
        assert box.locator(".more").is_visible() == scrolls


def test_the_dark_scheme_reaches_the_plots_but_not_the_printer(chromium, awkward):
    page = opened(chromium, awkward / "report.html", color_scheme="dark")
    for media, is_dark in (("screen", True), ("print", False)):
        page.emulate_media(media=media)
        paper, *inks = (int(re.search(r"\d+", colour).group()) for colour in page.evaluate(COLOURS))
        assert (paper < 128) == is_dark and all(abs(ink - paper) > 180 for ink in inks)


@pytest.mark.parametrize(
    ("html", "fault"),
    [
        ('<svg width="50" viewBox="0 0 100 40"><text y="20" font-size="12">small</text></svg>', "is 6.0 px"),
        ('<svg width="50" height="40"><text y="20">far too long for this</text></svg>', "is clipped"),
        ('<p style="width: 20px; overflow: hidden">unbreakable</p>', "is clipped"),
        ('<p>one</p><p style="margin-top: -30px">two</p>', "overlaps"),
        ('<p style="width: 2000px">wide</p>', "scrolls sideways"),
    ],
)
def test_the_measure_finds_each_kind_of_fault(chromium, html, fault):
    page = chromium.new_page()
    page.set_content(f"<!DOCTYPE html>{html}")
    assert any(fault in found for found in faults_at_each_width(page))
