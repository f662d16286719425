"""Where the audit stands, and the ways on from there."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, ClassVar

from textual.binding import BindingType

from biosec_review.errors import ReviewError
from biosec_review.operations.scope import checked_scope
from biosec_review.output.model import Block
from biosec_review.study.records.raters import refuse_excluded
from biosec_review.study.work.queues import Queue, Scope
from biosec_review.study.work.rounds import awaits_round, has_audit, upcoming
from biosec_review.text import count

from ..dialogs.choice import ChoiceScreen, KeyChoice
from ..frame.result_screen import ResultScreen
from ..shell.palette import command
from ..shell.worker_process import in_process
from . import work

if TYPE_CHECKING:
    from ..app import ReviewApp


class AuditScreen(ResultScreen):
    BINDINGS: ClassVar[list[BindingType]] = [
        command("l", "app.do('label_audit')", "label", "label your share of the audit"),
        command("d", "draw_more", "draw more", "draw more cases, or set a target"),
        command("p", "packet", "packet", "write a packet of a rater's audit cases"),
        command("m", "app.do('merge')", "merge", "merge what came back"),
        command("n", "next_round", "", "draw the next round now"),
    ]

    def __init__(self) -> None:
        super().__init__("Audit", partial(work.progress, rater=""))

    async def work_out(self) -> Sequence[Block]:
        return await in_process(work.progress, self.app.path, self.app.rater)

    async def action_draw_more(self) -> None:
        await self.app.do("audit_budgets")

    async def action_packet(self) -> None:
        row = self.view.row_in("audit-shares")
        await self.app.do("audit_packet", row.cells[0].value if row else "")

    async def action_next_round(self) -> None:
        await self.app.do("next_round")


async def open_audit(app: "ReviewApp") -> None:
    await app.do("audit_progress" if has_audit(app.study) else "audit_budgets")


async def label_audit(app: "ReviewApp") -> None:
    if not has_audit(app.study):
        await app.do("audit_budgets")
        return
    refuse_excluded(app.study, app.rater)
    waits = awaits_round(app.study, app.rater)
    await app.label(Scope("plan") if waits else checked_scope(app.study, app.rater, "plan", {}))


async def next_round(app: "ReviewApp") -> None:
    if not upcoming(app.study):
        raise ReviewError("No round is left to draw. Press d to draw more cases.")

    async def draw(_: object = None) -> None:
        await app.start_job("The draw", partial(work.next_round, app.path), then=partial(app.do, "audit_progress"))

    total, done, _ = Queue(app.study, Scope("plan")).tally()
    if total == done:
        await draw()
        return
    question = f"The round cannot learn from the {count(total - done, 'drawn case')} with no label yet."
    choices = [KeyChoice("y", "Draw it now", True), KeyChoice("n", "Wait for those labels", None)]
    await app.ask(ChoiceScreen("Draw the next round?", question, choices), draw)
