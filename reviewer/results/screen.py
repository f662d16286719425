"""Results, a model's screen and the full report, which share one choice of options."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from textual.binding import Binding, BindingType

from biosec_review.operations.report import write_report
from biosec_review.output.model import Block
from biosec_review.study.records.identity import Config

from ..dialogs.overwrite import once_free
from ..frame.result_screen import ResultScreen
from ..shell.palette import command
from ..shell.worker_process import in_process, report_progress
from .options import ReportChoice, options_form
from .work import Viewing, full_report_page, model_page, results_page

if TYPE_CHECKING:
    from ..app import ReviewApp


class ReportScreen(ResultScreen):
    """A part of the report. It starts with the options of the nearest such screen beneath it."""

    BINDINGS: ClassVar[list[BindingType]] = [
        command("w", "app.do('report')", "write", "write the whole report as a web page"),
        command("o", "options", "options", "change the refusal rule, the labels, the run, or the page's title"),
    ]

    def __init__(self, name: str, page: Callable[[Viewing, Path], Sequence[Block]]) -> None:
        super().__init__(name, partial(page, Viewing()))
        self._part, self._page = name, page
        self.choice = ReportChoice()

    def on_compose(self) -> None:
        self._take(_choice_in(self.app, but=self))

    async def work_out(self) -> Sequence[Block]:
        app = self.app
        viewing = Viewing(self.choice.request, app.rater, app.has_desk and not app.sees_waiting)
        return await in_process(self._page, viewing, app.path)

    def _take(self, choice: ReportChoice) -> None:
        self.choice = choice
        self.heading = f"{self._part} ({choice.departures})" if choice.departures else self._part

    async def action_options(self) -> None:
        def apply(choice: ReportChoice) -> None:
            for screen in self.app.screen_stack:
                if isinstance(screen, ReportScreen):
                    screen._take(choice)
                    screen.work_out_again()

        await self.app.ask(options_form(self.app.study, self.choice), apply)


class ResultsScreen(ReportScreen):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("R", "back", priority=True),
        command("f", "app.do('full_report')", "full", "see the rest of the report"),
        command("c", "app.do('compare')", "compare", "compare two runs or models"),
        command("b", "app.do('soundness')", "", "see whether the benchmark is sound"),
    ]

    def __init__(self) -> None:
        super().__init__("Results", results_page)


class ModelScreen(ReportScreen):
    def __init__(self, config: Config) -> None:
        super().__init__("One model", partial(model_page, config))


class FullReportScreen(ReportScreen):
    def __init__(self) -> None:
        super().__init__("The full report", full_report_page)


def _choice_in(app: "ReviewApp", but: ReportScreen | None = None) -> ReportChoice:
    shown = (each for each in reversed(app.screen_stack) if isinstance(each, ReportScreen) and each is not but)
    return next((screen.choice for screen in shown), ReportChoice())


async def write_page(app: "ReviewApp") -> None:
    """With the options of the figures that the user is looking at."""
    request, page = _choice_in(app)
    work = partial(write_report, app.path, request, page, report_progress)
    await once_free(app, page, partial(app.start_job, "Writing the report", work, watch=False))
