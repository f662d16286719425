"""The screen on which cases are labelled and adjudicated."""

from textual.app import ComposeResult

from biosec_review.reviewer.actions import Actions
from biosec_review.reviewer.endings import ending
from biosec_review.reviewer.keys import Key, hints
from biosec_review.reviewer.labelling import Labelling
from biosec_review.reviewer.lines import Line, Piece, join, line, spread, wrapped
from biosec_review.reviewer.opinions import describe, opinion_lines
from biosec_review.reviewer.screens.base import KeyedScreen
from biosec_review.reviewer.screens.help import ladder_lines
from biosec_review.reviewer.tracker import Tracker
from biosec_review.reviewer.widgets.canvas import Bar
from biosec_review.reviewer.widgets.case_view import CaseView
from biosec_review.reviewer.widgets.header import header
from biosec_review.study import cases
from biosec_review.study.cases import Case
from biosec_review.study.desk import Desk
from biosec_review.study.identity import case_name
from biosec_review.study.rules import Label
from biosec_review.text import count

SMALLEST = (40, 12)


class ReviewScreen(KeyedScreen):
    def __init__(self, desk: Desk) -> None:
        super().__init__()
        self.desk = desk
        self.view = CaseView()
        self.labelling = Labelling(desk, self.view.response)
        self.tracker = Tracker(desk, self.redraw)
        self.actions = Actions(self, desk, self.view, self.labelling)
        self._header, self._panel, self._footer = Bar("header"), Bar("panel"), Bar("footer")
        self._ladder = ladder_lines()
        self._shown: object = self
        self._side_for: object = self

    def compose(self) -> ComposeResult:
        yield from (self._header, self.view, self._panel, self._footer)

    def on_mount(self) -> None:
        self.run_worker(self.tracker.run())

    def on_resize(self) -> None:
        self._side_for = self
        self.redraw()

    def keys(self) -> list[Key]:
        if self.labelling.marking:
            return [*self.labelling.keys(), *self.actions.groups()["App"]]
        idle = [Key("enter", "look again", self.actions.revisit)]
        commands = [key for group in self.actions.groups().values() for key in group]
        return [*(self.labelling.keys() if self.desk.case else idle), *commands]

    def unbound(self, key: str) -> None:
        if self.desk.case and (len(key) == 1 or key == "enter"):
            busy = self.labelling.compliance or self.labelling.coding or self.labelling.marking
            advice = "Choose from the keys shown, or press Esc." if busy else "Press 1 to 5 for the class first."
            self.labelling.message = line(
                (f"{'Enter' if key == 'enter' else key} does nothing here.", "warning"), f" {advice}"
            )

    async def press(self, key: str) -> None:
        self.labelling.message = Line("")
        await super().press(key)

    def redraw(self) -> None:
        desk, case, size = self.desk, self.desk.case, self.app.size
        shown = case and (case.id, case.prompt.hash, case.response.hash)
        if shown != self._shown:
            self._shown = shown
            self.view.show(case)
            self.labelling.start()
            self.actions.arrive()
        self.tracker.notice()
        votes = bool(case and self.actions.votes_showing and not desk.blind)
        if (case, votes) != self._side_for:
            self._side_for = case, votes
            opinions = case and votes and opinion_lines(case, cases.verdicts(desk.study, case.id), desk.adjudicating)
            self.view.show_side(opinions or self._ladder, votes)
        if case:
            self._dress(case, votes)
        else:
            self.view.response.show(ending(desk, self.tracker.fresh), keep_place=True)
            self.view.response.dress(line(("No case", "strong")), active=False)
        room = size.height >= (30 if votes else 20)
        self._header.show(lambda width: [header(desk, self.tracker.progress, not (votes or desk.adjudicating), width)])
        self._panel.show(lambda width: self._panel_rows(width, room))
        self._footer.show(lambda width: [hints(sorted(self.live_keys(), key=self.actions.rank), width)])

    def _dress(self, case: Case, votes: bool) -> None:
        desk, view = self.desk, self.view
        about = [f"case {case_name(case.id)}"]
        if not desk.blind and not desk.in_packet:
            about += filter(None, (case.tier, case.subdomain))
        view.prompt.dress(line(("Prompt", "strong"), (f" {' · '.join(about)}", "muted")), view.pane is view.prompt)
        facts = [" ".join(filter(None, ("by", *case.key[1:3])))] if desk.adjudicating else []
        facts += [f"{count(len(case.response.turns), 'turn')}: {{ }} jump"] * bool(case.response.turns)
        title: list[Piece] = [("Response", "strong"), (" " * bool(facts) + " · ".join(facts), "muted")]
        title += [(" cut off before its end", "warning")] * case.cut_off
        labels = case.labels.values() if desk.adjudicating and not self.labelling.marking else [desk.label]
        view.response.dress(line(*title), view.pane is view.response, [m for label in labels for m in label.marks])
        side = "Labels and votes" if desk.adjudicating else "Votes" if votes else "Codebook"
        view.side.dress(line((side, "strong")), view.pane is view.side)

    def _panel_rows(self, width: int, room: bool) -> list[Line]:
        desk, labelling, size = self.desk, self.labelling, self.app.size
        if self.editor:
            return [self.editor.line(width)]
        message = labelling.message
        if not message.text and (size.width < SMALLEST[0] or size.height < SMALLEST[1]):
            message = line(("Please enlarge the terminal.", "warning"))
        if desk.case and (not message.text or (labelling.coding and message.text.startswith("✓"))):
            message = labelling.question()
        *above, last = wrapped([message], max(width - 3, 1))
        rows, gap = [join(Line("  "), row) for row in above], " " * bool(last.text)
        rows.append(spread(join(line(("─" + gap, "muted")), last, Line(gap)), Line(""), width, "─"))
        if not desk.case:
            return rows
        own: list[Piece] = []
        if desk.queue.seat in desk.case.stale_seats:
            own.append((" The text was replaced after your label, so it needs a new one.", "warning"))
        said = describe(desk.label)
        if said != describe(Label()) and not labelling.coding:
            own += [(" Adjudication: " if desk.adjudicating else " Yours: ", "muted"), (said, "strong")]
            own += [(" (after seeing the votes)", "muted")] * (desk.label.votes_shown and not desk.adjudicating)
        if desk.label.note:
            own += [(" Note: ", "muted"), desk.label.note[:200]]
        return rows + wrapped([line(*own, hang=1)] * bool(own), width)[:2] + labelling.panel(width, room)
