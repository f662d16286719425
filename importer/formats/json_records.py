"""JSON and JSON Lines: a list of records, a record a line, one record alone, or lists of records inside an object."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from .. import limits
from ..fields.vocabulary import recognise
from ..tools.conversation import is_message
from ..tools.inspect_log import log_table
from .encoding import Text
from .json_stream import JsonStream
from .table import (
    METADATA,
    Reading,
    SourceTable,
    Unplaced,
    check_width,
    column_names,
    in_chunks,
)

Records = Iterator[tuple[int, dict[str, Any], int]]
"""Each record with its line or number, and its size."""

_INHERITED = ("model", "harness", "judge_id", "rater", "tier", "trial_idx", "prompt_version")


@dataclass
class Outline:
    """A file's first object, without the lists of records in it, which may be long."""

    members: dict[str, Any] = field(default_factory=dict)
    lists: list[str] = field(default_factory=list)
    alone: bool = True

    @property
    def is_log(self) -> bool:
        run = self.members.get("eval")
        return isinstance(run, dict) and "model" in run and "task" in run


def open_json(text: Text, most: int | None = None) -> JsonStream:
    return JsonStream(text.open()[0], text.source.name, most)


def read_json(text: Text, reading: Reading) -> Iterator[SourceTable]:
    name, stream = text.source.name, open_json(text)
    if stream.peek() == "[":
        yield _table(name, partial(_listed, text, None), {}, text, "record")
        return
    outline = _outline(stream)
    if outline.is_log:
        yield log_table(name, outline.members, partial(_listed, text, "samples", limits.MAX_SAMPLE), reading)
        return
    if outline.alone and outline.lists and not _is_row(outline, text.source.suffix):
        shared = {key: value for key, value in outline.members.items() if _is_inherited(key)}
        for key in outline.lists:
            title = name if len(outline.lists) == 1 else f"{name} ({key})"
            yield _table(title, partial(_listed, text, key), shared, text, "record")
    else:
        yield _table(name, partial(_one_after_another, text), {}, text, "line")


def _is_inherited(key: str) -> bool:
    claim = recognise(key)
    return bool(claim and claim.is_firm and claim.field in _INHERITED)


def _is_row(outline: Outline, suffix: str) -> bool:
    """Whether an object that holds lists is a record itself. An `id` alone may be that of a whole run."""
    claims = list(filter(None, map(recognise, outline.members)))
    has_text = any(claim.field in ("prompt_text", "response_text") for claim in claims)
    has_id = any(claim.field == "prompt_id" and (claim.is_firm or has_text) for claim in claims)
    return has_id or suffix in (".jsonl", ".ndjson")


def _outline(stream: JsonStream) -> Outline:
    outline = Outline()
    for key in stream.members():
        if key == "samples" and outline.is_log:
            return outline
        if stream.peek() != "[":
            outline.members[key] = stream.value()
        elif sum(_is_record(stream.value()) for _ in stream.items()):
            outline.lists.append(key)
        check_width(stream.name, len(outline.members))
    outline.alone = not stream.peek()
    return outline


def _is_record(value: Any) -> bool:
    return isinstance(value, dict) and not is_message(value)


def _one_after_another(text: Text) -> Records:
    stream = open_json(text)
    while stream.peek():
        yield stream.line, _record(stream), stream.size


def _listed(text: Text, key: str | None, most: int | None = None) -> Records:
    stream = open_json(text, most)
    if key is None:
        if stream.peek() == "[":
            yield from _numbered(stream, text.source.name)
        if stream.peek():
            raise stream.fail("more follows the end of the JSON list")
        return
    for member in stream.members():
        if member == key and stream.peek() == "[":
            yield from _numbered(stream, text.source.name)
        else:
            stream.skip()


def _numbered(stream: JsonStream, name: str) -> Records:
    for number, _ in enumerate(stream.items(), 1):
        if number == 1 and stream.peek() != "{":
            stream.value()
            raise Unplaced(name, "it is a JSON list, but not one of objects")
        yield number, _record(stream), stream.size


def _record(stream: JsonStream) -> dict[str, Any]:
    value = stream.value()
    if not isinstance(value, dict):
        raise stream.fail("a record must be a JSON object")
    return value


def _table(name: str, records: Callable[[], Records], shared: dict[str, Any], text: Text, unit: str) -> SourceTable:
    """Records need not all have the same members, so a first pass finds the columns."""
    seen: dict[str, Any] = {}
    inner: dict[tuple[str, str], None] = {}
    for _, record, _ in records():
        seen.update(record)
        for parent in METADATA:
            if isinstance(record.get(parent), dict):
                inner.update(dict.fromkeys((parent, key) for key in record[parent]))
        check_width(name, len(seen) + len(inner))
    if not seen:
        raise Unplaced(name, "it holds no records")
    parents = {parent for parent, _ in inner}
    keys = [key for key in shared | seen if key not in parents]

    def cells(record: dict[str, Any]) -> list[Any]:
        row = list(map((shared | record).get, keys))
        for parent, key in inner:
            nest = record.get(parent)
            row.append(nest.get(key) if isinstance(nest, dict) else None)
        return row

    chunks = in_chunks((line, cells(record), size) for line, record, size in records() if record)
    return SourceTable(name, column_names(name, [*keys, *map(".".join, inner)]), chunks, unit, notes=text.notes)
