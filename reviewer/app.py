"""The app: it opens screens and desks, runs jobs, and deals with a study that cannot be written."""

import asyncio
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import partial
from inspect import isawaitable
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from rich.text import Text
from textual import events
from textual.app import SystemCommand
from textual.command import CommandPalette
from textual.screen import Screen

from biosec_review.errors import ReviewError, StudyError
from biosec_review.study.records import raters, revisions
from biosec_review.study.storage.database import Busy, SQLiteError, Study, explain
from biosec_review.study.storage.opening import open_study
from biosec_review.study.work.desk import Desk
from biosec_review.study.work.practice import require_pass
from biosec_review.study.work.queues import DISPUTES, Scope
from biosec_review.study.work.selection import Selection
from biosec_review.study.work.visit import Visit

from .actions import ACTIONS
from .dialogs.choice import ChoiceScreen, KeyChoice
from .dialogs.failure import FailureScreen
from .labelling.review import ReviewScreen
from .labelling.typing_guard import TypingGuard
from .labelling.visit import VisitScreen
from .shell.app import QUIT_KEYS, StudyApp
from .shell.long_jobs import Job
from .shell.palette import key_commands, searched
from .shell.tending import keep_tending
from .shell.type_ahead import Step
from .widgets.content import WARNING, Piece

if TYPE_CHECKING:
    from biosec_review.output.model import Block

PATIENCE = 0.05
"""Seconds for which a save may hold up the screen. After that, it is tried again while the screen says so."""


class ReviewApp(StudyApp):
    ENABLE_COMMAND_PALETTE = True

    def __init__(self, study: Study | Path, rater: str, first: Screen[Any], light: bool = False) -> None:
        """`study` is a path where there is no study yet. Leaving the `first` screen ends the app."""
        super().__init__(light)
        self.path = study.path if isinstance(study, Study) else study
        self.rater = rater
        self.jobs: list[Job] = []
        self.sees_waiting: bool | None = None
        """Whether screens show the cases that wait in the person's blind queue. None until they have been asked."""
        self.last_filters: Selection | None = None
        self.guard = TypingGuard(self)
        self._study = study if isinstance(study, Study) else None
        self._owns_study = self._study is None
        self._first = first
        self._desks = [first.desk] if isinstance(first, ReviewScreen) else []
        self._last_key = time.monotonic()
        self._waiting = self._quit_typed = False

    def get_default_screen(self) -> Screen[Any]:
        return self._first

    def on_mount(self) -> None:
        if self._study:
            self._tend(self._study)

    def release(self) -> None:
        """Let go of the cases that are held. Those that cannot be let go now run out by themselves."""
        for desk in list(self._desks):
            self.leave_desk(desk)

    def on_unmount(self) -> None:
        if self._owns_study and self._study:
            self.release()
            self._study.close()

    # The study

    @property
    def has_study(self) -> bool:
        return self._study is not None or self.path.exists()

    @property
    def study(self) -> Study:
        """The keyboard's own connection, for quick reads and saves. Anything slow goes to a worker."""
        if self._study is None:
            self._study = open_study(self.path, write=True)
            self._tend(self._study)
        return self._study

    @property
    def in_packet(self) -> bool:
        return self.has_study and self.study.packet is not None

    @property
    def version(self) -> object:
        """Changes whenever a figure may have."""
        saved = self.has_study and (self.study.version(looks=False), revisions.arrangements(self.study))
        return saved, sum(not job.running for job in self.jobs)

    def study_changed(self) -> None:
        """Have the screen work its figures out now, and not when it next looks at the `version`."""
        if work_out_again := getattr(self.screen, "work_out_again", None):
            work_out_again()

    def _tend(self, study: Study) -> None:
        def warn(error: StudyError) -> None:
            self.before_next_key(lambda: self._report_failure("Nothing more can be saved.", error))

        study.patience = PATIENCE
        self.run_worker(keep_tending(study, lambda: self._last_key, warn))

    # Going places

    async def do(self, name: str, *arguments: object) -> None:
        """Take one of the `ACTIONS`."""
        action = ACTIONS[name]
        if self.in_packet:
            raise ReviewError("A packet holds only its cases.")
        if action.needs_study and not self.has_study:
            raise ReviewError("There is no study yet. Import some files first.")
        if review := self.review:
            review.labeller.refuse_to_leave()
        target = resolve_name(f"{__package__}.{action.target}")
        if not isinstance(target, type):
            if isawaitable(result := target(self, *arguments)):
                await result
        elif not arguments and any(type(screen) is target for screen in self.screen_stack):
            while type(self.screen) is not target:
                await self.pop_screen()
        else:
            await self.push_screen(target(*arguments))

    async def action_do(self, name: str) -> None:
        await self.do(name)

    async def label(self, scope: Scope) -> None:
        """Work through a queue."""
        raters.refuse_excluded(self.study, self.rater)
        if scope.queue != DISPUTES:
            require_pass(self.study, self.rater)
        await self._sit_at(ReviewScreen(Desk(self.study, self.rater, scope)))

    async def open_case(self, case_id: int) -> None:
        """Show one case, and come back once it is labelled."""
        raters.refuse_excluded(self.study, self.rater)
        await self._sit_at(VisitScreen(Visit(self.study, self.rater, case_id)))

    async def _sit_at(self, screen: ReviewScreen) -> None:
        self._desks.append(screen.desk)
        await self.push_screen(screen)

    @property
    def has_desk(self) -> bool:
        return bool(self._desks)

    def leave_desk(self, desk: Desk) -> None:
        if desk in self._desks:
            self._desks.remove(desk)
            with suppress(StudyError):
                desk.close()

    async def go_back(self) -> None:
        if len(self.screen_stack) > 1:
            await self.pop_screen()
        else:
            await self.action_leave()

    async def action_leave(self) -> None:
        """Quit, after asking if that would stop a job."""
        if running := [job.title for job in self.jobs if job.running]:
            choices = [KeyChoice("y", "Stop it and quit", True), KeyChoice("n", "Let it go on", None)]
            await self.ask(ChoiceScreen("Quit?", f"{running[0]} has not finished.", choices), lambda _: self.exit())
        else:
            self.exit()

    @property
    def review(self) -> ReviewScreen | None:
        """The screen that shows, if it is one on which cases are labelled."""
        return self.screen if isinstance(self.screen, ReviewScreen) else None

    def say(self, *pieces: Piece) -> None:
        """Show a message until the next key, on the uppermost screen that has a place for one."""
        for screen in reversed(self.screen_stack):
            if say := getattr(screen, "say", None):
                say(*pieces)
                return

    # Jobs

    async def start_job(
        self, title: str, work: "Callable[[], Sequence[Block]]", *, watch: bool = True, then: Step | None = None
    ) -> None:
        """Run `work` in a process of its own, so it must be fit to pickle. Its first block says how it went.

        With `watch`, a screen shows its progress and outcome. If the user is still there when it succeeds, `then` takes
        that screen's place. Otherwise the outcome is only said, so that it takes no key from a case.
        """
        from .frame.job_screen import JobScreen, say_outcome

        job = Job(title, work)
        self.jobs.append(job)
        screen = JobScreen(job, then) if watch else None
        job.start(self, lambda: screen.finished() if screen and screen.is_active else say_outcome(self, job))
        if screen:
            await self.push_screen(screen)

    # The palette

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "do":
            return not (self.review and self.review.desk.in_packet)
        return action != "command_palette" or not self.screen.is_modal

    def get_system_commands(self, screen: Screen[Any]) -> Iterable[SystemCommand]:
        offered = {} if self.in_packet else ACTIONS
        for name, action in offered.items():
            if action.help and (self.has_study or not action.needs_study):
                yield SystemCommand(action.title, action.help, partial(self.before_next_key, partial(self.do, name)))
        yield from key_commands(screen)

    # Keys

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key) and event.key in QUIT_KEYS:
            self._quit_typed = True  # it takes its turn, but that turn must come
        await super().on_event(event)

    async def admits(self, event: events.Key) -> bool:
        if isinstance(self.screen, CommandPalette) and not event.is_printable:
            await searched(self.screen)
        return await self.guard.admits(event, None if event.key in QUIT_KEYS else self.review)

    async def clicked(self, event: events.Key) -> None:
        self.guard.prose.reset()
        await super().clicked(event)

    async def deliver(self, event: events.Key | events.Paste) -> None:
        self._last_key = time.monotonic()
        if attended := getattr(self.screen, "attended", None):
            attended()
        with self.guard.watching(event, self.review):
            await super().deliver(event)

    async def take(self, step: Step) -> None:
        try:
            await self._take_when_unlocked(step)
        except (StudyError, SQLiteError) as error:
            cause = explain(error, self.path) if isinstance(error, SQLiteError) else error
            await self._report_failure("Your last action was not saved.", cause)
        except ReviewError as error:
            self.say((error.in_app, WARNING))

    async def _report_failure(self, headline: str, cause: StudyError) -> None:
        for screen in self.screen_stack:
            if isinstance(screen, ReviewScreen):
                screen.labeller.start()
        self.say(("NOT SAVED.", WARNING), " Try again once the cause is mended.")
        if not isinstance(self.screen, FailureScreen):
            await self.push_screen(FailureScreen(headline, str(cause)))

    async def _take_when_unlocked(self, step: Step) -> None:
        """An action saves before it changes anything on the screen, so one that met a lock can be taken again."""
        while self.return_code is None:
            self._waiting = False
            try:
                await super().take(step)
                return
            except Busy:
                self._waiting = True
            self.say(("Waiting for the study, which is locked.", WARNING), " Keys are kept. Ctrl+C quits.")
            await asyncio.sleep(2 * PATIENCE)
            self.say()
            if self._quit_typed:
                self.stop()

    def stop(self, status: int = 0) -> None:
        """Quit at once, and say so if that drops keys that were waiting."""
        if self._waiting:
            self.exit(return_code=status or 1, message=Text("The study was locked, so your last keys were not saved."))
        else:
            self.exit(return_code=status)
