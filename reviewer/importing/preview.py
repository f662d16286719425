"""The preview of an import. Each correction has the files tried again, and Enter imports them."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, ClassVar

from textual.binding import BindingType

from biosec_review.errors import ReviewError
from biosec_review.importer.preview.choices import ImportChoices
from biosec_review.output.model import Block
from biosec_review.study.records import raters, totals
from biosec_review.study.work.desk import starting_scope
from biosec_review.study.work.queues import Queue, Scope
from biosec_review.text import count, one_line

from ..frame.result_screen import BlocksScreen
from ..home.screen import go_home
from ..shell.palette import command
from ..shell.worker_process import Headway, in_process
from . import corrections, work

if TYPE_CHECKING:
    from biosec_review.importer.preview.dry_run import ImportPreview

    from ..app import ReviewApp


class PreviewScreen(BlocksScreen):
    BINDINGS: ClassVar[list[BindingType]] = [
        command("enter", "follow", "choose", "import, or correct the row under the cursor"),
        command("i", "accept", "import", "import the files as the preview shows them"),
        command("r", "read_again", "read again", "read the files again, after mending one"),
        command("c", "copy", "copy command", "copy the equivalent command to the clipboard"),
    ]

    def __init__(self, paths: Sequence[str]) -> None:
        super().__init__(f"Import {one_line(paths[0], 40) if len(paths) == 1 else count(len(paths), 'file')}")
        self._choices = ImportChoices(tuple(paths))
        self._preview: ImportPreview | None = None
        self.up_to_date = False

    def on_mount(self) -> None:
        self.call_later(self.view.show, ["The files are being read. Nothing is saved until you accept the preview."])
        self.action_read_again()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "sort" and super().check_action(action, parameters)

    def action_read_again(self) -> None:
        self._try(read_again=True)

    def _try(self, read_again: bool = False) -> None:
        self.up_to_date, self.state = False, "reading…"
        self.run_worker(self._work_out(read_again), group="preview", exclusive=True)

    async def _work_out(self, read_again: bool) -> None:
        def heard(headway: Headway) -> None:
            self.state = one_line(headway.what, 30) + "…"

        tables = self._preview.tables if self._preview and not read_again else None
        try:
            found, blocks = await in_process(work.preview, self.app.path, self._choices, tables, heard=heard)
            self.app.before_next_key(partial(self._show, found, blocks))
        except ReviewError as error:
            self.app.before_next_key(partial(self._show, None, f"The files cannot be read: {error}".splitlines()))

    async def _show(self, found: "ImportPreview | None", blocks: Sequence[Block]) -> None:
        if self in self.app.screen_stack:
            self._preview, self._choices = found, found.choices if found else self._choices
            await self.view.show(blocks)
            self.up_to_date, self.state = True, "nothing is saved yet"
            self.draw_heading()

    @property
    def preview(self) -> "ImportPreview":
        """Nobody accepts or corrects a guess that has yet to be shown."""
        if not (self.up_to_date and self._preview):
            raise ReviewError("The files are still being read. Press the key again once the preview shows.")
        return self._preview

    async def correct(self, what: str, subject: str) -> None:
        await corrections.ask(self.app, self.preview, what, subject, partial(self._try, what == "encoding"))

    def action_copy(self) -> None:
        self.app.copy_to_clipboard(self.preview.choices.command(self.app.path))
        self.say("The command is on the clipboard, if your terminal allows that. It is also at the foot of this page.")

    async def action_accept(self) -> None:
        app, preview = self.app, self.preview
        if preview.problems:
            raise ReviewError("The files cannot be imported yet. The top of this page says why.")
        await app.pop_screen()
        then = partial(_start_work, app, preview.is_new_study)
        await app.start_job("The import", partial(work.carry_out, app.path, preview.choices), then=then)


async def _start_work(app: "ReviewApp", is_new_study: bool) -> None:
    """A new study opens on its first case, if any waits."""
    if is_new_study:
        app.rater = raters.known_spelling(app.study, app.rater)
    await go_home(app)
    if is_new_study:
        scope = starting_scope(app.study, app.rater) if totals.stored(app.study)["verdicts"] else Scope("all")
        queue = Queue(app.study, scope, app.rater)
        if queue.page(queue.open):
            await app.label(scope)


async def accept_import(app: "ReviewApp") -> None:
    assert isinstance(app.screen, PreviewScreen)
    await app.screen.action_accept()


async def correct_import(app: "ReviewApp", what: str, subject: str) -> None:
    assert isinstance(app.screen, PreviewScreen)
    await app.screen.correct(what, subject)
