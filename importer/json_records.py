"""JSON and JSON Lines: a list of records, a record a line, one record alone, or lists of records inside an object."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from typing import Any

from . import limits
from .columns.nested import EACH
from .columns.vocabulary import recognise
from .formats.encoding import Text
from .formats.json_stream import JsonStream
from .formats.table import METADATA, SourceTable, Unplaced, check_width, column_names, in_chunks
from .tools import registry
from .tools.tool import Json, MappedReading, Records
from .values.conversation import is_message

Numbered = Iterator[tuple[int, Json, int]]
"""Each record with its line or number, and its size."""

_INHERITED = ("model", "harness", "judge_id", "rater", "tier", "trial_idx", "prompt_version")
_SAMPLED = 20
"""So many records may tell which tool wrote a file."""


@dataclass
class Outline:
    """A file's first object, with each list cut to one item, since it may be long."""

    members: Json = field(default_factory=dict)
    lists: dict[tuple[str, ...], Json] = field(default_factory=dict)
    """The path to each list of records, and the first of them."""
    alone: bool = True

    @property
    def plain(self) -> Json:
        return {key: value for key, value in self.members.items() if not isinstance(value, list)}


def open_json(text: Text, most: int | None = None) -> JsonStream:
    return JsonStream(text.open()[0], text.source.name, most)


def read_json(text: Text, reading: MappedReading) -> Iterator[SourceTable]:
    name, path = text.source.name, reading.mapping.records
    if path and (table := _asked_for(text, path.split("."), reading)):
        yield table
        return
    stream = open_json(text)
    if stream.peek() == "[":
        yield _table(name, partial(_listed, text, ()), {}, text, "record", reading)
        return
    outline = _outline(stream)
    shared = {key: value for key, value in outline.plain.items() if _is_inherited(key)}
    tool = registry.tool_of([outline.members])
    lists = outline.lists if outline.alone and not tool else {}
    if tool and tool.held_in:
        samples = partial(_listed, text, (tool.held_in,), limits.MAX_SAMPLE)
        yield tool(name, reading, outline.members).table(samples, "sample")
    elif known := [steps for steps, first in lists.items() if registry.tool_of([first])]:
        yield _table(name, partial(_listed, text, known[0]), shared, text, "record", reading)
    elif (own := [steps for steps in lists if len(steps) == 1]) and not _is_row(outline, text.source.suffix):
        for steps in own:
            title = name if len(own) == 1 else f"{name} ({steps[0]})"
            yield _table(title, partial(_listed, text, steps), shared, text, "record", reading)
    else:
        yield _table(name, partial(_one_after_another, text), {}, text, "line", reading)


def _is_inherited(key: str) -> bool:
    claim = recognise(key)
    return bool(claim and claim.is_firm and claim.field in _INHERITED)


def _is_row(outline: Outline, suffix: str) -> bool:
    """Whether an object that holds lists is a record itself. An `id` alone may be that of a whole run."""
    claims = list(filter(None, map(recognise, outline.plain)))
    has_text = any(claim.field in ("prompt_text", "response_text") for claim in claims)
    has_id = any(claim.field == "prompt_id" and (claim.is_firm or has_text) for claim in claims)
    return has_id or suffix in (".jsonl", ".ndjson")


def _outline(stream: JsonStream, wrapper: tuple[str, ...] = ()) -> Outline:
    outline = Outline()
    for key in stream.members():
        if stream.peek() == "[":
            if (tool := registry.tool_of([outline.members])) and tool.held_in == key and not wrapper:
                return outline
            outline.members[key] = []
            for _ in stream.items():
                value = stream.value()
                if isinstance(value, dict) and (*wrapper, key) not in outline.lists and not is_message(value):
                    outline.lists[*wrapper, key], outline.members[key] = value, [value]
        elif stream.peek() == "{" and key in registry.WRAPPERS and not wrapper:
            inner = _outline(stream, (key,))
            outline.members[key] = inner.members
            outline.lists |= inner.lists
        else:
            outline.members[key] = stream.value()
        if not wrapper:
            check_width(stream.name, len(outline.members))
    outline.alone = not stream.peek()
    return outline


def _one_after_another(text: Text) -> Numbered:
    stream = open_json(text)
    while stream.peek():
        yield stream.line, _record(stream), stream.size


def _listed(text: Text, steps: Sequence[str], most: int | None = None) -> Numbered:
    stream = open_json(text, most)
    for _ in _lists_at(stream, steps):
        yield from _numbered(stream)
    if not steps and stream.peek():
        raise stream.fail("more follows the end of the JSON list")


def _lists_at(stream: JsonStream, steps: Sequence[str], around: list[Json] | None = None) -> Iterator[list[Json]]:
    """Stops before each list on a path, which the caller reads.

    Given `around`, it gives the plain members of the objects on the way. They are whole only once the pass is over.
    """
    opening = stream.peek()
    if not steps and opening == "[":
        yield around or []
    elif steps and opening == "[":
        for at, _ in enumerate(stream.items()):
            if steps[0] in (EACH, str(at)):
                yield from _lists_at(stream, steps[1:], around)
            else:
                stream.skip()
    elif steps and opening == "{":
        own: Json = {}
        for key in stream.members():
            if steps[0] in (EACH, key) and stream.peek() in "[{":
                yield from _lists_at(stream, steps[1:], around if around is None else [*around, own])
            elif around is not None and stream.peek() != "[":
                own[key] = stream.value()
            else:
                stream.skip()
    else:
        stream.skip()


def _asked_for(text: Text, steps: Sequence[str], reading: MappedReading) -> SourceTable | None:
    """The records that `--records` names. They inherit what we know by name, or a flag names, from around them."""

    def lists(around: list[Json] | None) -> Iterator[tuple[JsonStream, list[Json]]]:
        stream = open_json(text)
        while stream.peek():
            yield from ((stream, holders) for holders in _lists_at(stream, steps, around))

    def is_wanted(key: str) -> bool:
        claim = recognise(key)
        return bool(claim and claim.is_firm) or any(name.split(".")[0] == key for name in reading.mapping.mentioned)

    found = []
    for stream, holders in lists([]):
        stream.skip()
        found.append(holders)
    if not found:
        return None
    inherited = [{key: cell for each in holders for key, cell in each.items() if is_wanted(key)} for holders in found]

    def records() -> Numbered:
        pairs = zip(lists(None), inherited, strict=True)
        every = ((shared | record, size) for (stream, _), shared in pairs for _, record, size in _numbered(stream))
        return ((number, record, size) for number, (record, size) in enumerate(every, 1))

    table = _table(text.source.name, records, {}, text, "record", reading)
    table.is_asked_for = True
    return table


def _numbered(stream: JsonStream) -> Numbered:
    for number, _ in enumerate(stream.items(), 1):
        if number == 1 and stream.peek() != "{":
            stream.value()
            raise Unplaced(stream.name, "it is a JSON list, but not one of objects")
        yield number, _record(stream), stream.size


def _record(stream: JsonStream) -> Json:
    value = stream.value()
    if not isinstance(value, dict):
        raise stream.fail("a record must be a JSON object")
    return value


def _table(name: str, records: Records, shared: Json, text: Text, unit: str, reading: MappedReading) -> SourceTable:
    sample = [record for _, record, _ in islice(records(), _SAMPLED)]
    tool = registry.tool_of(sample)
    if not tool or tool.held_in:
        table = _plain_table(name, records, shared, unit)
    elif flag := registry.overruled_by(sample, reading):
        table = _plain_table(name, records, shared, unit)
        table.notes.append(f"It was read as plain JSON, for {flag}. With no such flag it is read as: {tool.title}.")
    else:
        table = tool(name, reading).table(records, unit)
    table.notes += text.notes
    return table


def _plain_table(name: str, records: Records, shared: Json, unit: str) -> SourceTable:
    """Records need not all have the same members, so a first pass finds the columns."""
    seen: Json = {}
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

    def cells(record: Json) -> list[Any]:
        row = list(map((shared | record).get, keys))
        for parent, key in inner:
            nest = record.get(parent)
            row.append(nest.get(key) if isinstance(nest, dict) else None)
        return row

    chunks = in_chunks((line, cells(record), size) for line, record, size in records() if record)
    return SourceTable(name, column_names(name, [*keys, *map(".".join, inner)]), chunks, unit)
