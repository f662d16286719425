"""What an import says about its files, beside what the study says about their rows."""

from dataclasses import dataclass, field
from typing import Any

from biosec_review.prompts.codebook import Role
from biosec_review.study.intake import Rows, Summary
from biosec_review.text import one_line

from .columns.placement import Placement
from .formats.table import SourceTable

FIRST_ROWS = 2
"""As many as fit side by side in 80 columns."""


@dataclass
class FileReport:
    name: str
    kinds: list[str]
    taken: dict[str, str]
    """Each field, judge, rater and attribute, with the column that gave it."""
    constants: dict[str, str]
    ignored: list[str]
    notes: list[str] = field(default_factory=list)
    rows: int = 0
    tool: str | None = None
    """The layout, if it is another tool's."""
    first_rows: dict[str, list[dict[str, Any]]] = field(default_factory=dict)
    """By kind, as the study would get them, with long text cut. Kept in a dry run only."""

    @classmethod
    def of(cls, table: SourceTable, placement: Placement) -> "FileReport":
        taken = {field: column.name for field, column in placement.columns.items()}
        for wide in placement.wide:
            sides = ", ".join(part for part in wide.columns if part != "compliance")
            title = f"{wide.role} {wide.who} (with {sides})" if sides else f"{wide.role} {wide.who}"
            taken[title] = wide.columns["compliance"].name
        for listed in placement.listed:
            taken |= {
                f"{name} (in {listed.column.name})" if name in taken else name: c.name
                for name, c in listed.columns.items()
            }
        taken |= {f"attribute {attribute}": column.name for attribute, column in placement.attributes.items()}
        notes = ["Epochs count from 1, so trial_idx is the epoch less one."] if placement.epochs else []
        notes += placement.hints
        return cls(table.name, placement.kinds, taken, placement.constants, placement.ignored, notes, tool=table.tool)

    def sample(self, rows: Rows) -> None:
        for at in range(min(FIRST_ROWS - len(self.first_rows.get(rows.kind, ())), len(rows.lines))):
            row = {name: values[at] for name, values in rows.columns.items() if not name.endswith("_turns")}
            shown = {name: one_line(value, 60) if isinstance(value, str) else value for name, value in row.items()}
            self.first_rows.setdefault(rows.kind, []).append(shown)


@dataclass
class Skipped:
    name: str
    cause: str


@dataclass
class ImportSummary(Summary):
    files: list[FileReport] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    tier_roles: dict[str, Role] = field(default_factory=dict)
    lookalikes: dict[str, list[list[str]]] = field(default_factory=dict)
    ids_like_text: dict[str, int] = field(default_factory=dict)
    """For each identifier that exports carry, how many of its values look like text."""
    blanks_ignored: int = 0
    """Rows of a labels export whose blank cells would clear something, had `--replace` been given."""
    labels_changed_since: int = 0
    """Rows of a labels export that state an earlier version of their label."""
    respelled_texts: int = 0
    """Prompts and responses that came in another spelling of a text that was known, and is kept."""
    judge_versions: list[str] = field(default_factory=list)
    """Which version counts of each judge that now has several, in sentences."""
    dry_run: bool = False
    codebook: list[str] = field(default_factory=list)
    """What `--codebook` changed, in sentences."""
    carried: list[str] = field(default_factory=list)
    """What an existing study took from an archive, and what it kept in its place, in sentences."""
    carried_anything: bool = False
