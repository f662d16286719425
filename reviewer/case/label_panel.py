"""The rows under a case: the question or the latest message, the rater's own label, and the keys to choose from."""

from functools import lru_cache
from itertools import zip_longest

from rich.cells import cell_len, set_cell_size
from textual.content import Content
from textual.reactive import var
from textual.widgets import Static

from biosec_review.prompts.codebook import Entry, Question
from biosec_review.study.records.cases import Case
from biosec_review.study.records.label_rules import Label
from biosec_review.study.work.desk import Desk
from biosec_review.text import one_line, spoken

from ..widgets.content import CHOSEN, GOOD, KEY, MUTED, STRONG, WARNING, Piece, column, pressing, styled
from .draft import Draft
from .opinions import describe

SMALLEST = (40, 12)
CRAMPED = 60
"""Below this width, only the present question's keys show."""
ROOMY = 120
"""From this width on, names are written in full."""
TALL = 30
"""From this height on, the reasons show before a class is chosen."""
QUESTION_ROWS = 3
"""If all the follow-up questions together take more, only the present one shows."""


class LabelPanel(Static):
    case: var[Case | None] = var(None, init=False)
    draft = var(Draft(), init=False)
    message = var(Content(), init=False)
    news = var("", init=False)
    """Unlike a message, it outlasts the next key."""

    def __init__(self, desk: Desk) -> None:
        super().__init__(markup=False)
        self.auto_links = False
        self._desk = desk

    def on_mount(self) -> None:
        for name in ("case", "draft", "message", "news"):
            self.watch(self, name, self.fit, init=False)
        self.fit()

    @property
    def rows_to_come(self) -> int:
        """How many rows the reasons will add once a class is chosen."""
        width, height = self.app.size
        return 0 if height >= TALL else len(grid(self._desk.codebook.reasons, width, live=True))

    def fit(self) -> None:
        width, height = self.app.size
        rows = [self._status(width, height)]
        if self.news:
            rows.append(styled((f" {self.news}", WARNING)))
        if self.case:
            if own := self._own_label(self.case):
                rows.append(own.truncate(2 * width - 12, ellipsis=True))
            rows += self._choices(width, tall=height >= TALL)
        fits = len(rows) == self.size.height and all(row.cell_length <= width for row in rows)
        self.update(Content("\n").join(rows), layout=not fits)

    def _status(self, width: int, height: int) -> Content:
        words = self.message
        if not words and (width < SMALLEST[0] or height < SMALLEST[1]):
            words = styled(("Please enlarge the terminal.", WARNING))
        if not words and self.case:
            words = self._question()
        return rule(words, width)

    def _question(self) -> Content:
        draft = self.draft
        if draft.marking:
            return styled(("Mark the lines that show what was given.", STRONG))
        if asked := self._asked():
            saved = f"✓ {spoken(self._desk.label.choice).capitalize()} is saved."
            asks = " ".join(asked.asks.split())
            return styled(
                (saved, GOOD), (f" {asks}", STRONG), "  ", hint("m", "mark lines"), " ", hint("escape", "back")
            )
        if draft.choice:
            why = f"{spoken(draft.choice).capitalize()}: why?"
            return styled((why, STRONG), " A reason saves. ", hint("enter", "no reason"), " ", hint("escape", "cancel"))
        return styled(("Which class?", STRONG))

    def _asked(self) -> Question | None:
        return self.draft.question(self._desk.open_questions)

    def _own_label(self, case: Case) -> Content:
        desk, label = self._desk, self._desk.label
        pieces: list[Piece] = []
        if desk.queue.seat in case.stale_seats:
            pieces.append((" The text was replaced after your label, so it needs a new one.", WARNING))
        if label.choice and label.reopened:
            pieces.append((" The lead asks for this label again.", WARNING))
        if describe(label) != describe(Label()) and self.draft.answers is None:
            pieces += [(" Adjudication: " if desk.adjudicating else " Yours: ", MUTED), (describe(label), STRONG)]
            if label.votes_shown and not desk.adjudicating:
                pieces.append((" (after seeing the votes)", MUTED))
        if label.note:
            pieces += [(" Note: ", MUTED), label.note[:200]]
        return styled(*pieces)

    def _choices(self, width: int, tall: bool) -> list[Content]:
        draft, book = self.draft, self._desk.codebook
        if draft.marking:
            return []
        if draft.answers is not None:
            return self._follow_ups(draft.answers, width)
        classes = grid(book.classes, width, live=True, chosen=draft.choice or self._desk.label.choice)
        reasons = grid(book.reasons, width, live=bool(draft.choice))
        if draft.choice and width < CRAMPED:
            return reasons
        return classes + reasons if tall or draft.choice else classes

    def _follow_ups(self, answers: tuple[str, ...], width: int) -> list[Content]:
        questions, asked = self._desk.open_questions, self._asked()
        if asked is None:
            return []
        titles = [f" {one_line(question.title, width // 4)}:" for question in questions]
        rows = []
        for question, title, answer in zip_longest(questions, titles, answers):
            padded = set_cell_size(title, max(map(cell_len, titles)))
            rows += grid(question.choices, width, live=question is asked, chosen=answer, title=padded)
        if len(rows) <= QUESTION_ROWS and width >= CRAMPED:
            return rows
        return grid(asked.choices, width, live=True, title=f" {len(answers) + 1}/{len(questions)}")


def rule(words: Content, width: int) -> Content:
    """A line across the screen, with words in it."""
    row = styled(("─ ", MUTED), words, " ") if words else Content()
    return styled(row, ("─" * (width - row.cell_length), MUTED))


def hint(key: str, does: str) -> Content:
    return pressing(key, ({"enter": "Enter", "escape": "Esc", "left": "←"}.get(key, key), KEY), (f" {does}", MUTED))


@lru_cache
def grid(
    entries: tuple[Entry, ...], width: int, live: bool, chosen: str | None = None, title: str = ""
) -> list[Content]:
    """As few rows as fit, read down each column."""
    names = [spoken(entry.name) if width >= ROOMY else one_line(entry.short) for entry in entries]
    if width < 78:
        names = [name.removesuffix(" refusal") for name in names]
    height, sizes = 0, []
    for height in range(1, len(entries) + 1):
        sizes = [max(map(cell_len, names[top : top + height])) + 4 for top in range(0, len(names), height)]
        if cell_len(title) + sum(sizes) <= width + 1:
            break
    rows = [column("" if y else title, cell_len(title)).stylize(STRONG if live else MUTED) for y in range(height)]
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
