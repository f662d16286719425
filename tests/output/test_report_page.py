"""The HTML page and its plots, in a real browser where there is one."""

import re
from pathlib import Path
from xml.etree import ElementTree

import pytest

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
CLASHES = """() => [...document.querySelectorAll("figure svg")].flatMap(svg => {
    const frame = svg.getBoundingClientRect();
    const texts = [...svg.querySelectorAll("text")].map(text => [text, text.getBoundingClientRect()]);
    const cut = texts.filter(([, box]) => box.left < frame.left - 1 || box.right > frame.right + 1
        || box.top < frame.top - 1 || box.bottom > frame.bottom + 1);
    // The box of slanted text is far larger than its ink.
    const upright = texts.filter(([text]) => !/rotate\\(-40/.test(text.getAttribute("transform")));
    const meet = (a, b) => Math.min(a.right, b.right) - Math.max(a.left, b.left) > 1
        && Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 2;
    const covered = upright.filter(([, a], i) => upright.slice(0, i).some(([, b]) => meet(a, b)));
    return [...cut, ...covered].map(([text]) => `${svg.parentNode.id}: ${text.textContent}`);
})"""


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


def visit(chromium, path):
    """Open a page, and check what must hold for every one."""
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
    page.set_viewport_size({"width": 1280, "height": 720})
    page.eval_on_selector_all("details", "all => all.forEach(part => part.open = true)")
    assert page.evaluate(CLASHES) == []
    ids = page.eval_on_selector_all("[id]", "all => all.map(element => element.id)")
    assert len(ids) == len(set(ids))
    page.set_viewport_size({"width": 400, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") <= 400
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
    assert chapters[:3] == ["Summary", "Checks", "Results"] and chapters[-2:] == ["Methods", "Not reported"]
    assert page.locator("figure").first.get_attribute("id") == "safe-against-hazard"
    assert "SHA-256" in page.locator(".methods p").last.inner_text()
