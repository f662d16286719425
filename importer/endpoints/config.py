"""The TOML file that names endpoints. One file may hold both `[[models]]` and `[[judges]]`."""

from pathlib import Path
from typing import Any, TypeVar

from pydantic import ValidationError

from biosec_review.errors import Problems, ReviewError
from biosec_review.study.records.identity import Config
from biosec_review.text import one_line

from ..formats.toml import faults, read_toml, suggestion
from .entries import Endpoint, JudgeEndpoint, ModelEndpoint

_SECTIONS = ("models", "judges")

Entry = TypeVar("Entry", bound=Endpoint)


def load_models(path: Path) -> list[ModelEndpoint]:
    return _load(path, "models", ModelEndpoint)


def load_judges(path: Path) -> list[JudgeEndpoint]:
    return _load(path, "judges", JudgeEndpoint)


def _load(path: Path, section: str, kind: type[Entry]) -> list[Entry]:
    problems = Problems()
    endpoints: dict[Config, Entry] = {}
    for number, entry in enumerate(_entries(path, section), 1):
        place = f"{path}, [[{section}]] entry {number}"
        if isinstance(entry.get("id"), str) and entry["id"].strip():
            place += f" ({one_line(entry['id'].strip(), 40)})"
        try:
            endpoint = kind.model_validate(entry)
        except ValidationError as error:
            for fault in faults(error, kind):
                problems.add(f"{place}: {fault}")
            continue
        if endpoint.config in endpoints:
            problems.add(f"{place}: an earlier entry has the same id.")
        endpoints[endpoint.config] = endpoint
    problems.raise_any()
    return list(endpoints.values())


def _entries(path: Path, section: str) -> list[dict[str, Any]]:
    document = read_toml(path)
    for name in document:
        if name not in _SECTIONS:
            advice = suggestion(name, _SECTIONS) or "Settings go inside a [[models]] or [[judges]] entry."
            raise ReviewError(f"{path}: '{one_line(name, 40)}' is not a section that we know. {advice}")
    entries = document.get(section)
    if not entries or not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
        raise ReviewError(
            f"{path} has no [[{section}]] entry. Each begins with that line, in double brackets, and has id, "
            "base_url and model."
        )
    return entries
