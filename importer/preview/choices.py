"""What has been said or guessed about some files. The import and its command are both made from the same flags."""

import glob
import shlex
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from biosec_review.study import hints

from ..columns.mapping import FROM_PATH

JUDGE, RATER, ADJUDICATED = CLASS_USES = ("judge", "rater column", "adjudicator")
ATTRIBUTE, IGNORED = "attribute", "ignored"
"""What a column can be used as, besides a field."""
TIER, CLASS = "tier", "compliance"
"""The fields whose values can be given a meaning."""

_COLUMN_FLAGS = {
    JUDGE: "judge_columns",
    RATER: "rater_columns",
    ADJUDICATED: "adjudicated_columns",
    ATTRIBUTE: "attribute_columns",
    IGNORED: "ignored_columns",
}


@dataclass
class ImportChoices:
    paths: tuple[str, ...]
    uses: dict[str, str] = field(default_factory=dict)
    """By column, where the importer would not find that by itself."""
    models: dict[str, str] = field(default_factory=dict)
    """By path, for the files that have no model column."""
    constants: dict[str, str] = field(default_factory=dict)
    meanings: dict[tuple[str, str], str] = field(default_factory=dict)
    """By field and value. An empty one leaves the value as it is."""
    roles: dict[str, str] = field(default_factory=dict)
    encoding: str = ""
    replace: bool = False
    allow_unmatched: bool = False
    guessed: set[tuple[str, str]] = field(default_factory=set)
    """What nobody has confirmed, each as "use", "model", "role" or a field, and its subject."""

    def use(self, column: str, use: str) -> None:
        """A field comes from one column."""
        if use not in _COLUMN_FLAGS:
            self.uses = {other: its for other, its in self.uses.items() if its != use}
            self.constants.pop(use, None)
        self.uses[column] = use
        self.guessed.discard(("use", column))

    def flags(self) -> dict[str, list[str]]:
        """The arguments of `Mapping.from_flags`."""
        flags: dict[str, list[str]] = defaultdict(list)
        for name, text in self._flags():
            flags[name].append(text)
        return dict(flags)

    def _flags(self) -> Iterator[tuple[str, str]]:
        if len(self.models) == 1 and tuple(self.models) == self.paths:
            yield "sets", f"model={self.models[self.paths[0]]}"
        elif self.models:
            part = telling_part(list(self.models))
            yield "sets", f"model={part}"
            for written, name in {FROM_PATH[part](path): name for path, name in self.models.items()}.items():
                if written != name:
                    yield "values", f"model:{glob.escape(written)}={name}"
        yield from (("sets", f"{name}={value}") for name, value in self.constants.items() if value)
        for column, use in self.uses.items():
            yield (_COLUMN_FLAGS[use], column) if use in _COLUMN_FLAGS else ("maps", f"{use}={column}")
        for (name, value), meaning in self.meanings.items():
            if meaning:
                yield "values", f"{name}:{glob.escape(value)}={meaning}"
        yield from (("tier_roles", f"{tier}={role}") for tier, role in self.roles.items() if role)

    def command(self, db: Path) -> str:
        words = ["biosec-review", "import", *(f"./{path}" if path.startswith("-") else path for path in self.paths)]
        for name, texts in self.flags().items():
            flag = "--" + name.removesuffix("s").replace("ignored", "ignore").replace("_", "-")
            words += [word for text in texts for word in (flag, text)]
        words += ["--encoding", self.encoding] * bool(self.encoding)
        words += ["--replace"] * self.replace + ["--allow-unmatched"] * self.allow_unmatched
        return shlex.join(words) + hints.db_flag(db)


def telling_part(paths: list[str]) -> str:
    """The part of their paths that best tells files apart."""
    return max(FROM_PATH, key=lambda part: len(set(map(FROM_PATH[part], paths))))
