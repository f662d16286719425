"""A job's progress and outcome, and the list of jobs."""

from typing import TYPE_CHECKING, ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType
from textual.widgets import ProgressBar

from biosec_review.output.model import AppAction, Finding, Section, Table, walk

from ..shell.long_jobs import Job
from ..shell.palette import command
from ..shell.type_ahead import Step
from ..widgets.content import GOOD, WARNING
from .result_screen import BlocksScreen

if TYPE_CHECKING:
    from ..app import ReviewApp


class JobScreen(BlocksScreen):
    BINDINGS: ClassVar[list[BindingType]] = [command("x", "cancel", "stop the job", "stop the job")]

    def __init__(self, job: Job, then: Step | None = None) -> None:
        super().__init__(job.title)
        self._job, self._then = job, then
        self._bar = ProgressBar(show_eta=False)

    def body(self) -> ComposeResult:
        yield self._bar
        yield self.view

    def on_mount(self) -> None:
        words = f"{self._job.title} is running. Esc goes back, and it carries on while you work."
        self.call_later(self.view.show, [words])
        self._follow()
        self.set_interval(0.1, self._follow)

    def _follow(self) -> None:
        _, done, total = self._job.headway
        if self._job.running:
            self._bar.update(total=total or None, progress=done)
        elif self._bar.display:
            self.app.before_next_key(self.finished)

    async def finished(self) -> None:
        if not self._bar.display or self not in self.app.screen_stack:
            return
        self._bar.display = False
        if self._then and self._job.succeeded and self.is_active:
            await self.app.pop_screen()
            self.app.before_next_key(lambda: say_outcome(self.app, self._job))
            self.app.before_next_key(self._then)
        else:
            await self.view.show(self._job.outcome)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return self._job.running if action == "cancel" else super().check_action(action, parameters)

    def action_cancel(self) -> None:
        self._job.cancel()
        self.say("Stopping…")


class JobsScreen(BlocksScreen):
    BINDINGS: ClassVar[list[BindingType]] = [command("x", "cancel", "stop the job", "stop the job under the cursor")]

    def __init__(self) -> None:
        super().__init__("Jobs")

    async def on_screen_resume(self) -> None:
        jobs = [
            Finding(f"{job.title} is running." if job.running else headline(job), action=AppAction("job", (place,)))
            for place, job in enumerate(self.app.jobs)
        ]
        await self.view.show(jobs[::-1] or ["No job has run since the app was started."])

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        running = any(job.running for job in self.app.jobs)
        return running if action == "cancel" else super().check_action(action, parameters)

    async def action_cancel(self) -> None:
        await self.action_follow()
        if isinstance(screen := self.app.screen, JobScreen) and screen.check_action("cancel", ()):
            screen.action_cancel()


async def show_job(app: "ReviewApp", place: int) -> None:
    await app.push_screen(JobScreen(app.jobs[place]))


def headline(job: Job) -> str:
    said = (block for block, _ in walk(job.outcome) if not isinstance(block, Section | Table))
    first = next(said, f"{job.title} is done.")
    return first.text if isinstance(first, Finding) else str(first)


def say_outcome(app: "ReviewApp", job: Job) -> None:
    app.say(("✓ ", GOOD) if job.succeeded else ("! ", WARNING), headline(job))
