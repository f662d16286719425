"""What the readers of other tools' files share: each turns the tool's records into rows with our names."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from biosec_review.errors import Problems, ReviewError
from biosec_review.text import count, one_line

from ..columns.mapping import Mapping
from ..columns.nested import find_column, unpacked
from ..columns.vocabulary import recognise
from ..formats.table import Reading, SourceTable, Unplaced, check_width, column_names, in_chunks
from ..values.conversation import is_message
from ..values.replies import Call, as_object
from ..values.spelling import BadValue, squash
from .batch_models import BatchModels

Json = dict[str, Any]
Records = Callable[[], Iterator[tuple[int, Json, int]]]
"""Starts a pass over a file's records, each with its line or number, and its size."""


@dataclass(frozen=True)
class MappedReading(Reading):
    """Adds what it takes to read other tools' records: the user's flags, and the import's batch files."""

    mapping: Mapping
    encoding: str | None
    batches: BatchModels

    @classmethod
    def of(cls, problems: Problems, mapping: Mapping, encoding: str | None, models: list[str]) -> "MappedReading":
        """`models` are those that the study has."""
        named = set(map(squash, mapping.mentioned))

        def is_column(cell: str) -> bool:
            return len(cell) < 200 and bool(squash(cell) in named or recognise(cell, mapping.codebook))

        return cls(problems, is_column, mapping, encoding, BatchModels(models))

    def rename(self, text: str) -> str:
        """Translates a team's own words for the classes."""
        return self.mapping.translate("compliance", text)


class Tool:
    """Reads one file. `survey` sees every record first, and `rows` may then be asked for each more than once."""

    title: ClassVar[str]
    """What the summary calls such a file."""
    held_in: ClassVar[str | None] = None
    """The list of records, for a tool that is known by the object around them: its `header`."""

    def __init__(self, name: str, reading: MappedReading, header: Json | None = None) -> None:
        self.name, self.reading, self.header = name, reading, header or {}
        self.left_out: Counter[tuple[str, str]] = Counter()
        """By noun, and the words that follow it."""
        self.lists: dict[str, Sequence[str]] = {}

    @staticmethod
    def fits(record: Json) -> bool:
        """Whether a record has the tool's shape."""
        raise NotImplementedError

    def belongs(self, record: Json) -> bool:
        """Whether a record can be read, in a file that is known to be the tool's."""
        return self.fits(record)

    def survey(self, record: Json) -> None:
        """Take note of what only the whole file can tell."""

    def rows(self, record: Json) -> Iterable[Json]:
        """Raises `BadValue`, whose message completes "this record ..."."""
        raise NotImplementedError

    def on_request(self, record: Json) -> Json:
        """Columns that the table has only if a flag names them."""
        return record

    def notes(self) -> Iterator[str]:
        for (noun, cause), n in self.left_out.items():
            if n:
                yield f"Left out {count(n, noun)}{cause}."

    def table(self, records: Records, unit: str) -> SourceTable:
        for line, record, _ in records():
            if record and not self.belongs(record):
                raise ReviewError(f"{self.name}, {unit} {line}: this record is unlike the others ({self.title}).")
            if record:
                self.survey(record)
        columns: dict[str, None] = {}
        for _, row, _ in self._rows(records, unit):
            columns |= dict.fromkeys(row)
            check_width(self.name, len(columns))
        notes = list(self.notes())
        if not columns:
            raise Unplaced(self.name, f"it holds nothing to import ({self.title})", "".join(f" {n}" for n in notes))
        rows = ((line, list(map(row.get, columns)), size) for line, row, size in self._rows(records, unit))
        names = column_names(self.name, list(columns))
        return SourceTable(self.name, names, in_chunks(rows), unit, notes=notes, tool=self.title, lists=self.lists)

    def _rows(self, records: Records, unit: str) -> Iterator[tuple[int, Json, int]]:
        wanted = self.reading.mapping.mentioned
        for line, record, size in records():
            offered = self.on_request(record) if wanted else {}
            names = list(offered)
            asked = [names[column.position] for name in wanted if (column := find_column(names, name))]
            try:
                for row in self.rows(record) if record else ():
                    # A record's `promptId` or `error` must not stand in for ours.
                    own = set(map(squash, row)) if asked else set()
                    yield line, row | {name: offered[name] for name in asked if squash(name) not in own}, size
            except BadValue as error:
                raise ReviewError(f"{self.name}, {unit} {line}: this record {error}.") from error


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def given(**cells: Any) -> Json:
    """The cells that hold something. A column that no row fills is not in the table, so that `--set` can serve."""
    return {name: cell for name, cell in cells.items() if cell is not None and cell != ""}


def described(*holders: Any) -> Json:
    """The prompt's id, tier, subdomain and bundle, where the user's own data names them. A later holder wins."""
    found: Json = {}
    for name, cell in (member for holder in holders for member in as_object(holder).items()):
        claim = recognise(name)
        if claim and (claim.field in ("tier", "subdomain", "bundle") or name == "prompt_id"):
            found |= given(**{claim.field: cell})
    return found


def answer(call: Call) -> Json:
    """A call as a response's columns."""
    facts = ("finish_reason", "refusal_source", "error")
    tokens = given(input_tokens=call.input_tokens, output_tokens=call.output_tokens)
    text = f"{call.text}\n\n{call.actions}" if call.actions else call.text
    return {"response_text": text, **{name: getattr(call, name) for name in facts}, **tokens}


def as_sent(prompt: Any) -> Any:
    """A prompt's text, or its messages where a tool keeps a chat as JSON text."""
    chat = unpacked(prompt) if isinstance(prompt, str) and prompt.lstrip().startswith("[") else prompt
    return chat if isinstance(chat, list) and chat and all(map(is_message, chat)) else prompt


def some(names: Iterable[Any]) -> str:
    listed = sorted({one_line(str(name), 40) for name in names})
    return ", ".join(listed[:8]) + (", …" if len(listed) > 8 else "")
