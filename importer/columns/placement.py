"""What a table holds: which column is which field, and which kinds of record its rows give."""

from dataclasses import dataclass, field
from typing import NamedTuple

from .listed import Listed
from .nested import FileColumn

LIST_CONSTANTS = ("prompt_version", "on_council", "adjudicated")
"""What `--set` can say of the verdicts or labels in a list."""


class Wide(NamedTuple):
    """A column of classes, named after who gave them."""

    role: str
    who: str
    columns: dict[str, FileColumn]


@dataclass
class Placement:
    columns: dict[str, FileColumn] = field(default_factory=dict)
    constants: dict[str, str] = field(default_factory=dict)
    wide: list[Wide] = field(default_factory=list)
    listed: list[Listed] = field(default_factory=list)
    attributes: dict[str, FileColumn] = field(default_factory=dict)
    possible_attributes: dict[str, FileColumn] = field(default_factory=dict)
    """Columns that are attributes if all the rows show that they describe the prompt."""
    n_translated_tiers: int = 0
    """How many tiers `--value` makes of the tier's column. If the column has more values, they are kinds of prompt."""
    kinds: list[str] = field(default_factory=list)
    ignored: list[str] = field(default_factory=list)
    hints: list[str] = field(default_factory=list)
    epochs: bool = False
    """The trial's column counts from 1."""
    answer_lists: list[FileColumn] = field(default_factory=list)
    """The list whose items are the trials of a row, and any that run beside it."""
    is_ours: bool = False
    """It has the `case_id` of our exports, which can stand for the whole key."""
    ids_from_text: bool = False

    def has(self, *names: str) -> bool:
        return any(name in self.columns or name in self.constants for name in names)

    def in_columns(self, *names: str) -> bool:
        return any(name in self.columns for name in names)

    @property
    def names_prompts(self) -> bool:
        return self.has("prompt_id") or self.ids_from_text or self.is_ours

    @property
    def used(self) -> list[FileColumn]:
        wide = (column for each in self.wide for column in each.columns.values())
        return [*self.columns.values(), *self.attributes.values(), *wide, *(each.column for each in self.listed)]
