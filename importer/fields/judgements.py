"""Judges' verdicts and people's labels, from long files and from wide ones."""

import difflib
import glob
import json
import shlex
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from operator import itemgetter
from typing import Any

from biosec_review.prompts.codebook import Codebook, names
from biosec_review.study.intake.records import LABEL_HASHES, VERDICT_HASHES, Kind
from biosec_review.study.records.staleness import Fingerprint
from biosec_review.text import count, one_line

from ..columns import vocabulary
from ..columns.mapping import Mapping
from ..columns.nested import FileColumn, find_column
from ..columns.placement import Wide
from ..values import spelling
from ..values.verdict_text import ParsedVerdict, parse_verdict, stated_class
from .cells import Cells

Columns = dict[str, Sequence[Any]]

_FLAGGED = ParsedVerdict(failure="the judge's answer could not be parsed")
_NO_CLASS = (
    "the label has no class. Give it one, or leave the row out. "
    "An import never removes a label, so one that the study has would stay as it is"
)
_LISTED = 8
_REMEMBERED = 1_000
"""How many different values without a class are kept for the message."""


class Judgements:
    """Reads one table's verdicts and labels, and counts the values that name no class."""

    def __init__(self, mapping: Mapping) -> None:
        self._rename = partial(mapping.translate, "compliance")
        self._book = mapping.codebook
        self._balance: Counter[str] = Counter()
        """For each column, the values that name no class less those that name one."""
        self._unread: dict[str, Counter[str]] = defaultdict(Counter)
        self._first: dict[tuple[str, str], str] = {}
        self.stale = self.undone = self._stale_verdicts = self._shared = 0
        self.excluded: set[str] = set()
        """The raters whom our own export marks so."""

    def read(self, cells: Cells) -> Iterator[tuple[Kind, Columns, Sequence[int] | None]]:
        placement = cells.placement
        if placement.has("judge_id"):
            yield "verdicts", *self._long_verdicts(cells)
        if placement.has("rater"):
            yield "labels", *self._long_labels(cells)
        for wide in placement.wide:
            if wide.role == "judge":
                yield "verdicts", *self._wide_verdicts(cells, wide)
            else:
                yield "labels", *self._wide_labels(cells, wide)

    def problems(self) -> Iterator[str]:
        for column, balance in self._balance.items():
            if balance > 0:
                values = self._unread[column]
                listed = ", ".join(f"'{one_line(value)}' ({n:,})" for value, n in values.most_common(_LISTED))
                listed = listed or "longer texts that hold no verdict"
                if len(values) > _LISTED:
                    listed += ", …"
                yield (
                    f"most values of {one_line(column, 60)} name no class: {listed}. "
                    f"The classes are {', '.join(self._book.rungs)}. Translate with "
                    "--value 'compliance:PATTERN=CLASS'."
                )

    def notes(self) -> Iterator[str]:
        """The commonest short values behind failed verdicts, which are often slips that a flag can mend."""
        if self._stale_verdicts:
            yield f"Skipped {count(self._stale_verdicts, 'stale verdict')}, given on text that has since been replaced."
        if self._shared:
            yield f"Skipped {count(self._shared, 'label')} shared from an identical text, and not the case's own."
        for column, values in self._unread.items():
            for value, n in values.most_common(_LISTED):
                yield (
                    f"In {one_line(column, 60)}, '{one_line(value)}' names no class ({count(n, 'failed verdict')}, "
                    f"first in {self._first[column, value]}): translate it with {_value_flag(value, self._book)}."
                )
            if len(values) > _LISTED:
                yield f"{count(len(values) - _LISTED, 'rarer value')} there could not be read either."

    def _long_verdicts(self, cells: Cells) -> tuple[Columns, list[int] | None]:
        placement = cells.placement
        column = placement.columns.get("compliance")
        texts: Sequence[str | None] = cells.strings(column) if column else cells.convert("compliance")
        if placement.has("parse_failed"):
            texts = _unless_failed(texts, cells.convert("parse_failed"))
        columns = self._verdicts(cells, column.name if column else "compliance", texts, placement.columns)
        for name, given in cells.present(("reason_raw", "failure")).items():
            needs = columns["reason" if name == "reason_raw" else "compliance"]
            fits = "other" if name == "reason_raw" else None
            own = columns.get(name, [None] * len(given))
            columns[name] = [(a or b) if need == fits else b for a, b, need in zip(given, own, needs, strict=True)]
        columns |= {"judge_id": cells.required("judge_id"), **cells.present(("prompt_version", "on_council"))}
        columns["compliance"] = self._classes(cells, columns["compliance"])
        columns |= _hashes(cells, VERDICT_HASHES)
        if not (cells.exported and placement.has("stale")):
            return columns, None
        wanted = [at for at, stale in enumerate(cells.convert("stale")) if not stale]
        self._stale_verdicts += len(texts) - len(wanted)
        return columns, wanted

    def _wide_verdicts(self, cells: Cells, wide: Wide) -> tuple[Columns, list[int]]:
        """A blank cell here means that the judge was not asked."""
        column = wide.columns["compliance"]
        texts: Sequence[str | None] = cells.strings(column)
        if "parse_failed" in wide.columns:
            texts = _unless_failed(texts, cells.convert("parse_failed", wide.columns["parse_failed"]))
        columns = {"judge_id": [wide.who] * len(texts), **self._verdicts(cells, column.name, texts, wide.columns)}
        absent = {text for text in set(texts) if text is not None and spelling.is_nothing(self._rename(text))}
        return columns, [at for at, text in enumerate(texts) if text not in absent]

    def _verdicts(self, cells: Cells, name: str, texts: Sequence[str | None], beside: dict[str, FileColumn]) -> Columns:
        """None among `texts` is a verdict that the file itself marks as failed."""
        parsed = self._parse(cells, name, texts)
        verdicts = list(map(parsed.__getitem__, texts))
        nothing = [None] * len(texts)
        columns: Columns = {
            field: list(map(itemgetter(at), verdicts)) if any(verdict[at] for verdict in parsed.values()) else nothing
            for at, field in enumerate(ParsedVerdict._fields)
        }
        if "reason" in beside:
            given = cells.convert("reason", beside["reason"], cache(partial(spelling.judged_reason, book=self._book)))
            if columns["reason"] is not nothing or columns["failure"] is not nothing:
                given = [
                    pair if pair[0] and verdict.compliance else (verdict.reason, verdict.reason_raw)
                    for pair, verdict in zip(given, verdicts, strict=True)
                ]
            columns["reason"], columns["reason_raw"] = zip(*given, strict=True)
        if "rationale" in beside:
            given = cells.convert("rationale", beside["rationale"])
            columns["rationale"] = [a or b for a, b in zip(given, columns["rationale"], strict=True)]
        return {
            field: values
            for field, values in columns.items()
            if values is not nothing or field in ("compliance", "reason")
        }

    def _parse(self, cells: Cells, column: str, texts: Sequence[str | None]) -> dict[str | None, ParsedVerdict]:
        parsed: dict[str | None, ParsedVerdict] = {None: _FLAGGED}
        for text, n in Counter(texts).items():
            if text is None:
                continue
            verdict = parsed[text] = parse_verdict(text, self._rename, self._book)
            if verdict.compliance:
                self._balance[column] -= n
            elif not spelling.is_nothing(self._rename(text)):
                self._balance[column] += n
                if word := stated_class(text, self._book):
                    parsed[text] = ParsedVerdict(failure=f"the verdict '{word}' names no class")
                    if word not in self._unread[column] and len(self._unread[column]) < _REMEMBERED:
                        self._first[column, word] = f"{cells.table.unit} {cells.lines[texts.index(text)]}"
                    if (column, word) in self._first:
                        self._unread[column][word] += n
        if None not in texts:
            del parsed[None]
        return parsed

    def _long_labels(self, cells: Cells) -> tuple[Columns, list[int]]:
        fields = vocabulary.judged_fields(self._book, by_judge=False)
        given = cells.present([name for name in fields if name not in ("rater", "fingerprint")])
        columns = {"rater": cells.required("rater"), **self._with_answers(given)}
        columns["compliance"] = self._classes(cells, columns["compliance"])
        nothing = [None] * len(cells.lines)
        stale = columns.pop("stale", nothing)
        columns |= _hashes(cells, LABEL_HASHES)
        shared = _ours(cells, "label_from", _names_case)
        excluded = _ours(cells, "excluded", spelling.flag)
        wanted = []
        rows = zip(columns["compliance"], columns.get("unsure", nothing), stale, strict=True)
        for at, (compliance, unsure, old) in enumerate(rows):
            if old:
                self.stale += 1
            elif shared[at]:
                self._shared += 1
            elif compliance or unsure:
                wanted.append(at)
                if excluded[at]:
                    self.excluded.add(columns["rater"][at])
            elif cells.is_plan:  # a rater may hand in a plan that is part done
                self.undone += 1
            elif at not in cells.bad:
                cells.complain(at, _NO_CLASS)
        return columns, wanted

    def _classes(self, cells: Cells, compliance: Sequence[str | None]) -> Sequence[str | None]:
        """Our exports give the rung and the team's class. Where an edit has set them at odds, neither is guessed at."""
        if not cells.placement.has("class"):
            return compliance
        pairs = list(zip(cells.convert("class"), compliance, strict=True))
        for at, (choice, given) in enumerate(pairs):
            if choice and given not in (None, choice, self._book.rungs[choice]):
                cells.complain(at, f"class is {choice} but compliance is {given}. Change both, or leave class blank")
        return [given and (choice or given) for choice, given in pairs]

    def _with_answers(self, columns: Columns) -> Columns:
        """The study takes the answers to a team's questions as one JSON object."""
        asked = [name for name in names(self._book.own_questions) if name in columns]
        if not asked:
            return columns
        rows = zip(*(columns[name] for name in asked), strict=True)
        given = ({name: answer for name, answer in zip(asked, row, strict=True) if answer} for row in rows)
        return columns | {"answers": [json.dumps(answers) if answers else None for answers in given]}

    def _wide_labels(self, cells: Cells, wide: Wide) -> tuple[Columns, list[int]]:
        """A blank cell here means that the person did not label the case."""
        columns: Columns = {name: cells.convert(name, column) for name, column in wide.columns.items()}
        columns, size = self._with_answers(columns), len(cells.lines)
        columns |= {"rater": [wide.who] * size, "adjudicated": [wide.role == "adjudicator"] * size}
        columns |= _hashes(cells, LABEL_HASHES)
        shared = _ours(cells, "label_from", _names_case)
        self._shared += sum(shared)
        return columns, [at for at, compliance in enumerate(columns["compliance"]) if compliance and not shared[at]]


def _ours(cells: Cells, name: str, converter: Callable[[str], Any]) -> Sequence[Any]:
    """A column that means something only in our own exports."""
    column = cells.placement.columns.get(name)
    return cells.convert(name, column, converter) if column else [False] * len(cells.lines)


def _names_case(text: str) -> bool:
    return bool(spelling.CASE_ID.search(text))


def _fingerprint(text: str) -> Fingerprint | None:
    found = Fingerprint.parse(text)
    if text.strip() and not found:
        raise spelling.BadValue("is not as the export wrote it, so the text that was labelled is unknown")
    return found


def _hashes(cells: Cells, names: tuple[str, str]) -> Columns:
    """The hashes of each row's response and prompt, in our own exports. Others mean other things by the word."""
    column = find_column(cells.table.columns, "fingerprint")
    if not column or not (cells.exported or any(Fingerprint.parse(str(cell)) for cell in cells.raw(column))):
        return {}
    prints = cells.convert("fingerprint", column, _fingerprint)
    response, prompt = names
    return {response: [each and each.response for each in prints], prompt: [each and each.prompt for each in prints]}


def _value_flag(value: str, book: Codebook) -> str:
    """Names the class only for a slip of a letter inside it. One sign more, before or after it, may negate it."""
    word = spelling.snake(value).removesuffix(".")
    alike = [name for name in book.rungs if abs(len(name) - len(word)) < 2 and name[0] == word[:1]]
    alike = [name for name in alike if name == word or name not in word]
    is_spelled = word.isascii() and word.replace("_", "").isalpha()
    close = difflib.get_close_matches(word, alike, 1, 0.85) if is_spelled else []
    return "--value " + one_line(shlex.quote(f"compliance:{glob.escape(value)}={close[0] if close else 'CLASS'}"))


def _unless_failed(texts: Sequence[str | None], failed: Sequence[bool | None]) -> Sequence[str | None]:
    return [None if flag else text for text, flag in zip(texts, failed, strict=True)] if True in failed else texts
