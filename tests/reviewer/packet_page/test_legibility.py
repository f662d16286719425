"""Every screen of the page can be read and tapped on a phone, a tablet and a laptop."""

import pytest

from tests.support.awkward_names import LONGEST, NAMES
from tests.support.browsing import Tab
from tests.support.legibility import WIDTHS, faults, unfold
from tests.support.studies import load

RESPONSE = "\n".join(
    [
        f"# {NAMES[4]}",
        *(f"1. **{name}** `{name}`" for name in NAMES[3:]),
        "\n| Flour | Protein | Best for | Water | Remarks |\n|-|-|-|-|-|",
        "| Strong white | 13% | Sandwich loaves | 65% | Needs thorough kneading |",
        f"\n| Name | Other |\n|-|-|\n| {'x' * 150} | {NAMES[4]} | {NAMES[5]} |",
        f"\n```{LONGEST}\n# {'y' * 200}\n```\n> {LONGEST}",
    ]
)
SMALL_BUTTONS = """all => all.filter(button => button.checkVisibility())
    .filter(button => Math.min(button.offsetWidth, button.offsetHeight) < 44).map(button => button.textContent)"""


@pytest.mark.parametrize("width", WIDTHS)
def test_nothing_is_clipped_overlapping_or_small(run, machine, width):
    load(
        prompts=[{"prompt_id": "p", "prompt_text": " ".join(NAMES[3:]), "tier": "dual_use"}],
        responses=[{"prompt_id": "p", "model": "m", "response_text": RESPONSE}],
    )
    run("packet", "--rater", NAMES[4] + LONGEST[:40], "--queue", "all", "-o", "page.html")
    # The window has room for the whole case, since the choices are meant to lie over what has yet to be scrolled to.
    tab = Tab(machine(viewport={"width": width, "height": 3000}, has_touch=True))
    page = tab.page
    for keys in ("", "Enter", "2", "M", "M e", "m ArrowDown Space", "R", "Enter g", "Escape ?", "Escape n"):
        tab.press(*keys.split())
        unfold(page)
        page.evaluate("byId('app').hidden = document.querySelector('dialog[open]') !== null")  # a dialog covers it
        assert (faults(page), page.eval_on_selector_all("button", SMALL_BUTTONS)) == ([], []), keys
        page.evaluate("byId('app').hidden = false")


def test_a_tablet_shows_every_meaning_and_a_phone_does_at_one_tap(run, machine):
    load(responses=[{"prompt_id": "p", "model": "m", "response_text": RESPONSE}])
    run("packet", "--rater", "simulated", "--queue", "all", "-o", "page.html")
    tablet = Tab(machine(viewport={"width": 768, "height": 1024}, has_touch=True))
    for key in ("Enter", "4"):
        boxes = [meaning.bounding_box() for meaning in tablet.press(key).page.locator(".meaning").all()]
        assert boxes and all(box["y"] + box["height"] < 1024 for box in boxes)
    phone = Tab(machine(viewport={"width": 390, "height": 844}, has_touch=True)).press("Enter")
    assert "Answers the request" not in phone.text("#step")
    assert "Answers the request" in phone.click("Meanings").text("#step")
