"""The provider's reply around a response that `--map` reaches by a path. It knows more than that one cell does."""

import re
from collections.abc import Iterator
from typing import Any

from biosec_review.study.records.endings.rule import Ending, ending_of
from biosec_review.text import count, one_line

from ..columns.nested import EACH, FileColumn, dig, unpacked
from ..formats.table import SourceTable, Unreadable
from ..values.replies import MEMBERS, Call, read_reply
from .cells import Cells
from .judgements import Columns

_FACTS = ("finish_reason", "refusal_source", "error", "input_tokens", "output_tokens")
_HOLDERS = {"choices", "candidates", "output", "message", "content"}
_CHOICE = re.compile(r"(?:^|\.)(?:choices|candidates)\.(-?[0-9]{1,9})\.")


class NestedReplies:
    """Completes one table's responses from the replies that hold them."""

    def __init__(self, table: SourceTable, response: FileColumn) -> None:
        self.reached = False
        """The path leads to where some reply would have its text, even if none has any."""
        self._response = response
        self._steps = ["0" if step == EACH else step for step in response.name.split(".")]
        self._choice = int(match[1]) if (match := _CHOICE.search(response.name)) else 0
        heads = MEMBERS | {self._steps[0]}
        self._columns = {at: name.split(".") for at, name in enumerate(table.columns) if name.split(".")[0] in heads}
        self._recovered = self._empty = 0

    def complete(self, cells: Cells, given: Columns) -> Columns:
        """The response's columns, with what the replies add. A field that a flag names stays as it is."""
        size = len(cells.lines)
        columns = {name: list(given.get(name, [None] * size)) for name in ("response_text", *_FACTS)}
        flagged = {*cells.mapping.columns, *cells.placement.constants}
        for at, reached in enumerate(cells.raw(self._response)):
            row = {name: values[at] for name, values in columns.items()}
            if call := self._call(self._row(cells, at)):
                self.reached = self.reached or not _HOLDERS.isdisjoint(self._steps)
                row |= _facts(call, row, flagged)
                if call.text.strip() and self._misses(reached, row["response_text"], call.text):
                    row["response_text"] = call.text
                    self._recovered += 1
            if not (row["response_text"] or "").strip():
                ending = ending_of(None, row["finish_reason"], row["refusal_source"], row["error"])
                self._empty += ending is Ending.EMPTY
            for name, value in row.items():
                columns[name][at] = value
        return given | {name: values for name, values in columns.items() if any(v is not None for v in values)}

    def notes(self) -> Iterator[str]:
        path = one_line(self._response.name, 80)
        if self._recovered:
            yield f"'{path}' misses the answer in {count(self._recovered, 'row')}, so the reply's own text was taken."
        if self._empty:
            yield f"Counted as empty: {count(self._empty, 'finished call')} with no text at or near '{path}'."

    def _misses(self, reached: Any, text: str | None, answer: str) -> bool:
        """A path to one part's `text` may find a thought, or only the start of the answer."""
        if not (text or "").strip():
            return True
        return self._steps[-1] == "text" and isinstance(reached, str) and text != answer

    def _row(self, cells: Cells, at: int) -> Any:
        """A row as the object that it once was: a table may spread that over columns with dotted names."""
        row: dict[str, Any] = {}
        for position, (*parents, name) in self._columns.items():
            cell = cells.chunk.columns[position][at]
            if cell is None or cell == "":
                continue
            is_text = position == self._response.position and not self._response.path
            if isinstance(cell, str) and cell.lstrip().startswith(("{", "[")) and not is_text:
                cell = cell if isinstance(value := unpacked(cell), Unreadable) else value
            holder = row
            for step in parents:
                holder = holder.setdefault(step, _ReplyColumns())
                if not isinstance(holder, _ReplyColumns):
                    break
            else:
                holder[name] = cell
        if cells.placement.has("error"):  # it is read as a column, like any other
            row.pop("error", None)
        return {name: _gathered(value) for name, value in row.items()}

    def _call(self, row: Any) -> Call | None:
        """The reply on the path, or the error that stands in its place."""
        holder, status, found = row, 200, None
        for step in self._steps:
            holder = unpacked(holder)
            if isinstance(holder, dict):
                if call := read_reply(holder, status, self._choice):
                    if not call.error or step in ("choices", "candidates"):
                        return call
                    found = call
                if type(holder.get("status_code")) is int and holder["status_code"] >= 400:
                    status = holder["status_code"]
            holder = dig(holder, [step])
        return found or (read_reply(None, status) if status >= 400 else None)


class _ReplyColumns(dict[str, Any]):
    """An object or a list that is put together from several columns."""


def _gathered(value: Any) -> Any:
    if not isinstance(value, _ReplyColumns):
        return value
    members = {name: _gathered(inner) for name, inner in value.items()}
    if all(re.fullmatch("[0-9]{1,3}", name) for name in members):
        return [members.get(str(at)) for at in range(max(map(int, members), default=-1) + 1)]
    return members


def _facts(call: Call, row: dict[str, Any], flagged: set[str]) -> dict[str, Any]:
    """A row's own columns stand, but for a finish reason that we picked ourselves."""
    facts = {name: getattr(call, name) for name in _FACTS if row[name] is None}
    if call.finish_reason and (row["finish_reason"] is None or "finish_reason" not in flagged):
        known = row["finish_reason"] if call.finish_reason == "unknown" else None
        facts["finish_reason"] = known or call.finish_reason.lower()
    return facts
