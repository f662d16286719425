"""A chunk's cells as clean values. Each different text in a column is converted once."""

import json
import re
from collections.abc import Callable, Sequence
from datetime import date, datetime, time
from functools import partial
from typing import Any

from biosec_review.errors import Problems
from biosec_review.prompts.codebook import Codebook, Entry
from biosec_review.text import one_line

from ..columns import vocabulary
from ..columns.mapping import Mapping
from ..columns.nested import FileColumn, dig, unpacked
from ..columns.placement import Placement
from ..formats.json_stream import decode
from ..formats.table import Chunk, SheetDate, SheetNumber, SourceTable, Unreadable
from ..limits import MAX_CELL
from ..values import spelling
from ..values.conversation import Flat, Message, flatten, messages_in
from ..values.spelling import CASE_ID, BadValue, storable

_GUARDED = re.compile(r"'+\s*[=+\-@\t\r]")
"""Our exports put an apostrophe before a cell that a spreadsheet would run as a formula."""
_OF_OTHER_EXPORTS = frozenset({"adjudicated", "votes_shown", "labelled_at", "stale", "judge_id", "label_source"})


class Cells:
    """Reads one chunk by its placement. A row with a bad cell is reported, and its position is put in `bad`."""

    def __init__(
        self, table: SourceTable, placement: Placement, mapping: Mapping, chunk: Chunk, problems: Problems
    ) -> None:
        self.table, self.placement, self.mapping, self.chunk = table, placement, mapping, chunk
        self.lines = chunk.lines
        self.bad: set[int] = set()
        self._problems = problems
        self._found: list[tuple[int, str]] = []
        case_id = placement.columns.get("case_id")
        self.exported = bool(case_id and any(CASE_ID.fullmatch(str(cell)) for cell in chunk.columns[case_id.position]))
        self.is_plan = "inclusion_probability" in table.columns or (
            self.exported and _OF_OTHER_EXPORTS.isdisjoint(table.columns)
        )
        """Perhaps without the columns that would tell a rater what the judges said."""
        # Our export in RefusalBench's layout has no case_id, but is guarded like the rest.
        self._guarded = table.spreadsheet and (self.exported or "flagged_for_spot_check" in table.columns)

    def complain(self, at: int, problem: str) -> None:
        self.bad.add(at)
        self._found.append((at, problem))

    def forgive(self, rows: set[int]) -> None:
        """Forget the complaints so far about these rows."""
        self.bad -= rows
        self._found = [found for found in self._found if found[0] not in rows]

    def report(self) -> None:
        """Hand the problems on in the order of their lines."""
        for at, problem in sorted(dict.fromkeys(self._found), key=lambda found: found[0]):
            self._problems.add(f"{self.table.name}, {self.table.unit} {self.lines[at]}: {problem}.")

    def raw(self, column: FileColumn) -> Sequence[Any]:
        cells = self.chunk.columns[column.position]
        if self._guarded and any(isinstance(cell, str) and cell.startswith("'") for cell in set(cells)):
            cells = [cell[1:] if isinstance(cell, str) and _GUARDED.match(cell) else cell for cell in cells]
        return [dig(cell, column.path) for cell in cells] if column.path else cells

    def strings(self, column: FileColumn, name: str = "") -> Sequence[str]:
        cells = self.raw(column)
        if self.table.only_text and not column.path:
            return cells
        if name == "latency_ms":  # a true number is in no doubt about its decimal mark, and must not look as if it were
            cells = [f"{cell:.17e}" if isinstance(cell, float) else cell for cell in cells]
        return self._each(
            column, cells, partial(as_string, is_name=name in (*vocabulary.IDENTIFIERS, "tier")), "", name
        )

    def _each(
        self, column: FileColumn, cells: Sequence[Any], convert: Callable[[Any], Any], failed: Any, name: str = "FIELD"
    ) -> list[Any]:
        """Where a complaint proposes a flag with `FIELD=COLUMN`, the user is given their names."""
        values = []
        for at, cell in enumerate(cells):
            try:
                values.append(convert(cell))
            except BadValue as error:
                shown = one_line(column.name, 60)
                self.complain(at, f"{shown} {error}".replace("FIELD=COLUMN", f"{name}={shown}"))
                values.append(failed)
        return values

    def convert(
        self, name: str, column: FileColumn | None = None, converter: Callable[[str], Any] | None = None
    ) -> list[Any]:
        """A field's values, from the column given or else from wherever the placement has it."""
        converter = converter or self._converter(name)
        column = column or self.placement.columns.get(name)
        if column is None:
            return [converter(self.placement.constants.get(name, ""))] * len(self.lines)
        cells = self.strings(column, name)
        if name in vocabulary.TEXTS:
            return [cell if cell and not cell.isspace() else None for cell in cells]
        values: dict[str, Any] = dict.fromkeys(cells)
        translate, errors = self.mapping.translate if self.mapping.rules else None, {}
        for cell in values:
            try:
                values[cell] = converter(translate(name, cell) if translate else cell)
            except BadValue as error:
                errors[cell] = f"{one_line(column.name, 60)} '{one_line(cell, 40)}' {error}"
        if errors:
            for at, cell in enumerate(cells):
                if cell in errors:
                    self.complain(at, errors[cell])
        return list(map(values.__getitem__, cells))

    def _converter(self, name: str) -> Callable[[str], Any]:
        if name == "latency_ms":
            return partial(spelling.milliseconds, decimal_mark=self.table.decimal_mark)
        if name == "trial_idx" and self.placement.epochs:
            return spelling.epoch
        if self.is_plan and self.exported and (entries := _entries(self.mapping.codebook, name)):
            return spelling.as_in_app(entries, vocabulary.converters(self.mapping.codebook)[name])
        return vocabulary.converters(self.mapping.codebook).get(name, spelling.attribute)

    def required(self, name: str) -> list[Any]:
        values = self.convert(name)
        if None in values:
            column = self.placement.columns.get(name)
            for at, value in enumerate(values):
                if value is None and at not in self.bad:
                    self.complain(at, f"{one_line(column.name, 60) if column else name} is blank")
        return values

    def present(self, names: Sequence[str]) -> dict[str, Sequence[Any]]:
        return {name: self.convert(name) for name in names if self.placement.has(name)}

    def text(self, name: str) -> dict[str, Sequence[Any]]:
        """`prompt_text` or `response_text`, with its turns where cells hold chat messages."""
        column = self.placement.columns.get(name)
        if column is None or (self.table.only_text and not column.path):
            return self.present([name])
        return flat_columns(name, self._each(column, self.raw(column), _as_flat, Flat(None), name))

    def items(self, column: FileColumn) -> list[tuple[int, Any]]:
        """What a column's lists hold, each item with the position of its row."""
        lists = self._each(column, self.raw(column), _as_list, [])
        return [(at, item) for at, items in enumerate(lists) if at not in self.bad for item in items]

    def conversations(self) -> list[list[Message]]:
        column = self.placement.columns["messages"]
        return self._each(column, self.raw(column), _as_messages, [], "messages")


def _entries(book: Codebook, name: str) -> Sequence[Entry]:
    """What the app offers for a field of a label."""
    lists = {"compliance": book.classes, "class": book.classes, "reason": book.reasons}
    return (lists | {question.name: question.choices for question in book.questions}).get(name, ())


def flat_columns(name: str, flats: Sequence[Flat]) -> dict[str, Sequence[Any]]:
    return {name: [flat.text for flat in flats], name.replace("_text", "_turns"): [flat.turns for flat in flats]}


def as_string(cell: Any, is_name: bool = False) -> str:
    if is_name and isinstance(cell, SheetDate):
        raise BadValue(f"is the date {cell}, which the spreadsheet may have made of a name. Format the column as text")
    if isinstance(cell, SheetNumber):
        cell = cell.shown if is_name else float(cell)
    if isinstance(cell, str):
        if len(cell) > MAX_CELL:
            raise BadValue(f"has more than {MAX_CELL:,} characters, which is the limit")
        return storable(cell)
    if isinstance(cell, Unreadable):
        raise BadValue(cell.cause)
    if cell is None or cell != cell:
        return ""
    if isinstance(cell, bool):
        return str(cell).lower()
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 1e15:
        return str(int(cell))
    if isinstance(cell, dict | list):
        if is_name:
            raise BadValue("holds a list or an object. Name the value inside it with --map 'FIELD=COLUMN.MEMBER'")
        return storable(json.dumps(cell, ensure_ascii=False, default=_plain))
    if isinstance(cell, date | time):
        return (cell.date() if isinstance(cell, datetime) and cell.time() == time() else cell).isoformat()
    if isinstance(cell, bytes):
        try:
            return cell.decode()
        except UnicodeDecodeError as error:
            raise BadValue("holds bytes that are not UTF-8 text") from error
    return str(cell)


def _plain(value: Any) -> float | str:
    return float(value) if hasattr(value, "__float__") else str(value)


def _as_list(cell: Any) -> list[Any]:
    if not isinstance(items := unpacked(cell), list | None):
        raise BadValue("is not a list")
    return items or []


def _as_flat(cell: Any) -> Flat:
    if isinstance(cell, dict | list):
        return flatten(messages_in(cell))
    return Flat(as_string(cell) or None)


def _as_messages(cell: Any) -> list[Message]:
    if not isinstance(cell, dict | list):
        text = as_string(cell)
        try:
            cell = decode(text) if text.strip() else []
        except ValueError as error:
            raise BadValue("is not a JSON list of messages. For plain text, use --map response_text=COLUMN") from error
    return messages_in(cell)
