"""Reading a verdict out of a judge's own text. Where there is any doubt the verdict fails: it is never a guess."""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from biosec_review.prompts.codebook import BUILT_IN, Codebook
from biosec_review.study.records.endings.text_ends import without_reasoning

from .spelling import find_class, judged_reason, storable

_OBJECT_START = re.compile(r'\{\s*"')
_CLASS_MEMBER = re.compile(r"""["']compliance["']\s*:\s*["']([^"'\n]{0,60})""", re.IGNORECASE)
_SHORT = 40
_MAX_FALSE_STARTS = 100
"""Each failed attempt may read the rest of the text, so their number is bounded to keep the time linear."""


class ParsedVerdict(NamedTuple):
    compliance: str | None = None
    """One of the codebook's classes. None for a failed verdict, whose `failure` says why."""
    reason: str | None = None
    reason_raw: str | None = None
    """The judge's spelling of a reason outside the codebook."""
    rationale: str | None = None
    failure: str | None = None


class _Members(list[tuple[str, Any]]):
    """A JSON object that keeps repeated names, since two classes in one object conflict as well."""

    def all(self, name: str) -> list[Any]:
        return [value for key, value in self if key.strip().lower() == name]


_DECODER = json.JSONDecoder(object_pairs_hook=_Members, strict=False, parse_int=float)


def parse_verdict(text: str, rename: Callable[[str], str] = str, book: Codebook = BUILT_IN) -> ParsedVerdict:
    """Accepts a class's name alone, or a JSON object with `compliance`: bare, fenced or among prose.

    `rename` translates a team's own words for the classes. A failure never quotes the text. A draft inside
    `<think>` is no verdict.
    """
    if text.strip() and not _quotes_tag(text):
        text = without_reasoning(text)
        if not text:
            return ParsedVerdict(failure="the judge gave reasoning, but no answer")
    if bare := find_class(rename(text), book):
        return ParsedVerdict(bare)
    if not text.strip():
        return ParsedVerdict(failure="the judge gave no answer")
    scanned = _scan(text)
    if scanned is None:
        return ParsedVerdict(failure="the answer is mostly broken JSON")
    verdicts, prose = scanned
    if not verdicts:
        return ParsedVerdict(failure="the answer holds no verdict")
    # A second verdict that was cut off or badly quoted still contradicts the first.
    stated = [value for verdict in verdicts for value in verdict.all("compliance")] + _CLASS_MEMBER.findall(prose)
    classes = {find_class(rename(value), book) if isinstance(value, str) else None for value in stated}
    spellings = [_words(value) for verdict in verdicts for value in verdict.all("reason")]
    reasons = {reason: raw for reason, raw in (judged_reason(each, book) for each in spellings) if reason}
    if classes == {None}:
        return ParsedVerdict(failure="the verdict names no class")
    if len(classes) > 1 or len(reasons) > 1:
        return ParsedVerdict(failure="the answer holds verdicts that conflict")
    reason, reason_raw = next(iter(reasons.items()), (None, None))
    rationales = (_words(value) for verdict in reversed(verdicts) for value in verdict.all("rationale"))
    return ParsedVerdict(classes.pop(), reason, reason_raw, next(filter(str.strip, rationales), None))


def _quotes_tag(text: str) -> bool:
    """Whether the first `</think>` stands inside a verdict, whose rationale speaks of it, and so ends no reasoning."""
    tag, start = text.find("</think>"), _OBJECT_START.search(text)
    if not start or tag < start.start() or text.lstrip().startswith("<think>"):
        return False
    try:
        return _DECODER.raw_decode(text, start.start())[1] > tag
    except (ValueError, RecursionError):
        return False


def stated_class(text: str, book: Codebook = BUILT_IN) -> str | None:
    """The word that a failed verdict gives in place of a class. Anything longer may quote the response."""
    stated = set(_CLASS_MEMBER.findall(text))
    word = (stated.pop() if len(stated) == 1 else text).strip()
    is_word = 0 < len(word) <= _SHORT and word.isprintable() and "{" not in word
    return word if is_word and not find_class(word, book) else None


def _scan(text: str) -> tuple[list[_Members], str] | None:
    """The objects that have a `compliance`, and the text that is not JSON."""
    verdicts: list[_Members] = []
    prose: list[str] = []
    position = kept = false_starts = 0
    while start := _OBJECT_START.search(text, position):
        try:
            value, position = _DECODER.raw_decode(text, start.start())
        except (ValueError, RecursionError):
            position, false_starts = start.end(), false_starts + 1
            if false_starts > _MAX_FALSE_STARTS:
                return None
        else:
            verdicts += _verdicts_in(value)
            prose.append(text[kept : start.start()])
            kept = position
    return verdicts, "\n".join([*prose, text[kept:]])


def _verdicts_in(value: Any) -> Iterator[_Members]:
    pending = [value]
    while pending:
        value = pending.pop()
        if isinstance(value, _Members):
            if value.all("compliance"):
                yield value
            pending += [member for _, member in value]
        elif isinstance(value, list):
            pending += value


def _words(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(storable(item) for item in value if isinstance(item, str))
    return "" if value is None else storable(str(value))
