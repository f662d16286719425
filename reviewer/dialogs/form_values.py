"""Reading what was typed into a form. Each raises a `ReviewError` that names the field."""

from pathlib import Path
from typing import TypeVar

from biosec_review.errors import ReviewError

Number = TypeVar("Number", int, float)
NO, YES = "no", "yes"


def number_in(answers: dict[str, str], name: str, low: Number, high: Number) -> Number:
    """It is whole if the limits are."""
    try:
        value = type(low)(answers[name])
    except ValueError:
        value = low - 1
    if not low <= value <= high:
        kind = "a whole number" if isinstance(low, int) else "a number"
        raise ReviewError(f"{name.capitalize()} must be {kind} from {low:,g} to {high:,g}.")
    return value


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
