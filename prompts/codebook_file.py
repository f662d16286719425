"""Codebooks as people write them: checking one, filling in what it leaves out, and writing one as TOML."""

import difflib
import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Annotated, Any, Literal, Self

import tomli_w
from pydantic import BaseModel, ConfigDict, Field, StringConstraints, ValidationError, model_validator
from pydantic_core import ErrorDetails

from biosec_review.errors import MAX_PROBLEMS, InputError
from biosec_review.text import one_line

from .codebook import BUILT_IN, CLASSES, REASONS, RESERVED_KEYS, ROLES, Codebook, Entry, Question, names

_NO_VALUE = ("na", "nan", "none", "null", "not_given")
"""In an imported file or in a report, these stand for a missing class or reason."""

Name = Annotated[str, StringConstraints(pattern=r"^[a-z][a-z0-9]*(_[a-z0-9]+)*$", max_length=40)]
Key = Annotated[str, StringConstraints(pattern=r"^[0-9a-z]$")]
Words = Annotated[str, StringConstraints(pattern=r"\S")]
CaseName = Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{10}$")]

_MUST_BE = {
    "name": "up to 40 lower-case letters, digits and single underscores, starting with a letter",
    "key": 'one digit or lower-case letter, in quotes, such as "1"',
    "counts_as": f"one of {', '.join(CLASSES)}",
    "roles": f"a list of one or more of {', '.join(ROLES)}",
    "after": "a list of one or more class names",
    "class": "the name of a class",
    "case": "a case's name, as `codebook --with-text` prints it",
    "classes": "two or more [[classes]] tables",
    "choices": "a list of two or more tables",
    **{name: f"[[{name}]] tables, or [] for none" for name in ("reasons", "questions", "examples")},
    **dict.fromkeys(("rules", "phrases"), "a list of texts, none of them blank"),
}


class _TomlTable(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)


class _WrittenEntry(_TomlTable):
    name: Name
    key: Key
    meaning: Words
    short: Words | None = None


class _Class(_WrittenEntry):
    counts_as: Literal[CLASSES] | None = None  # type: ignore[valid-type]

    @model_validator(mode="after")
    def _place_on_the_ladder(self) -> Self:
        if self.name in CLASSES and self.counts_as not in (None, self.name):
            raise ValueError("it has the name of a rung, and so can count only as that rung")
        if self.name not in CLASSES and self.counts_as is None:
            raise ValueError(f"counts_as is missing. It must be {_MUST_BE['counts_as']}")
        self.counts_as = self.counts_as or self.name
        return self


class _WrittenQuestion(_TomlTable):
    name: Name
    asks: Words
    title: Words | None = None
    after: list[Name] | None = Field(None, min_length=1)
    roles: list[Literal[ROLES]] | None = Field(None, min_length=1)  # type: ignore[valid-type]
    choices: list[_WrittenEntry] = Field(min_length=2)


class _WrittenExample(_TomlTable):
    class_name: Name = Field(alias="class")
    text: Words
    why: str
    prompt: str | None = None
    case: CaseName | None = None


class _File(_TomlTable):
    guidance: str = ""
    rules: list[Words] | None = None
    phrases: list[Words] | None = None
    classes: list[_Class] | None = Field(None, min_length=2)
    reasons: list[_WrittenEntry] | None = None
    questions: list[_WrittenQuestion] | None = None
    examples: list[_WrittenExample] | None = None


_MODELS: dict[str | None, type[_TomlTable]] = {
    None: _File,
    "classes": _Class,
    "reasons": _WrittenEntry,
    "questions": _WrittenQuestion,
    "choices": _WrittenEntry,
    "examples": _WrittenExample,
}


def check_codebook(data: Mapping[str, Any], source: str, is_column: Callable[[str], bool]) -> Codebook:
    """A file's codebook, or an `InputError` that gives each fault's place. `is_column` knows the names in use."""
    try:
        given = _File.model_validate(data).model_dump(by_alias=True, exclude_none=True)
    except ValidationError as error:
        faults = [_worded(fault, data) for fault in error.errors(include_input=False)]
    else:
        book = _fitted(Codebook.from_data(BUILT_IN.to_data() | given), given)
        faults = [f", {fault}" for fault in _conflicts(book, given, is_column)]
    if faults:
        raise InputError([f"{source}{fault}." for fault in dict.fromkeys(faults)][:MAX_PROBLEMS])
    return book


def _place(kind: str, index: int, name: object) -> str:
    return f"entry {index + 1} of {kind}" + (f" ({one_line(name, 40)})" if isinstance(name, str) else "")


def _worded(fault: ErrorDetails, data: Any) -> str:
    """What follows the file's name in a message."""
    steps, place, model = list(fault["loc"]), "", _MODELS[None]
    while len(steps) > 1 and steps[0] in _MODELS and isinstance(data[steps[0]][steps[1]], dict):
        kind, index, *steps = steps
        data, model = data[kind][index], _MODELS[str(kind)]
        place += ", " + _place(str(kind), int(index), data.get("name"))
    if fault["type"] == "value_error":
        return f"{place}: {fault['ctx']['error']}"
    setting = str(steps[0]) if steps else "the codebook"
    if fault["type"] == "missing":
        return f"{place}: {setting} is missing"
    if fault["type"] == "extra_forbidden":
        known = [field.alias or name for name, field in model.model_fields.items()]
        close = difflib.get_close_matches(setting, known, 1)
        advice = f"It may be meant for {close[0]}" if close else f"The settings here are {', '.join(known)}"
        if place and setting in _File.model_fields:
            advice = "Move it above the first [[table]]"
        return f"{place}: there is no setting '{one_line(setting, 40)}'. {advice}"
    value = data.get(setting) if steps else None
    shown = f", not '{one_line(value, 40)}'" if isinstance(value, str) and value.strip() else ""
    return f"{place}: {setting} must be {_MUST_BE.get(setting, 'a text that is not blank')}{shown}"


def _fitted(book: Codebook, given: Mapping[str, Any]) -> Codebook:
    """What a file leaves out stays as built in, as far as that makes sense beside the team's own entries."""
    classes = names(book.classes)
    if "questions" not in given:
        partial = tuple(name for name in classes if book.rungs[name] == "partial_compliance")
        book = replace(book, questions=tuple(each._replace(after=partial) for each in book.questions if partial))
    if "examples" not in given:
        book = replace(book, examples=tuple(each for each in book.examples if each.class_name in classes))
    if "rules" not in given:
        absent = [f"it is {name.replace('_', ' ')}" for name in CLASSES if name not in classes]
        if not book.reasons:
            absent.append("The reason")
        book = replace(book, rules=tuple(rule for rule in book.rules if not any(words in rule for words in absent)))
    return book


def _conflicts(book: Codebook, given: Mapping[str, Any], is_column: Callable[[str], bool]) -> Iterator[str]:
    """A class's key works at every step, so nothing else may have it. A reason and a choice may share one."""

    def called(kind: str) -> str:
        return kind if kind in given else f"the built-in {kind}"

    class_keys = {entry.key: f"the class {entry.name}" for entry in book.classes}
    yield from _name_conflicts("classes", book.classes, CLASSES, _NO_VALUE)
    yield from _key_conflicts("classes", book.classes, {})
    yield from _name_conflicts("reasons", book.reasons, REASONS, _NO_VALUE)
    yield from _key_conflicts(called("reasons"), book.reasons, class_keys)
    yield from _name_conflicts("questions", book.questions)
    codes = {question.name: names(question.choices) for question in BUILT_IN.questions}
    for index, question in enumerate(book.questions):
        place = _place(called("questions"), index, question.name)
        if question.name in codes:
            if not set(names(question.choices)) <= set(codes[question.name]):
                yield f"{place}: its choices are {', '.join(codes[question.name])}. For others, give it another name"
        elif is_column(question.name):
            yield f"{place}: that name is taken by a column of imports or exports"
        for name in question.after or ():
            if name not in names(book.classes):
                yield f"{place}: after names '{name}', which is not one of the classes"
        yield from (f"{place}, {fault}" for fault in _name_conflicts("choices", question.choices))
        yield from (f"{place}, {fault}" for fault in _key_conflicts("choices", question.choices, class_keys))
    for index, example in enumerate(book.examples):
        if example.class_name not in (book.rungs if example.case else names(book.classes)):
            yield f"{_place('examples', index, None)}: '{example.class_name}' is not one of the classes"


def _name_conflicts(
    kind: str, entries: Sequence[Entry | Question], built_in: Sequence[str] = (), refused: Sequence[str] = ()
) -> Iterator[str]:
    """An import reads a name with or without its underscores, so those alone cannot tell two names apart."""
    spellings = {name.replace("_", ""): name for name in built_in}
    for index, name in enumerate(names(entries)):
        place, other = _place(kind, index, name), spellings.setdefault(name.replace("_", ""), name)
        if name in names(entries[:index]):
            yield f"{place}: the name is used twice"
        elif other != name:
            yield f"{place}: the name differs from '{other}' only in its underscores"
        elif name in refused:
            yield f"{place}: that name stands for a missing value"


def _key_conflicts(kind: str, entries: Sequence[Entry], taken: Mapping[str, str]) -> Iterator[str]:
    holders = dict(taken)
    for index, entry in enumerate(entries):
        place = _place(kind, index, entry.name)
        if entry.key in RESERVED_KEYS:
            reserved = " ".join(sorted(filter(str.islower, RESERVED_KEYS)))
            yield f"{place}: the key '{entry.key}' is reserved for the app, which keeps {reserved}"
        elif entry.key in holders:
            yield f"{place}: the key '{entry.key}' is used twice, here and by {holders[entry.key]}"
        holders.setdefault(entry.key, entry.name)


def to_toml(book: Codebook) -> str:
    """Every entry is a [[table]] of its own, so that more can be added at the end of the file."""
    data = book.to_data()
    lists = {kind: data.pop(kind) for kind in ("classes", "reasons", "questions", "examples") if data[kind]}
    parts = [_pairs(data)]
    for kind, entries in lists.items():
        for entry in entries:
            choices = entry.pop("choices", [])
            parts.append(f"[[{kind}]]\n{_pairs(entry)}")
            parts += [f"[[{kind}.choices]]\n{_pairs(choice)}" for choice in choices]
    return "\n".join(parts)


def _pairs(table: Mapping[str, Any]) -> str:
    """A multi-line string would lose its carriage returns."""
    return tomli_w.dumps(table, multiline_strings="\\r" not in json.dumps(table))
