"""The logs of later attempts at the same task, which Inspect may leave beside the log of one that failed."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from biosec_review.errors import ReviewError

from ... import limits
from ...formats.json_stream import JsonStream, decode
from ...formats.zipped import ZipFile, damage_explained, member_blocks
from ...values.replies import as_object
from ..tool import Json
from .samples import sample_key

HEADERS = ("header.json", "_journal/start.json")
"""The first is missing until the run has ended."""


class _Attempt(NamedTuple):
    """Attempts sort in the order in which they were made. Only the last can have succeeded."""

    task_id: str
    succeeded: bool
    created: str
    file: str


def redone(name: str, header: Json) -> dict[str, str]:
    """The samples that a later attempt in the same folder has, each with the name of that log."""
    path = Path(name)
    own = _attempt(header, path)
    found: dict[str, str] = {}
    if own.succeeded or not own.task_id or not path.is_file():
        return found
    for other in sorted(path.parent.glob("*")):
        if other.suffix in (".eval", ".json") and other.is_file() and not other.name.startswith("."):
            keys = _in_eval(other, own) if other.suffix == ".eval" else _in_json(other, own)
            with suppress(ReviewError, OSError, ValueError):  # a bad file is reported when it is imported itself
                found |= dict.fromkeys(keys, other.name)
    return found


def _attempt(header: Json, path: Path) -> _Attempt:
    run = as_object(header.get("eval"))
    return _Attempt(
        str(run.get("task_id") or ""), header.get("status") == "success", str(run.get("created")), path.stem
    )


def _is_later(attempt: _Attempt, own: _Attempt) -> bool:
    return attempt.task_id == own.task_id and attempt > own


def _in_eval(path: Path, own: _Attempt) -> Iterator[str]:
    with damage_explained(path.name, "zip file"), ZipFile(path) as archive:
        members = archive.namelist()
        first = next((member for member in HEADERS if member in members), None)
        if first is None or archive.getinfo(first).file_size > limits.MAX_CELL:
            return
        header = as_object(decode(b"".join(member_blocks(archive, first, path.name)).decode()))
    if _is_later(_attempt(header, path), own):
        yield from (m.removeprefix("samples/").removesuffix(".json") for m in members if m.startswith("samples/"))


def _in_json(path: Path, own: _Attempt) -> Iterator[str]:
    with path.open(encoding="utf-8-sig") as file:
        stream = JsonStream(file, path.name, limits.MAX_SAMPLE)
        header: Json = {}
        for member in stream.members():
            if member in ("version", "status", "eval"):
                header[member] = stream.value()
            elif not _is_later(_attempt(header, path), own):
                return
            elif member == "samples":
                yield from (sample_key(as_object(stream.value())) for _ in stream.items())
            else:
                stream.skip()
