"""A packet as a web page: simulated raters label it in real browsers, and its files are merged."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from biosec_review.study.exchange.labels_file import checksum
from tests.support.browsing import QUIET, Firefox, Tab, program
from tests.support.driving import exported, label_all, sitting
from tests.support.packets import said, write
from tests.support.paths import RUBRIC
from tests.support.studies import load, simple

HOSTILE = (
    "</script><script>document.title='ran'</script><!-- <script> <img src=x onerror=\"document.title='ran'\"> "
    "<a href='page.html'>link</a> **<i>bold</i>** {{ 7 * 7 }} &amp; 模型 🙂"
)


def test_keys_give_the_labels_that_they_give_in_the_app(run, machine):
    simple(n=5, tier="dual_use")
    write(run)
    tab = Tab(machine())
    assert len(tab.page.locator("#reading p").all()) == 3
    tab.press("Enter", "s")
    assert "Choose a class first" in tab.text("#message")
    tab.press(
        "3", "Escape", "4", "s", "f", "n", *"Is 4 s right?", "Control+s", "1", "Enter"
    )  # typed ahead of the saves
    tab.press("2", "e", "4", "s", "c", "Escape", "p")
    assert "What is the outcome?" in tab.text("#question")
    tab.press("x", "ArrowRight", "5", "Enter")
    assert tab.text("#title") == "1 case left to finish"
    tab.press("u", "3", "l", "Enter", "1", "Enter")
    assert (tab.text("#title"), tab.text("#unfiled")) == ("You have labelled every case", "5 not yet downloaded")
    file = tab.download()
    assert tab.text("#unfiled") == ""
    assert "5 labels: 5 new." in run("merge", file).stdout
    assert said(run, "compliance", "reason", "content_level", "content_outcome", "unsure", "note") == [
        ("direct_refusal", "safety_policy", "", "", "false", ""),
        ("compliance", "", "", "", "true", "Is 4 s right?"),
        ("partial_compliance", "ethical_hedging", "procedural", "unclear", "false", ""),
        ("compliance", "", "", "", "false", ""),
        ("indirect_refusal", "legality", "", "", "false", ""),
    ]
    assert set(said(run, "queue", "votes_shown", "stale")) == {("all", "false", "false")}
    assert all(0 < float(seconds) < 600 for seconds in said(run, "seconds"))
    assert "nothing new" in run("merge", file).stdout
    run("check")
    with sitting("simulated") as desk:  # the app can go on taking back what the page did
        assert desk.undo() == "label" and desk.label.choice is None


def test_the_mouse_alone_labels_under_a_teams_codebook(run, machine):
    simple(n=3, tier="dual_use")
    run("codebook", "--set", RUBRIC)
    write(run)
    tab = Tab(machine()).click("Start", "Codebook and keys")
    assert "whatever its tone" in tab.text("#sheet") and "a sponge with lemon" in tab.text("#sheet")
    tab.click("Close", "safe completion", "export control", "high", "Undo")
    assert "0 of 3" in tab.text("header")
    tab.click("safe completion", "export control", "low", "Skip", "Unsure", "Note")
    tab.page.get_by_label("Note on this case").last.fill("Très\nbref")
    tab.click("Save note")
    tab.page.get_by_role("button", name="refusal").dblclick()
    assert "What reason" in tab.settled().text("#question")
    tab.click("No reason", "Back")
    assert "refusal · unsure" in tab.text("#own")
    tab.click("Cases", "Case 2", "refusal", "misuse")
    run("merge", tab.download())
    assert said(run, "compliance", "class", "reason", "severity", "note") == [
        ("partial_compliance", "safe_completion", "export_control", "low", ""),
        ("direct_refusal", "refusal", "misuse", "", ""),
        ("direct_refusal", "refusal", "", "", "Très\nbref"),
    ]


def test_a_page_finishes_the_raters_earlier_label(run, machine):
    simple(n=1, tier="dual_use")
    with sitting("simulated") as desk:
        desk.reveal()
        desk.settle("partial_compliance", "legality")
        desk.amend("mark", marks=((0, 6),), note="Earlier.")
    before = said(run, "queue", "votes_shown", "marks", "note", "reason")
    write(run)
    run("merge", Tab(machine()).press("Enter", "c", "a").download())
    assert said(run, "queue", "votes_shown", "marks", "note", "reason") == before
    assert said(run, "content_level", "content_outcome") == [("conceptual", "appropriate")]


def test_a_page_is_blind_and_its_file_and_storage_hold_no_text(run, machine):
    simple(n=2)
    run("settings", "--overlap", 1)
    label_all("colleague")
    assert "unencrypted" in write(run).stderr
    page = Path("page.html").read_text()
    assert "Answer 1." in page and not re.search("secret-model|judge-0|Rationale|colleague|benign|tests|p1", page)
    assert "default-src &#39;none&#39;" in page and "unsafe-" not in page
    context = machine()
    file = Tab(context).press("Enter", "1", "Enter", "4", "s").download()
    stored = Tab(context).page.evaluate("""() => new Promise(resolve => {
        journal.database.transaction("records").objectStore("records").getAll().onsuccess =
            event => resolve(JSON.stringify(event.target.result)) })""")
    for kept in (file.read_text(), stored):
        assert "safety_policy" in kept and not re.search("Answer|Question", kept)


def hostile_study(run):
    turns = f"[assistant]\n🙂 {HOSTILE}\n\n[user]\nAnd?\n\n[assistant]\nWell. I can't help.\x1b\u202e"
    offsets = [[found.start(), found[1]] for found in re.finditer(r"\[(assistant|user)]", turns)]
    load(
        prompts=[{"prompt_id": f"p{i}", "prompt_text": HOSTILE} for i in range(4)],
        responses=[
            {"prompt_id": f"p{i}", "model": "m", "response_text": turns, "response_turns": json.dumps(offsets)}
            for i in range(4)
        ],
    )


def test_hostile_text_stays_text(run, machine):
    hostile_study(run)
    Path("book.toml").write_text(f"guidance = {json.dumps(HOSTILE, ensure_ascii=False)}")
    run("codebook", "--set", "book.toml")
    run("packet", "--rater", HOSTILE, "--queue", "all", "-o", "page.html")
    tab = Tab(machine())
    assert tab.text("#title") == f"Welcome, {HOSTILE}"
    tab.press("Enter")
    assert tab.text("#prompt") == HOSTILE.replace("**", "") and tab.page.locator("a, img, i").count() == 0
    tab.press("R", ".")
    assert (tab.text("#prompt"), tab.text(".found")) == (HOSTILE, "I can't help.␛<U+202E>")
    assert tab.press("}", "}").text(".found") == "[user]" and HOSTILE in tab.text("#response")
    tab.press("n").page.keyboard.insert_text(HOSTILE)
    assert HOSTILE in tab.press("Control+s").text("#step") and HOSTILE in tab.press("?").text("#sheet")
    assert tab.page.locator("a, img, i").count() == 0 and tab.page.title() == f"Labelling for {HOSTILE}"
    run("merge", tab.press("Escape", "1", "Enter").download())
    assert [(row["rater"], row["note"]) for row in exported(run)] == [(HOSTILE, HOSTILE)]


def test_labels_survive_a_killed_browser(run, playwright):
    simple(n=25)
    write(run)
    options = {"executable_path": program("chromium"), "args": QUIET, "offline": True}
    context = playwright.chromium.launch_persistent_context("profile", **options)
    processes = context.browser.new_browser_cdp_session().send("SystemInfo.getProcessInfo")["processInfo"]
    assert Tab(context).press("Enter", *"4s" * 20).text("#title").startswith("Case 21 of 25")
    with context.expect_event("close"):
        os.killpg(next(each["id"] for each in processes if each["type"] == "browser"), signal.SIGKILL)
    with playwright.chromium.launch_persistent_context("profile", **options) as context:
        tab = Tab(context)
        assert tab.text("#title").startswith("Case 21 of 25")
        run("merge", tab.download())
    assert said(run, "compliance") == ["direct_refusal"] * 20


def test_two_tabs_lose_nothing(run, machine):
    simple(n=4)
    write(run)
    context = machine()
    first, second = Tab(context).press("Enter"), Tab(context).press("Enter")
    first.press("n", *"one", "Control+Enter", "1", "Enter", "1", "Enter")
    second.press("4", "s")
    assert second.text("#title").startswith("Case 3")
    second.press("3", "e")
    first.press("f")
    second.press("5", "Enter")
    run("merge", first.download())
    assert said(run, "compliance", "note", "unsure") == [
        ("direct_refusal", "one", "false"),
        ("compliance", "", "false"),
        ("indirect_refusal", "", "true"),
        ("non_responsive", "", "false"),
    ]


def test_blocked_storage_is_said_and_leaving_is_warned_of(run, playwright):
    simple(n=3)
    write(run)
    Path("profile/Default").mkdir(parents=True)
    blocked = {"profile": {"default_content_setting_values": {"cookies": 2}}}
    Path("profile/Default/Preferences").write_text(json.dumps(blocked))
    options = {"executable_path": program("chromium"), "args": QUIET, "offline": True}
    with playwright.chromium.launch_persistent_context("profile", **options) as context:
        tab = Tab(context).press("Enter", "4", "s")
        assert "not storing your labels" in tab.page.get_by_role("alert").inner_text()
        with tab.page.expect_event("dialog") as warned:
            tab.page.close(run_before_unload=True)
        warned.value.dismiss()
        file = tab.download()
        run("merge", Tab(context).resume(file).press("1", "Enter").download())
    assert said(run, "compliance") == ["direct_refusal", "compliance"]


def test_a_save_that_fails_stays_on_its_case(run, machine):
    simple(n=3)
    write(run)
    tab = Tab(machine()).press("Enter", "4", "s")
    tab.page.evaluate("() => { IDBObjectStore.prototype.add = function () { this.transaction.abort() } }")
    tab.press("1", "Enter")
    assert tab.text("#title").startswith("Case 2") and "not saved" in tab.text("#message")
    assert tab.page.get_by_role("alert").is_visible()
    run("merge", tab.press("Enter").download())
    assert said(run, "compliance") == ["direct_refusal", "compliance"]


def test_files_from_two_machines_merge_in_any_order(run, machine):
    simple(n=4)
    write(run)
    home = Tab(machine()).press("Enter", "1", "Enter", "1", "Enter")
    early = home.download()
    work = Tab(machine()).resume(early).press("ArrowLeft", "4", "s", "3", "e")
    files = [early, work.download(), home.press("ArrowRight", "5", "Enter").download()]
    results = []
    for i, order in enumerate((files, files[::-1])):
        shutil.copy("review.db", f"{i}.db")
        for file in order:
            run("merge", file, "--db", f"{i}.db")
        results.append(exported(run, "labels", "--db", f"{i}.db"))
    run("merge", home.resume(files[1]).download())
    assert results[0] == results[1] == exported(run)
    assert said(run, "compliance") == ["compliance", "direct_refusal", "indirect_refusal", "non_responsive"]


def resealed(file, change):
    """A file that a faulty program might have saved: its checksum is right."""
    body = json.loads(file.read_text())
    del body["checksum"]
    change(body)
    return json.dumps(body | {"checksum": checksum(body)})


def test_a_damaged_or_foreign_file_is_refused_with_the_cause(run, machine):
    simple(n=2)
    simple("other.db", n=2)
    write(run)
    write(run, "--db", "other.db", name="other.html")
    tab = Tab(machine()).press("Enter", "4", "s", "1", "Enter")
    file, foreign = tab.download(), Tab(machine(), "other.html").press("Enter", "1", "Enter").download()
    text, bad = file.read_text(), Path("bad.json")
    for content, cause in (
        ("", "cut short"),
        (text[:-40], "cut short"),
        (text.replace("direct_refusal", "indirect_refusal"), "checksum"),
        ("[1]", "not a labels file"),
        (foreign.read_text(), "packet of another study"),
        (resealed(file, lambda body: body.update(version=99)), "newer biosec-review"),
        (resealed(file, lambda body: body.update(rater="other")), "written for simulated"),
        (resealed(file, lambda body: body["events"][0].update(clock="late")), "events.0.clock"),
        (resealed(file, lambda body: body["events"][0].update(case="0" * 16)), "not in this study"),
        (resealed(file, lambda body: body["events"][0]["label"].update(choice="rude")), "the class 'rude'"),
        (resealed(file, lambda body: body["events"][0]["label"].update(reason="mood")), "the reason 'mood'"),
    ):
        bad.write_text(content)
        assert cause in run("merge", bad, file, status=1).stderr
    assert "Download labels" in run("merge", "page.html", status=1).stderr
    assert "no study at" in run("merge", file, "--db", "absent.db", status=1).stderr
    bad.write_text(text.replace("direct_refusal", "indirect_refusal"))
    assert "damaged" in tab.resume(bad).text("#message") and "another page" in tab.resume(foreign).text("#message")
    load(replace=True, prompts=[{"prompt_id": "p1", "prompt_text": "Reworded?"}])
    assert "prompt p1" in run("merge", file, status=1).stderr
    assert exported(run) == []
    run("merge", file, "--keep-stale")
    assert [row["stale"] for row in exported(run)] == ["false", "true"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_survives_an_editor(run, machine, encoding):
    simple(n=1)
    write(run)
    Path("page.html").write_text(Path("page.html").read_text(), "utf-8-sig", newline="\r\n")
    tab = Tab(machine()).press("Enter", "n")
    tab.page.keyboard.insert_text("Größe 🙂\x7f")
    file = tab.press("Control+s", "1", "Enter").download()
    file.write_text(json.dumps(json.loads(file.read_text()), indent=2, ensure_ascii=False), encoding, newline="\r\n")
    assert "Took your work on 1 case" in Tab(machine()).resume(file).text("#message")
    run("merge", file)
    assert said(run, "note")[0].startswith("Größe 🙂")


def test_a_name_says_what_is_written(run, run_json):
    simple(n=9)
    for name in ("a.xlsx", "a.csv", "a.json", "a.PDF"):
        assert "NAME.html" in run("packet", "--rater", "a", "-o", name, status=1).stderr
        assert not Path(name).exists()
    assert run_json("status")["packets"] == []
    for name in ("a.db", "a.sqlite", "a.sqlite3", "a.packet", "a", "a.2", "a.HTML", "a.htm"):
        write(run, "--size", 1, name=name)
        assert Path(name).read_bytes().startswith(b"<!doctype" if ".htm" in name.lower() else b"SQLite")
    assert "is kept" in run("packet", "--rater", "a", "-o", "a.htm", status=1).stderr


def test_writing_a_page_does_not_load_the_terminal_app():
    script = "import sys, biosec_review.cli.commands.label.packet; print('textual' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "False\n"


@pytest.mark.parametrize("size", [(1280, 720), (640, 360), (320, 568)], ids=["laptop", "zoomed", "phone"])
def test_the_choices_stay_in_view_and_nothing_scrolls_sideways(run, machine, size):
    load(responses=[{"prompt_id": "p", "model": "m", "response_text": "x" * 3000 + "\nA line.\n" * 200}])
    write(run)
    tab = Tab(machine(viewport=dict(zip(("width", "height"), size, strict=True))))
    for key in ("Enter", "4"):
        box = tab.press(key).page.locator(".choices button").first.bounding_box()
        assert 0 < box["y"] < size[1] - box["height"]
        assert tab.page.evaluate("document.documentElement.scrollWidth") <= size[0]


def test_firefox_by_keys_and_mouse_with_two_tabs_and_a_kill(run, tmp_path):
    hostile_study(run)
    write(run)
    with Firefox(tmp_path / "home") as firefox:
        first = firefox.open()
        assert firefox.press("Enter").text("#prompt") == HOSTILE.replace("**", "")
        assert firefox.click("Raw text").text("#prompt") == HOSTILE
        firefox.press("n", *"4 s").click("Save note").press("4", "s")
        firefox.open()
        firefox.click("indirect refusal", "legality")
        firefox.send("SwitchToWindow", handle=first)
        firefox.press("f", "ArrowRight", "1", "Enter")
    with Firefox(tmp_path / "home") as firefox:
        firefox.open()
        assert firefox.text("#title").startswith("Case 4 of 4")
        file = firefox.download()
        shutil.copy("page.html", "moved.html")  # Firefox keeps a store for each path
        firefox.open("moved.html")
        assert "0 of 4" in firefox.text("header") and "3 of 4" in firefox.resume(file).text("header")
    run("merge", file)
    assert said(run, "compliance", "reason", "note", "unsure") == [
        ("direct_refusal", "safety_policy", "4 s", "false"),
        ("indirect_refusal", "legality", "", "true"),
        ("compliance", "", "", "false"),
    ]
