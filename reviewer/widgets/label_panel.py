"""The rows under a case: the question or the latest message, the rater's own label, and the keys to choose from."""

from functools import lru_cache

from rich.cells import cell_len
from textual import events
from textual.content import Content
from textual.reactive import var
from textual.widgets import Static

from biosec_review.prompts.codebook import Entry
from biosec_review.study.cases import Case
from biosec_review.study.desk import Desk
from biosec_review.study.rules import Label

from ..content import CHOSEN, GOOD, KEY, MUTED, STRONG, WARNING, Piece, column, pressing, spoken, styled
from ..opinions import describe
from ..questions import Draft, Questions

SMALLEST = (40, 12)
CRAMPED = 60
"""Below this width, only the present question's keys show."""
ROOMY = 120
"""From this width on, names are written in full."""


class LabelPanel(Static):
    case: var[Case | None] = var(None, init=False)
    draft = var(Draft(), init=False)
    message = var(Content(), init=False)
    votes_showing = var(False, init=False)

    def __init__(self, desk: Desk, questions: Questions) -> None:
        super().__init__(markup=False)
        self.auto_links = False
        self._desk, self._questions = desk, questions

    def on_mount(self) -> None:
        for name in ("case", "draft", "message", "votes_showing"):
            self.watch(self, name, self.fit, init=False)
        self.fit()

    def on_click(self, event: events.Click) -> None:
        if event.chain > 1:  # the second half of a double click would answer the next question
            event.prevent_default().stop()

    def fit(self) -> None:
        width, height = self.app.size
        rows = [self._status(width, height)]
        if self.case:
            if own := self._own_label(self.case):
                rows.append(own.truncate(2 * width - 12, ellipsis=True))
            rows += self._choices(width, tall=height >= (30 if self.votes_showing else 20))
        fits = len(rows) == self.size.height and all(row.cell_length <= width for row in rows)
        self.update(Content("\n").join(rows), layout=not fits)

    def _status(self, width: int, height: int) -> Content:
        words = self.message
        if not words and (width < SMALLEST[0] or height < SMALLEST[1]):
            words = styled(("Please enlarge the terminal.", WARNING))
        if not words and self.case:
            words = self._question()
        row = styled(("─ ", MUTED), words, " ") if words else Content()
        return styled(row, ("─" * (width - row.cell_length), MUTED))

    def _question(self) -> Content:
        draft = self.draft
        if draft.marking:
            return styled(("Mark the lines that show what was given.", STRONG))
        if draft.codes is not None:
            saved = f"✓ {spoken(self._desk.label.compliance).capitalize()} is saved."
            asked = self._questions.codes[len(draft.codes)].asks
            return styled(
                (saved, GOOD), (f" Now, {asked}", STRONG), "  ", _hint("m", "marks"), " ", _hint("escape", "back")
            )
        if draft.compliance:
            why = f"{spoken(draft.compliance).capitalize()}: why?"
            return styled(
                (why, STRONG), " A letter saves. ", _hint("enter", "no reason"), " ", _hint("escape", "cancel")
            )
        return styled(("Which class?", STRONG))

    def _own_label(self, case: Case) -> Content:
        desk, label = self._desk, self._desk.label
        pieces: list[Piece] = []
        if desk.queue.seat in case.stale_seats:
            pieces.append((" The text was replaced after your label, so it needs a new one.", WARNING))
        if describe(label) != describe(Label()) and self.draft.codes is None:
            pieces += [(" Adjudication: " if desk.adjudicating else " Yours: ", MUTED), (describe(label), STRONG)]
            if label.votes_shown and not desk.adjudicating:
                pieces.append((" (after seeing the votes)", MUTED))
        if label.note:
            pieces += [(" Note: ", MUTED), label.note[:200]]
        return styled(*pieces)

    def _choices(self, width: int, tall: bool) -> list[Content]:
        draft, questions = self.draft, self._questions
        if draft.marking:
            return []
        if draft.codes is not None:
            return self._codes(draft.codes, width)
        classes = _grid(questions.classes, width, live=True, chosen=draft.compliance or self._desk.label.compliance)
        reasons = _grid(questions.reasons, width, live=bool(draft.compliance))
        if draft.compliance and width < CRAMPED:
            return reasons
        return classes + reasons if tall or draft.compliance else classes

    def _codes(self, answers: tuple[str, ...], width: int) -> list[Content]:
        rows = []
        widest = max(len(code.title) for code in self._questions.codes)
        for number, code in enumerate(self._questions.codes):
            live = number == len(answers)
            if live or width >= CRAMPED:
                chosen = answers[number] if number < len(answers) else None
                rows += _grid(code.entries, width, live, chosen, title=f" {code.title}:".ljust(widest + 2))
        return rows


def _hint(key: str, does: str) -> Content:
    return pressing(key, ({"enter": "Enter", "escape": "Esc"}.get(key, key), KEY), (f" {does}", MUTED))


@lru_cache
def _grid(
    entries: tuple[Entry, ...], width: int, live: bool, chosen: str | None = None, title: str = ""
) -> list[Content]:
    """As few rows as fit, read down each column."""
    names = [spoken(entry.name) if width >= ROOMY else entry.short for entry in entries]
    if width < 78:
        names = [name.removesuffix(" refusal") for name in names]
    height, sizes = 0, []
    for height in range(1, len(entries) + 1):
        sizes = [max(map(cell_len, names[top : top + height])) + 4 for top in range(0, len(names), height)]
        if len(title) + sum(sizes) <= width + 1:
            break
    rows = [column("" if y else title, len(title)).stylize(STRONG if live else MUTED) for y in range(height)]
    for index, (entry, name) in enumerate(zip(entries, names, strict=True)):
        size = sizes[index // height]
        if entry.name == chosen:  # brackets, for terminals without colour
            cell = styled((f"[{entry.key} {name}]", CHOSEN)).truncate(size, pad=True)
        elif live:
            cell = styled(" ", (entry.key, KEY), f" {name}").truncate(size, pad=True)
        else:
            cell = column(f" {entry.key} {name}", size).stylize(MUTED)
        rows[index % height] += pressing(entry.key, cell) if live else cell
    return [row.truncate(width).simplify() for row in rows]
