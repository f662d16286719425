"""The cases of a selection, with their final labels, their texts and their votes."""

from typing import TYPE_CHECKING, ClassVar

from textual.binding import BindingType
from textual.containers import Container, Vertical
from textual.widget import Widget

from biosec_review.study.records.cases import Case, Verdict, verdicts
from biosec_review.study.records.identity import case_name
from biosec_review.study.work.selection import Selection
from biosec_review.text import spoken

from ..case.opinions import opinion_lines
from ..shell.palette import command
from ..widgets.content import STRONG, styled
from .case_text import answer_heading, answer_lines, label_of, opening
from .filters import FilterScreen
from .screen import EVERY_CASE, ListScreen, ReadingPane

if TYPE_CHECKING:
    from ..app import ReviewApp


class CasesScreen(ListScreen):
    """The votes show beside the answer on a wide screen, and where there is no answer to read. `v` changes that."""

    BINDINGS: ClassVar[list[BindingType]] = [command("v", "votes", "votes", "show or hide the votes and labels")]
    DEFAULT_CSS = """
    CasesScreen {
        #opinions { height: auto; max-height: 50%; }
        &.wide #preview { layout: horizontal; }
        &.wide #opinions { width: 34%; height: 1fr; max-height: 100%; margin-left: 1; }
    }
    """

    def __init__(self, selection: Selection, title: str, filters: Selection = EVERY_CASE) -> None:
        super().__init__(selection, title, filters)
        self.shows_votes: bool | None = None
        self._opinions = ReadingPane("opinions")
        self._opinions.heading = styled(("Labels and votes", STRONG))

    def preview(self) -> Widget:
        return Container(Vertical(self.prompt, self.response, id="texts"), self._opinions, id="preview")

    def titles(self) -> list[str]:
        return ["Model", "Trial", "Final label", "Source", "Prompt" if self.selection.prompt_id is None else "Answer"]

    def cells(self, case: Case) -> list[str]:
        text = opening(case, of_prompt=self.selection.prompt_id is None)
        return [self.model_of(case), str(case.key.trial_idx), label_of(case), case.final.source or "-", text]

    def verdicts(self, case: Case) -> list[Verdict]:
        return verdicts(self.app.study, case.id)

    def read(self, case: Case) -> None:
        facts = spoken(case.final.reason), "raters differ" * case.final.disputed, f"case {case_name(case.id)}"
        self.response.heading = answer_heading("Response", case, f"by {self.model_of(case)}", *facts)
        self.response.show(answer_lines(case))
        by_itself = self.has_class("wide") or not case.response.body
        self._opinions.display = by_itself if self.shows_votes is None else self.shows_votes
        if self._opinions.display:
            self._opinions.show(opinion_lines(case, self.verdicts(case), with_people=True))
            self._opinions.refresh(layout=not self.has_class("wide"))

    def action_votes(self) -> None:
        self.shows_votes = not self._opinions.display
        if self.case:
            self.read(self.case)


async def find_cases(app: "ReviewApp", start: Selection = EVERY_CASE) -> None:
    """The form starts from the filters that were last used."""

    async def show(filters: Selection) -> None:
        app.last_filters = filters
        await app.push_screen(CasesScreen(EVERY_CASE, "The study's cases", filters))

    await app.ask(FilterScreen(app.study, app.last_filters or start), show)


async def list_answers(app: "ReviewApp", prompt_id: str, case_id: int | None = None) -> None:
    screen = CasesScreen(Selection(prompt_id=prompt_id), f"All answers to {prompt_id}")
    screen.first_row = case_id
    await app.push_screen(screen)
