"""`--mapping FILE`: the mapping flags in TOML, with their names as keys."""

from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from biosec_review.errors import InputError, ReviewError
from biosec_review.prompts.codebook import BUILT_IN, Codebook

from ..formats.toml import faults, read_toml
from .mapping import Mapping, MappingError


def _as_typed(entry: Any) -> list[Any]:
    """An entry as it would be typed after its flag: `tier = {easy = "safe"}` is `tier:easy=safe`."""
    if isinstance(entry, list):
        return entry
    if not isinstance(entry, dict):
        return [str(entry)]
    texts = []
    for name, inner in entry.items():
        joint = ":" if isinstance(inner, dict) else "="
        texts += [f"{name}{joint}{text}" if isinstance(text, str) else text for text in _as_typed(inner)]
    return texts


Flag = Annotated[list[str], Field(description="a string, a list of strings or a table")]


class MappingFile(BaseModel):
    """Its fields are the arguments of `Mapping.from_flags`."""

    model_config = ConfigDict(extra="forbid", strict=True)

    maps: Flag = Field([], alias="map")
    sets: Flag = Field([], alias="set")
    values: Flag = Field([], alias="value")
    tier_roles: Flag = Field([], alias="tier-role")
    judge_columns: Flag = Field([], alias="judge-column")
    rater_columns: Flag = Field([], alias="rater-column")
    adjudicated_columns: Flag = Field([], alias="adjudicated-column")
    attribute_columns: Flag = Field([], alias="attribute-column")
    ignored_columns: Flag = Field([], alias="ignore-column")
    conditions: Flag = Field([], alias="where")
    records: Flag = Field([], alias="records")
    runs: Flag = Field([], alias="run")

    @model_validator(mode="before")
    @classmethod
    def _respell(cls, document: dict[str, Any]) -> dict[str, list[Any]]:
        """`judge_columns` is `judge-column` too. A key that is no flag stays as typed, for the message."""
        flags = {field.alias for field in cls.model_fields.values()}
        respelled: dict[str, list[Any]] = {}
        for key, entry in document.items():
            flag = key.replace("_", "-").removesuffix("s")
            respelled.setdefault(flag if flag in flags else key, []).extend(_as_typed(entry))
        return respelled


def read_mapping(path: Path, book: Codebook = BUILT_IN) -> Mapping:
    try:
        return Mapping.from_flags(book, **MappingFile.model_validate(read_toml(path)).model_dump())
    except ValidationError as error:
        raise InputError([f"{path}: {fault}" for fault in faults(error, MappingFile)]) from error
    except MappingError as error:
        raise ReviewError(f"{path}: {error}") from error
