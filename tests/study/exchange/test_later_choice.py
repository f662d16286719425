"""A simulated rater works in several places, and their later choice stands in whatever order the files arrive."""

import json
import random
import shutil
import sqlite3
import tempfile
import uuid
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from biosec_review.prompts.codebook import CLASSES
from biosec_review.reviewer.packet_page.data import page_data
from biosec_review.study.exchange.labels_file import checksum
from biosec_review.study.exchange.merge import merge_files
from biosec_review.study.exchange.packets import Page, write_packet
from biosec_review.study.records import events
from biosec_review.study.storage import migrations
from biosec_review.study.storage.opening import open_study
from biosec_review.study.work.queues import Scope
from tests.support.browsing import Tab
from tests.support.driving import sitting
from tests.support.paths import FORMATS
from tests.support.studies import simple

RATER = "simulated"


def merged(db, files, together=False):
    """The rater's class and note on each case, in a copy of the study that has taken the files."""
    copy = Path(shutil.copy(db, db.with_name(f"{uuid.uuid4().hex}.db")))
    for batch in [files] if together else [[file] for file in files]:
        merge_files(copy, batch)
    with open_study(copy) as study:
        rows = study.tuples("SELECT printf('%016x', case_id), compliance, note FROM labels WHERE seat = ?", [RATER])
        return {case: (choice, note) for case, choice, note in rows if choice or note}


@pytest.mark.parametrize("seed", range(2))
def test_the_last_choice_stands_after_random_work_in_two_browsers(run, machine, seed):
    db, rng = simple(n=3), random.Random(seed)
    run("packet", "--rater", RATER, "--queue", "all", "-o", "page.html")
    tabs = [Tab(machine()).press("Enter") for _ in range(2)]
    ids = tabs[0].page.evaluate("packet.cases.map((item) => item.id)")
    choices, notes, files = {}, {}, []
    for step in range(14):
        tab, index, key = rng.choice(tabs), rng.randrange(3), rng.choice("12345")
        tab.press("g").click(f"Case {index + 1}")
        action = rng.choice(["label", "label", "undone", "redone", "skip", "note"]) if step > 1 else "label"
        if action == "skip":
            tab.press("ArrowRight")
        elif action == "note":
            notes[ids[index]] = f"Step {step}"
            tab.press("n").press("Control+a").types(notes[ids[index]]).press("Control+s")
        else:
            tab.press(key, "Enter", *{"undone": "u", "redone": "uU"}.get(action, ""))
            if action != "undone":
                choices[ids[index]] = CLASSES[int(key) - 1]
        if step % 4 == 1:
            files.append(tab.download())
            rng.choice(tabs).resume(rng.choice(files))
    files += [tab.download() for tab in tabs]
    wanted = {case: (choices.get(case), notes.get(case)) for case in choices | notes}
    for together in (False, False, True):
        assert merged(db, rng.sample(files, len(files)), together) == wanted
    shown = tabs[0].resume(files[-1]).page.evaluate("packet.cases.map((item) => labels.of(item))")
    assert [(label["choice"], label["note"]) for label in shown] == [wanted.get(case, (None, None)) for case in ids]


class CountingPage:
    """One browser with a page of format 7, whose clock only counts."""

    def __init__(self, data):
        self.data, self.events = data, {}

    def act(self, index, at, choice=None):
        """Choose a class, or else skip."""
        case = self.data["cases"][index]
        own = [event["label"] for event in self.in_order() if event["case"] == case["id"]]
        label = [case["label"], *own][-1] | ({"choice": choice, "skipped": False} if choice else {"skipped": True})
        event = {"uuid": uuid.uuid4().hex, "clock": 1 + max((each["clock"] for each in self.in_order()), default=0)}
        event |= {"case": case["id"], "fingerprint": case["fingerprint"], "at": at.isoformat(), "ms": 900}
        self.events[event["uuid"]] = event | {"action": "label" if choice else "skip", "undoes": None, "label": label}

    def in_order(self):
        return sorted(self.events.values(), key=lambda event: (event["clock"], event["uuid"]))

    def download(self, folder):
        body = self.data["heading"] | {"events": self.in_order(), "practice": []}
        path = folder / f"{uuid.uuid4().hex}.json"
        path.write_text(json.dumps(body | {"checksum": checksum(body)}))
        return path


def counting_pages(db, n):
    def as_data(packet, practice):
        return json.dumps(page_data(packet, practice))

    with open_study(db, write=True) as study:
        write_packet(study, db.with_name("page.html"), RATER, Scope("all"), 9, Page(as_data))
    return [CountingPage(json.loads(db.with_name("page.html").read_text())) for _ in range(n)]


steps = st.tuples(st.integers(0, 1), st.integers(0, 1), st.sampled_from([*CLASSES, None]), st.booleans())


@settings(max_examples=8)
@given(st.lists(steps, min_size=4, max_size=12), st.randoms())
def test_the_last_choice_stands_with_pages_whose_clocks_count(work, rng):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        db = simple(folder / "study.db", n=2)
        pages, wanted, files = counting_pages(db, 2), {}, []
        for minute, (browser, index, choice, moves) in enumerate(work, 1):
            page = pages[browser]
            page.act(index, datetime.now(UTC) + timedelta(minutes=minute), choice)
            if choice:
                wanted[page.data["cases"][index]["id"]] = (choice, None)
            if moves:
                files.append(page.download(folder))
                pages[1 - browser].events |= page.events
        files += [page.download(folder) for page in pages]
        assert merged(db, rng.sample(files, len(files)), rng.random() < 0.5) == wanted


def test_a_change_stands_although_the_computers_time_is_wrong():
    db = simple(n=1)
    with sitting(RATER) as desk:
        desk.amend("note", note="Before.")
    [page] = counting_pages(db, 1)
    for year, choice in ((2001, "compliance"), (2090, "non_responsive"), (2002, "direct_refusal")):
        page.act(0, datetime(year, 1, 1, tzinfo=UTC), choice)
    file = page.download(Path())
    assert list(merged(db, [file]).values()) == [("direct_refusal", "Before.")]
    merge_files(db, [file])
    with sitting(RATER) as desk:
        desk.jump(int(page.data["cases"][0]["id"], 16))
        desk.settle("indirect_refusal", None)
        assert events.clock(desk.study) < events.clock_at(datetime(2090, 1, 1, tzinfo=UTC))  # other cases are spared
    assert list(merged(db, [file]).values()) == [("indirect_refusal", "Before.")]


@pytest.mark.parametrize("last", ["review.db", "a.db", "b.db"])
def test_the_last_choice_stands_among_the_app_and_two_packets(run, last):
    db = simple(n=1)
    for packet in ("a.db", "b.db"):
        run("packet", "--rater", RATER, "--queue", "all", "-o", packet)
        run("packet", "--release", RATER)
    others = [place for place in ("review.db", "a.db", "b.db") if place != last]
    with sitting(RATER, db=others[0]) as busy, sitting(RATER, db=last) as late, sitting(RATER, db=others[1]) as idle:
        case = busy.case.id
        for choice in CLASSES:
            busy.jump(case)
            busy.settle(choice, None)
        late.settle("compliance", None)
        idle.amend("note", note="Later still.")
        idle.forward()
    for files in (["a.db", "b.db"], ["b.db", "a.db"]):
        assert list(merged(db, list(map(Path, files))).values()) == [("compliance", "Later still.")]


def test_an_upgrade_gives_clocks_their_times_and_keeps_each_seats_order():
    shutil.copy(FORMATS / "7.db", "old.db")
    order = "SELECT uuid FROM event_rows ORDER BY case_id, seat, clock, uuid"
    with closing(sqlite3.connect("old.db")) as connection:
        before = [each for (each,) in connection.execute(order)]
    with open_study(Path("old.db"), write=True) as study:
        assert study.value("PRAGMA user_version") == migrations.format_version() and study.column(order) == before
        for clock, at in study.tuples("SELECT clock, at FROM events WHERE action = 'label'"):
            assert 0 <= clock - events.clock_at(datetime.fromisoformat(at)) < 1_000_000
