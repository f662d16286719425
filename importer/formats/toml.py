"""Settings files: TOML, checked by a pydantic model. Messages never quote a value, which may hold a key."""

import difflib
import re
import tomllib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from biosec_review.errors import ReviewError
from biosec_review.text import one_line

from .encoding import read_text

_SLIPS = {
    "[“”‘’]": 'Quotes must be straight ("), not curly.',
    "\xa0": "It holds no-break spaces: retype them.",
    "```": "Remove the ``` lines.",
}
"""What a word processor or a chat does to TOML."""


def read_toml(path: Path) -> dict[str, Any]:
    text = read_text(path)
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        hints = [hint for slip, hint in _SLIPS.items() if re.search(slip, text)]
        raise ReviewError(" ".join([f"{path}: this is not valid TOML: {error}.", *hints])) from error
    except RecursionError as error:
        raise ReviewError(f"{path}: it is nested too deeply to be read as TOML.") from error


def faults(error: ValidationError, model: type[BaseModel]) -> list[str]:
    """A sentence for each fault. A field's description says what it must be; a validator's words stand as they are."""
    settings = {field.alias or name: field for name, field in model.model_fields.items()}
    found = []
    for fault in error.errors(include_input=False):
        name = str(fault["loc"][0]) if fault["loc"] else ""
        if fault["type"] == "value_error":
            found.append(str(fault["ctx"]["error"]))
        elif fault["type"] == "missing":
            found.append(f"{name} is missing.")
        elif fault["type"] == "extra_forbidden":
            advice = suggestion(name, settings) or f"The settings are {', '.join(settings)}."
            found.append(f"there is no setting '{one_line(name, 40)}'. {advice}")
        else:
            found.append(f"{name} must be {settings[name].description}.")
    return list(dict.fromkeys(found))


def suggestion(name: str, known: Iterable[str]) -> str | None:
    close = difflib.get_close_matches(name.lower(), list(known), 1, 0.75)
    return f"Did you mean {close[0]}?" if close else None
