"""Reading what was typed into a form. Each raises a `ReviewError` that names the field."""

import glob
import os
import shlex
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from biosec_review.errors import ReviewError

Number = TypeVar("Number", int, float)
NO, YES = "no", "yes"


def number_in(answers: dict[str, str], name: str, low: Number, high: Number) -> Number:
    """It is whole if the limits are."""
    try:
        value = type(low)(answers[name].replace(",", "") if isinstance(low, int) else answers[name])
    except ValueError:
        value = low - 1
    if not low <= value <= high:
        kind = "a whole number" if isinstance(low, int) else "a number"
        raise ReviewError(f"{name.capitalize()} must be {kind} from {low:,.0f} to {high:,.0f}.")
    return value


def optional_number_in(answers: dict[str, str], name: str, low: Number, high: Number) -> Number | None:
    return number_in(answers, name, low, high) if answers[name] else None


def path_in(answers: dict[str, str], name: str) -> Path:
    if not answers[name]:
        raise ReviewError(f"Type a path under {name.capitalize()}.")
    try:
        return Path(answers[name]).expanduser()
    except RuntimeError as error:
        raise ReviewError(f"{answers[name]} starts with the home folder of nobody.") from error


def file_in(answers: dict[str, str], name: str) -> Path:
    if not (path := path_in(answers, name)).is_file():
        raise ReviewError(f"There is no file {path}.")
    return path


def typed_paths(text: str) -> list[str]:
    """One name, or several names and patterns as a shell would take them."""
    words, found = [text], []
    if not os.path.lexists(os.path.expanduser(text)):  # noqa: PTH111
        with suppress(ValueError):  # an odd quote is part of a name
            words = shlex.split(text)
    for word in filter(None, words):
        path = os.path.expanduser(word)  # noqa: PTH111
        fitting = [word] if "://" in word else [path] if os.path.lexists(path) else sorted(glob.glob(path))  # noqa: PTH207
        if not fitting:
            raise ReviewError(f"There is no file or folder {word}.")
        found += fitting
    if not found:
        raise ReviewError("Type the path of a file or a folder.")
    return found
