"""The mapping flags: how to read files that do not use our names."""

import difflib
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, fields, replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, NamedTuple

from biosec_review.errors import ReviewError
from biosec_review.prompts.codebook import BUILT_IN, ROLES, Codebook, Role

from ..values import spelling
from .vocabulary import FIELDS, TEXTS, converters, own_fields

FROM_PATH: dict[str, Callable[[str], str]] = {
    "{file}": lambda path: re.sub(r"(\.[a-z]{3,7})?(\.gz)?$", "", Path(path).name, count=1, flags=re.IGNORECASE),
    "{folder}": lambda path: Path(path).absolute().parent.name,
}
"""The values of `--set` that stand for a part of each file's path."""


class MappingError(ReviewError):
    """A flag, or an entry of a mapping file, that makes no sense whatever the data."""


class Rule(NamedTuple):
    field: str
    pattern: str
    value: str


@dataclass(frozen=True)
class Mapping:
    """How to read files that do not use our names."""

    columns: dict[str, str] = field(default_factory=dict)
    constants: dict[str, str] = field(default_factory=dict)
    rules: tuple[Rule, ...] = ()
    judge_columns: tuple[str, ...] = ()
    rater_columns: tuple[str, ...] = ()
    adjudicated_columns: tuple[str, ...] = ()
    attribute_columns: tuple[str, ...] = ()
    ignored_columns: tuple[str, ...] = ()
    tier_roles: dict[str, Role] = field(default_factory=dict)
    conditions: tuple[tuple[str, str], ...] = ()
    """The column and the pattern of each `--where`."""
    records: str | None = None
    from_path: tuple[str, ...] = ()
    """The constants that one file's path has given."""
    codebook: Codebook = field(default=BUILT_IN, compare=False)
    """It says which classes, reasons and questions there are."""

    @classmethod
    def from_flags(
        cls,
        book: Codebook = BUILT_IN,
        /,
        maps: Iterable[str] = (),
        sets: Iterable[str] = (),
        values: Iterable[str] = (),
        tier_roles: Iterable[str] = (),
        conditions: Iterable[str] = (),
        records: Iterable[str] = (),
        runs: Iterable[str] = (),
        **column_lists: Iterable[str],
    ) -> "Mapping":
        """Each argument holds the texts of one repeatable flag."""
        lists: dict[str, Any] = {name: tuple(dict.fromkeys(given)) for name, given in column_lists.items()}
        if len(paths := set(map(str.strip, records))) > 1 or "" in paths:
            raise MappingError("--records takes one dotted path, such as results.rows.")
        sets = [*sets, *(f"run={_checked('--run', 'run', name)}" for name in runs)]
        return cls(
            columns=_assignments("--map", "FIELD=COLUMN", maps, book),
            constants={
                k: _checked("--set", k, v, book) for k, v in _assignments("--set", "FIELD=VALUE", sets, book).items()
            },
            rules=tuple(_rule(text, book) for text in values),
            codebook=book,
            tier_roles=dict(map(_tier_role, tier_roles)),
            conditions=tuple(map(_condition, conditions)),
            records=min(paths, default=None),
            **lists,
        )

    def over(self, other: "Mapping") -> "Mapping":
        """Both mappings, with this one winning where they differ."""
        merged: dict[str, Any] = {"codebook": self.codebook, "records": self.records or other.records}
        for name in (each.name for each in fields(self) if each.name not in ("codebook", "records")):
            own, theirs = getattr(self, name), getattr(other, name)
            merged[name] = theirs | own if isinstance(own, dict) else tuple(dict.fromkeys(own + theirs))
        merged["constants"] = {k: v for k, v in merged["constants"].items() if k not in self.columns} | self.constants
        return Mapping(**merged)

    def for_file(self, path: str) -> "Mapping":
        """With `{file}` and `{folder}` filled in, and translated as a column's values would be."""
        parts = {name: FROM_PATH[value](path) for name, value in self.constants.items() if value in FROM_PATH}
        names = {name: self.translate(name, part) for name, part in parts.items()}
        return replace(self, constants=self.constants | names, from_path=tuple(names))

    @property
    def named(self) -> dict[str, str]:
        """Each column that a flag names, with that flag."""
        flags = {column: f"--map {name}={column}" for name, column in self.columns.items()}
        for key, attribute in _LISTS.items():
            flags |= {column: f"--{key} {column}" for column in getattr(self, attribute)}
        return flags

    @property
    def mentioned(self) -> dict[str, str]:
        """Those, and the columns of `--where`."""
        return {column: f"--where {column}={pattern}" for column, pattern in self.conditions} | self.named

    @property
    def contents(self) -> dict[str, str]:
        """Those that are said to hold responses or classes."""
        columns = [column for name, column in self.columns.items() if name in _CONTENTS]
        columns += [*self.judge_columns, *self.rater_columns, *self.adjudicated_columns]
        return {column: self.named[column] for column in columns}

    def translate(self, name: str, text: str) -> str:
        """Apply the first `--value` rule that fits. Only an empty pattern fits a blank cell."""
        cell = text.strip()
        for rule in self.rules:
            if rule.field == name and (fnmatchcase(cell, rule.pattern) if cell else not rule.pattern):
                return rule.value
        return text


_CONTENTS = ("response_text", "messages", "compliance", "modal_compliance", "is_refusal")
_LISTS = {
    "judge-column": "judge_columns",
    "rater-column": "rater_columns",
    "adjudicated-column": "adjudicated_columns",
    "attribute-column": "attribute_columns",
    "ignore-column": "ignored_columns",
}


def _field(flag: str, name: str, book: Codebook) -> str:
    known_fields = FIELDS + own_fields(book)
    if (known := spelling.snake(name)) in known_fields:
        return known
    close = difflib.get_close_matches(known, known_fields, 1)
    hint = f"Did you mean {close[0]}?" if close else f"The fields are {', '.join(known_fields)}."
    raise MappingError(f"{flag}: there is no field '{name}'. {hint}")


def _assignments(flag: str, form: str, texts: Iterable[str], book: Codebook) -> dict[str, str]:
    found: dict[str, str] = {}
    for text in map(spelling.storable, texts):
        name, _, value = text.partition("=")
        if not value.strip() and not (flag == "--set" and text.strip() in ("harness=", "run=")):
            raise MappingError(f"{flag} takes {form}, not '{text}'.")
        if found.setdefault(_field(flag, name, book), value) != value:
            raise MappingError(f"{flag} is given twice for {name}.")
    return found


def _checked(flag: str, name: str, value: str, book: Codebook = BUILT_IN) -> str:
    try:
        converters(book).get(name, str)(value)
    except spelling.BadValue as error:
        raise MappingError(f"{flag}: {name} '{value}' {error}.") from error
    return value


def _rule(text: str, book: Codebook) -> Rule:
    name, _, rest = spelling.storable(text).partition(":")
    pattern, equals, value = rest.rpartition("=")
    if not equals:
        raise MappingError(f"--value takes FIELD:PATTERN=VALUE, not '{text}'.")
    name = _field("--value", name, book)
    if name in TEXTS:
        raise MappingError(f"--value cannot change {name}: text is kept as it was typed.")
    return Rule(name, pattern.strip(), _checked("--value", name, value, book))


def _condition(text: str) -> tuple[str, str]:
    column, equals, pattern = spelling.storable(text).partition("=")
    if not (equals and column.strip()):
        raise MappingError(f"--where takes COLUMN=PATTERN, not '{text}'.")
    return column.strip(), pattern.strip()


def _tier_role(text: str) -> tuple[str, Role]:
    name, _, role = spelling.storable(text).rpartition("=")
    tier = spelling.tier(_checked("--tier-role", "tier", name))
    if not tier or spelling.snake(role) not in ROLES:
        raise MappingError(f"--tier-role takes NAME=ROLE, where ROLE is one of {', '.join(ROLES)}; not '{text}'.")
    return tier, Role(spelling.snake(role))
