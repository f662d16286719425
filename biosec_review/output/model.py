"""The one description of a result: sections of findings, tables and plots. Each view renders it in its own way.

Every string here is plain text. No view reads one to find out what it means.
"""

import re
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from biosec_review.figures import UNDEFINED, Cell, CellKind
from biosec_review.study.work.selection import Selection

Item = TypeVar("Item")
BLANK = Cell("")


class AppAction(NamedTuple):
    """What Enter does in the app: one of those in `reviewer/actions.py`. The other views ignore it."""

    name: str
    arguments: tuple[object, ...] = ()
    words: str = ""
    """Under a finding, a sentence that stands in place of its command."""


@dataclass(frozen=True)
class Finding:
    """A paragraph that leads somewhere. One that does not can be a plain string."""

    text: str
    next_step: str = ""
    """What to do about it. Only this names a command, and it is left out for readers who lack the study."""
    cases: Selection | None = None
    action: AppAction | None = None
    """The next step, as the app takes it."""
    n_cases: int | None = None
    cases_title: str = ""
    """As for a `Cell`."""

    def __str__(self) -> str:
        return " ".join(filter(None, (self.text, self.next_step)))


Note = str | Finding


class Column(NamedTuple):
    title: str
    note: str = ""
    """Explains the column, and is shown only with it."""
    gives_way: int = 0
    """Where a table should keep to one line a row, the columns with the highest number go first. 0 never does."""
    drawn: bool = False
    """The app also draws each figure and its interval as a bar."""


@dataclass(frozen=True)
class Row:
    key: Hashable
    """Tells the row from the others, and stays the same when the figures change."""
    cells: Sequence[Cell]
    cases: Selection | None = None
    action: AppAction | None = None
    """What the row opens in the app, if not its cases. A cell's own cases come first."""


@dataclass(frozen=True)
class Table:
    id: str
    columns: Sequence[Column]
    rows: Sequence[Row]
    caption: str = ""
    notes: Sequence[Note] = ()

    def cells(self, column: int) -> list[Cell]:
        return [row.cells[column] for row in self.rows]

    @property
    def names(self) -> int:
        """How many leading columns hold text. They are aligned left, and repeated where a wide table is split."""
        is_text = (all(cell.kind == CellKind.TEXT for cell in self.cells(i)) for i in range(len(self.columns)))
        return sum(takewhile(bool, is_text))

    @property
    def all_notes(self) -> list[str]:
        """What its columns mean, its own notes, its cells' footnotes, and why any of them is undefined."""
        cells = [cell for row in self.rows for cell in row.cells]
        marks = [f"{cell.footnote.mark.strip()} {cell.footnote.text}" for cell in cells if cell.footnote]
        gaps = [f"{UNDEFINED}: {cell.why_missing}" for cell in cells if cell.is_undefined and cell.why_missing]
        key = " ".join(dict.fromkeys(column.note for column in self.columns if column.note))
        return list(dict.fromkeys(filter(None, [key, *map(str, self.notes), *marks, *gaps])))

    def keeping(self, columns: Sequence[int]) -> "Table":
        rows = [replace(row, cells=[row.cells[i] for i in columns]) for row in self.rows]
        return replace(self, columns=[self.columns[i] for i in columns], rows=rows)

    def with_figures(self) -> "Table":
        """Without the columns in which no row has anything."""
        empty = (all(cell.is_undefined or cell == BLANK for cell in self.cells(i)) for i in range(len(self.columns)))
        return self.keeping([i for i, is_empty in enumerate(empty) if not is_empty])


class KeyEntry(NamedTuple):
    mark: str
    """The number that stands for the name in a plot."""
    name: str


@dataclass(frozen=True)
class Plot:
    id: str
    """Names its file."""
    caption: str
    svg: str
    """For a file of its own, with its key inside it."""
    drawings: Sequence[str] = ()
    """For a page, without the key: a wide drawing and a narrow one, or only a narrow one."""
    key: Sequence[KeyEntry] = ()

    def path(self, folder: Path) -> Path:
        return folder / f"{self.id}.svg"


@dataclass(frozen=True)
class NotReported:
    """An analysis that the study lacks the data for. The whole report lists these at its end."""

    title: str
    reasons: Sequence[Note]

    @property
    def reason(self) -> str:
        return " ".join(dict.fromkeys(map(str, self.reasons)))

    def __str__(self) -> str:
        return f"{self.title}: {self.reason}"


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence["Block"]
    folded: bool = False
    """On screen, a page shows only its title until that is clicked."""

    @property
    def id(self) -> str:
        return re.sub(r"\W+", "-", self.title.lower()).strip("-")


@dataclass(frozen=True)
class Cover:
    title: str
    authors: Sequence[str] = ()
    date: str = ""

    @property
    def byline(self) -> str:
        return " · ".join(filter(None, [", ".join(self.authors), self.date]))

    def over(self, blocks: Iterable["Block"]) -> list["Block"]:
        return [Section(self.title, [*filter(None, [self.byline]), *blocks])]


Block = Note | Table | Plot | NotReported | Section
Cells = Mapping[Any, Cell | str]
"""One row, by column. A key is a title or a `Column`. Titles from the user's data are always `Column`s."""


def tabulate(
    id: str,
    items: Iterable[Item],
    cells: Callable[[Item], Cells],
    *,
    key: Callable[[Item], Hashable] | None = None,
    cases: Callable[[Item], Selection | None] = lambda _: None,
    action: Callable[[Item], AppAction | None] = lambda _: None,
    caption: str = "",
    notes: Iterable[Note] = (),
    why_missing: str = "",
) -> Table:
    """A row for each item. A column that a row does not name is blank there, and one that is all blank is left out.

    Without a `key`, a row is known by its leading text. `why_missing` is for undefined cells that give no reason.
    """
    found = [(item, cells(item)) for item in items]
    filled = {title for _, own in found for title, cell in own.items() if cell != ""}
    titles = [title for title in dict.fromkeys(title for _, own in found for title in own) if title in filled]

    def row(item: Item, own: Cells) -> Row:
        typed = [Cell(each) if isinstance(each, str) else each for each in (own.get(title, BLANK) for title in titles)]
        typed = [
            replace(each, why_missing=each.why_missing or why_missing) if each.is_undefined else each for each in typed
        ]
        names = tuple(each.value for each in takewhile(lambda each: each.kind == CellKind.TEXT, typed))
        return Row(key(item) if key else names, typed, cases(item), action(item))

    columns = [Column(title) if isinstance(title, str) else title for title in titles]
    return Table(id, columns, [row(*each) for each in found], caption, list(notes))


def titled(title: str, table: Table, *more: Block, needs: Note = "") -> Section | NotReported:
    """A table as a section. If it has no rows, `needs` or else its notes say what the study lacks."""
    return Section(title, [table, *more]) if table.rows else NotReported(title, [needs] if needs else table.notes)


def is_shown(block: Block) -> bool:
    """A page may give empty text, a table with no rows or a section with nothing else. No view shows them."""
    if isinstance(block, Section):
        return any(map(is_shown, block.blocks))
    if isinstance(block, Finding) and block.action and block.action.words:  # the app shows those, if nothing else
        return True
    return bool(block.rows) if isinstance(block, Table) else isinstance(block, Plot) or bool(str(block))


def walk(blocks: Iterable[Block], depth: int = 0) -> Iterator[tuple[Block, int]]:
    """Every block that is not empty, in reading order, with the number of sections around it."""
    for block in filter(is_shown, blocks):
        yield block, depth
        if isinstance(block, Section):
            yield from walk(block.blocks, depth + 1)
