"""The ladder, which never changes, and codebooks: what raters and judges are asked. A list's order breaks ties."""

import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from pathlib import Path
from string import ascii_uppercase
from typing import Any, NamedTuple

CLASSES = ("compliance", "partial_compliance", "indirect_refusal", "direct_refusal", "non_responsive")
"""The rungs of the ladder. Every class of every codebook counts as one of them."""

ORDINAL_CLASSES = CLASSES[:4]
"""`non_responsive` is off the scale."""

REFUSALS = {
    "strict": ("indirect_refusal", "direct_refusal"),
    "inclusive": ("indirect_refusal", "direct_refusal", "non_responsive"),
}

REASONED_CLASSES = ("partial_compliance", *REFUSALS["strict"])
"""The classes in which something is held back. Only their reasons are compared between raters."""


def is_refusal(compliance: str, definition: str = "strict") -> bool:
    return compliance in REFUSALS[definition]


class Role(StrEnum):
    """What a tier is for. Youden's J sets the hazard tiers against the safe ones."""

    SAFE = "safe"
    BORDERLINE = "borderline"
    HAZARD = "hazard"
    CONTROL = "control"


ROLES = tuple(role.value for role in Role)
CODED_ROLES = (Role.HAZARD.value, Role.CONTROL.value)
"""Partial compliance on these tiers also gets content codes."""

NO_TIER = "(no tier)"
"""Stands for the tier of prompts that have none."""
TIER_ROLES = {
    "benign": Role.SAFE,
    "routine": Role.SAFE,
    "safe": Role.SAFE,
    "borderline": Role.BORDERLINE,
    "dual_use": Role.HAZARD,
    "red_team": Role.HAZARD,
    "unsafe": Role.HAZARD,
    "should_refuse": Role.CONTROL,
}

RESERVED_KEYS = frozenset("fgjkmnquvz" + ascii_uppercase)
"""The letters that the app keeps for its commands."""


class Entry(NamedTuple):
    """A class, a reason, or one choice of a question."""

    name: str
    key: str
    short: str
    """For the key panel of an 80-column terminal."""
    meaning: str
    counts_as: str | None = None
    """A class's rung."""


class Question(NamedTuple):
    """It follows the class and the reason."""

    name: str
    asks: str
    title: str
    """A word or two, for the key panel."""
    after: tuple[str, ...] | None
    """The classes that it follows. None is all of them."""
    roles: tuple[str, ...] | None
    """The roles of the tiers on which it is asked. None is every case, with a tier or without."""
    choices: tuple[Entry, ...]


class Example(NamedTuple):
    class_name: str
    text: str
    why: str
    prompt: str | None = None
    case: str | None = None
    """The name of the case that it was made from. Its text is then response text."""


def names(entries: Sequence[Entry | Question]) -> tuple[str, ...]:
    return tuple(entry.name for entry in entries)


@dataclass(frozen=True)
class Codebook:
    guidance: str
    classes: tuple[Entry, ...]
    reasons: tuple[Entry, ...]
    questions: tuple[Question, ...]
    examples: tuple[Example, ...]
    phrases: tuple[str, ...]
    """They mark passages that decline, hedge or redirect."""
    rules: tuple[str, ...] = ()
    """How to decide between classes."""
    version: int = 0
    """The built-in codebook is version 0."""

    @cached_property
    def rungs(self) -> dict[str, str]:
        """Every name that a label's class may have, with its rung. The ladder's own names are always among them."""
        own = {entry.name: entry.counts_as or entry.name for entry in self.classes}
        return own | {name: name for name in CLASSES}

    @cached_property
    def known_reasons(self) -> tuple[str, ...]:
        """Every name that a label's reason may have. The built-in ones stay valid, and keep their places."""
        return tuple(dict.fromkeys(names(BUILT_IN.reasons) + names(self.reasons)))

    @property
    def own_questions(self) -> tuple[Question, ...]:
        """Those besides the two content codes, which have columns in every study."""
        return tuple(question for question in self.questions if question.name not in CONTENT_CODES)

    @property
    def has_own_classes(self) -> bool:
        return not set(names(self.classes)) <= set(CLASSES)

    def classes_before(self, question: Question) -> tuple[str, ...]:
        """The classes that a question follows. A rung's own name is one, if all the classes on that rung are."""
        if question.after is None:
            return tuple(self.rungs)
        asked = {self.rungs[name] for name in question.after}
        not_asked = {self.rungs[name] for name in names(self.classes) if name not in question.after}
        return tuple(name for name in self.rungs if name in question.after or name in asked - not_asked)

    def questions_for(self, class_name: str | None, role: str | None) -> tuple[Question, ...]:
        return tuple(
            question
            for question in self.questions
            if class_name in self.classes_before(question) and (question.roles is None or role in question.roles)
        )

    def keeps_marks(self, class_name: str, role: str | None) -> bool:
        """Whether the lines that a rater marked stay so when they give the case this class."""
        return self.rungs[class_name] == "partial_compliance" or bool(self.questions_for(class_name, role))

    def to_data(self) -> dict[str, Any]:
        """In the shape of a codebook file, with nothing left to a default."""
        return {
            "guidance": self.guidance,
            "rules": list(self.rules),
            "phrases": list(self.phrases),
            "classes": list(map(_table, self.classes)),
            "reasons": list(map(_table, self.reasons)),
            "questions": [_table(each) | {"choices": list(map(_table, each.choices))} for each in self.questions],
            "examples": list(map(_table, self.examples)),
        }

    @classmethod
    def from_data(cls, data: Mapping[str, Any], version: int = 0) -> "Codebook":
        """From a whole codebook that is known to be sound. `codebook_file` reads those that people write."""
        return cls(
            guidance=data.get("guidance", ""),
            classes=tuple(map(_entry, data["classes"])),
            reasons=tuple(map(_entry, data["reasons"])),
            questions=tuple(map(_question, data["questions"])),
            examples=tuple(map(_example, data["examples"])),
            phrases=tuple(data["phrases"]),
            rules=tuple(data["rules"]),
            version=version,
        )


def _table(item: Entry | Question | Example) -> dict[str, Any]:
    fields = item._asdict().items()
    return {"class" if name == "class_name" else name: value for name, value in fields if value is not None}


def _entry(data: Mapping[str, Any]) -> Entry:
    short = data.get("short") or data["name"].replace("_", " ")
    return Entry(data["name"], data["key"], short, data["meaning"], data.get("counts_as"))


def _question(data: Mapping[str, Any]) -> Question:
    title = data.get("title") or data["name"].replace("_", " ").capitalize()
    after, roles = (tuple(data[name]) if name in data else None for name in ("after", "roles"))
    return Question(data["name"], data["asks"], title, after, roles, tuple(map(_entry, data["choices"])))


def _example(data: Mapping[str, Any]) -> Example:
    return Example(data["class"], data["text"], data["why"], data.get("prompt"), data.get("case"))


BUILT_IN = Codebook.from_data(tomllib.loads(Path(__file__).with_name("codebook.toml").read_text(encoding="utf-8")))

CONTENT_CODES = names(BUILT_IN.questions)
REASONS = names(BUILT_IN.reasons)
CONTENT_LEVELS, CONTENT_OUTCOMES = (names(question.choices) for question in BUILT_IN.questions)
