"""When two spellings are one name, one id or one text."""

import logging
import re
import unicodedata
from collections.abc import Callable, Iterable
from decimal import Decimal
from itertools import takewhile
from operator import eq

from biosec_review.errors import ReviewError
from biosec_review.text import one_line, some

_SERIAL = re.compile(r"(\d+|(?<=[\W_])[^\W_])$")
"""The end of `rater2` or `model-b`, by which a team numbers its people or its models."""
_NUMBER = re.compile(r"'?([+-]?[0-9]{1,40})(?:[.,]([0-9]{1,40}))?(e[+-][0-9]{1,2})?")


def plain_text(text: str) -> str:
    """A text without what no reader sees: its Unicode form, its kinds of space and line ending, and end spaces."""
    lines = text.replace("\u00a0", " ").replace("\r\n", "\n").replace("\r", "\n").split("\n")
    return unicodedata.normalize("NFC", "\n".join(map(str.rstrip, lines)).strip())


def name_key(name: str) -> str:
    """What is left of a name without its capitals, its Unicode form, the width of its spaces and a full stop."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().removesuffix(".").split())


def letters_and_digits(name: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", name).casefold()))


def are_numbered_apart(name: str, other: str) -> bool:
    return name != _SERIAL.sub("", name) == _SERIAL.sub("", other) != other


def is_one_slip_from(name: str, other: str) -> bool:
    """Whether two names differ only in punctuation, in one letter, or by two letters that have changed places.

    Names with other numbers, such as two versions of a model, are meant to differ.
    """
    first, second = letters_and_digits(name), letters_and_digits(other)
    if re.findall(r"\d", first) != re.findall(r"\d", second) or are_numbered_apart(name, other):
        return False
    if min(len(first), len(second)) < 3:
        return first == second
    for _ in ("start", "end"):
        same = sum(takewhile(bool, map(eq, first, second)))
        first, second = first[same:][::-1], second[same:][::-1]
    return max(len(first), len(second)) <= 1 or (len(first) == 2 and first == second[::-1])


def as_number(name: str) -> Decimal | None:
    """The number for which a spreadsheet would take an id."""
    match = _NUMBER.fullmatch(name.lower())
    return Decimal(f"{match[1]}.{match[2] or ''}{match[3] or ''}") if match else None


def id_key(name: str) -> str | Decimal:
    """As `name_key`, and `1`, `001` and `1.0` are alike too."""
    number = as_number(name)
    return name_key(name) if number is None else number


class Spellings:
    """The known names of one kind, which can be found under any spelling."""

    def __init__(self, names: Iterable[str] = (), key: Callable[[str], str | Decimal] = name_key) -> None:
        self._key = key
        self._names: set[str] = set()
        self._groups: dict[str | Decimal, list[str]] = {}
        self.update(names)

    def __contains__(self, name: str) -> bool:
        return name in self._names

    def update(self, names: Iterable[str]) -> None:
        for name in sorted(set(names) - self._names):
            self._names.add(name)
            self._groups.setdefault(self._key(name), []).append(name)

    def others(self, name: str) -> list[str]:
        """The other known spellings of a name."""
        return [other for other in self._groups.get(self._key(name), ()) if other != name]

    def meant(self, name: str) -> list[str]:
        """The known names that this one could be. A name that is known as it stands is only itself."""
        return [name] if name in self._names else self.others(name)


def as_known(noun: str, name: str, known: Iterable[str]) -> str:
    """A name that was typed, as the study spells it. A new name stays as it is."""
    meant = Spellings(known).meant(name)
    if len(meant) > 1:
        raise ReviewError(f"{could_be(noun, name, meant)}. Spell it as one of them.")
    if meant and meant != [name]:
        logging.getLogger(__name__).warning(one_line(f"Read {noun} '{name}' as '{meant[0]}', as the study spells it."))
    return meant[0] if meant else name


def could_be(noun: str, name: str, meant: Iterable[str]) -> str:
    choices = some([f"'{one_line(each, 60)}'" for each in sorted(meant)], 5, " or ")
    return f"{noun} '{one_line(name, 60)}' could be {choices}"
