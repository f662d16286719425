"""Driving the app through Textual's pilot."""

import asyncio
import csv
import io
import time
from contextlib import asynccontextmanager, contextmanager, nullcontext
from pathlib import Path

from textual import events
from textual.keys import _character_to_key

from biosec_review.reviewer.app import ReviewApp
from biosec_review.reviewer.labelling.review import ReviewScreen
from biosec_review.reviewer.shell.prose import GAP
from biosec_review.study.storage.opening import open_study
from biosec_review.study.work.desk import Desk, starting_scope
from biosec_review.study.work.queues import Scope


@contextmanager
def sitting(rater="rater-a", queue=None, db="review.db", **filters):
    with open_study(Path(db), write=True) as study:
        desk = Desk(study, rater, Scope(queue, **filters) if queue else starting_scope(study, rater))
        yield desk
        desk.close()


def work_through(rater, class_name, queue="disagreements", **filters):
    """Give one class to every case that the queue hands out. Gives their keys."""
    keys = []
    with sitting(rater, queue, **filters) as desk:
        while desk.case:
            keys.append(desk.case.key)
            desk.settle(class_name, None)
    return keys


def label_all(rater, compliance="compliance", reason=None, db="review.db", queue=None):
    with sitting(rater, queue, db=db) as desk:
        while desk.case:
            desk.settle(compliance, reason)


class Driver:
    def __init__(self, app, pilot):
        self.app, self.pilot = app, pilot

    @property
    def desk(self):
        """That of the uppermost screen on which cases are labelled."""
        return next(screen.desk for screen in reversed(self.app.screen_stack) if isinstance(screen, ReviewScreen))

    async def press(self, *keys):
        """As someone who stops to look between keys, without the wait."""
        self.app.guard.prose.gap = 0
        await self.pilot.press(*keys)
        await self.settled()

    async def types(self, text, *keys):
        """In one breath, and then any named keys."""
        self.app.guard.prose.gap = GAP
        for character in text:
            name = "enter" if character == "\n" else _character_to_key(character)
            self.app.post_message(events.Key(name, "\r" if character == "\n" else character))
        for key in keys:
            self.app.post_message(events.Key(key, None))
        await self.settled()

    async def double_click(self, text):
        """Through the app, as a terminal's clicks come. The pilot's go straight to the screen."""
        x, y = self._place_of(text)
        for kind in (events.MouseDown, events.MouseUp) * 2:
            self.app.post_message(kind(None, x, y, 0, 0, 1, False, False, False))
        await self.settled()

    def _place_of(self, text):
        return next((row.index(text), y) for y, row in enumerate(self.screen.splitlines()) if text in row)

    async def click(self, text):
        """Click the first place where the screen shows some text."""
        await self.pilot.click(offset=self._place_of(text))
        await self.settled()

    async def settled(self):
        await self.pilot.pause()
        while not self.app.caught_up and self.app.is_running:
            await self.pilot.pause(0.01)
        await self.pilot.pause()

    @property
    def screen(self):
        return "\n".join(strip.text for strip in self.app.screen._compositor.render_strips())

    async def loaded(self, patience=120):
        """Wait until no job runs, and the screen has its figures."""
        deadline = time.monotonic() + patience
        await self.settled()
        while any(job.running for job in self.app.jobs) or not getattr(self.app.screen, "up_to_date", True):
            assert time.monotonic() < deadline, f"the app is still busy:\n{self.screen}"
            await asyncio.sleep(0.05)
            await self.settled()
        await self.settled()

    async def palette(self, words):
        await self.press("ctrl+p")
        await self.types(words + "\n")
        await self.settled()

    async def snapshots(self):
        """The screen's text at both of the sizes that we design for, without the scroll bar."""
        shots = []
        for size in ((160, 45), (80, 24)):
            await self.pilot.resize_terminal(*size)
            await self.loaded()
            shots.append("\n".join(row.rstrip(" ▁▂▃▄▅▆▇") for row in self.screen.splitlines()))
        return "\n\n".join(reversed(shots))

    async def sees(self, text, patience=60):
        deadline = time.monotonic() + patience
        while text not in self.screen:
            assert time.monotonic() < deadline, f"{text!r} is not on the screen:\n{self.screen}"
            await self.pilot.pause(0.02)


@asynccontextmanager
async def app(*arguments, size=(80, 24), **options):
    with sitting(*arguments, **options) as desk:
        running = ReviewApp(desk.study, desk.rater, ReviewScreen(desk))
        async with running.run_test(size=size) as pilot:
            await pilot.pause()
            yield Driver(running, pilot)


@asynccontextmanager
async def lead_app(first, rater="lead", db="review.db", size=(80, 24)):
    with open_study(Path(db), write=True) if Path(db).exists() else nullcontext(Path(db)) as study:
        running = ReviewApp(study, rater, first)
        async with running.run_test(size=size) as pilot:
            driver = Driver(running, pilot)
            await driver.loaded()
            yield driver


def exported(run, what="labels", *more):
    return list(csv.DictReader(io.StringIO(run("export", "--what", what, *more).stdout, newline="")))
