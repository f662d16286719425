"""The amendments that stand, and what they come to: former names, moved tiers and what is dropped."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, fields
from itertools import product

from biosec_review.study.records.identity import Config, Key, case_ids
from biosec_review.study.records.journal.entries import StoredEntry, stored
from biosec_review.study.storage.database import Study

RENAMABLE = ("model", "run", "judge", "rater")
DROPPABLE = ("prompt", "model", "run")
COLUMNS = {"model": "model", "run": "run", "judge": "judge_id", "rater": "rater"}
"""What each name is called in rows that come in."""


@dataclass(frozen=True)
class Amendment:
    action: str
    """`rename`, `set_tier`, `drop` or `restore`."""
    field: str
    """One of `RENAMABLE` or `DROPPABLE`. With `set_tier` it is `prompt`."""
    name: str
    to: str | None = None
    """The new name, or the new tier."""
    reason: str | None = None

    @classmethod
    def of(cls, entry: StoredEntry) -> "Amendment":
        return cls(**{each.name: entry.details[each.name] for each in fields(cls)})


class Amended:
    """What a list of amendments comes to. A name that was ever in use goes on standing for the same thing."""

    def __init__(self, entries: Iterable[StoredEntry], secret: str, joined_cases: Collection[int] = ()) -> None:
        """`joined_cases` are the ids of the cases whose model or run was joined to another."""
        self._hash, self._joined_cases = case_ids(secret), joined_cases
        self._names: dict[str, dict[str, list[str]]] = {field: {} for field in RENAMABLE}
        """By field and present name, every name that it has had. New cases take their ids from the first."""
        self.former: dict[str, dict[str, str]] = {field: {} for field in RENAMABLE}
        """By field, the present name for each former one."""
        self.tiers: dict[str, str] = {}
        """The tier to which each prompt was moved."""
        self.dropped: dict[str, set[str]] = {field: set() for field in DROPPABLE}
        for entry in entries:
            if entry.kind == "amend" and not entry.undone:
                self._apply(Amendment.of(entry), entry.details.get("joins", False))

    def _apply(self, amendment: Amendment, joins: bool) -> None:
        field, name, to = amendment.field, amendment.name, amendment.to or ""
        if amendment.action == "set_tier":
            self.tiers[name] = to
        elif amendment.action == "drop":
            self.dropped[field].add(name)
        elif amendment.action == "restore":
            self.dropped[field].discard(name)
        else:
            own, others = self._names[field].pop(name, [name]), self._names[field].get(to, [to])
            self._names[field][to] = list(dict.fromkeys(others + own if joins else own + others))
            self.former[field] = {
                each: present for present, names in self._names[field].items() for each in names if each != present
            }
            if name in self.dropped.get(field, ()):
                self.dropped[field] = self.dropped[field] - {name} | {to}

    @property
    def has_renames(self) -> bool:
        return any(self._names.values())

    def present(self, field: str, name: str) -> str:
        return self.former[field].get(name, name)

    def names(self, field: str, name: str) -> list[str]:
        """All that it has been called."""
        return self._names[field].get(self.present(field, name), [name])

    def is_dropped(self, config: Config) -> bool:
        return any(self.present(field, getattr(config, field)) in self.dropped[field] for field in ("model", "run"))

    def case_id(self, key: tuple[str, str, str, int, str]) -> int:
        """A case keeps the id that it got under its first names, whichever of its names the key has."""
        return self._hash(self.first_key(Key(*key)) if self._names["model"] or self._names["run"] else key)

    def first_key(self, key: Key) -> Key:
        names = product(self.names("model", key.model), self.names("run", key.run))
        keys = [key._replace(model=model, run=run) for model, run in names]
        return next((each for each in keys[1:] if self._hash(each) in self._joined_cases), keys[0])


def standing_amendments(study: Study) -> list[StoredEntry]:
    return stored(study, "kind = 'amend' AND NOT undone")


def amended(study: Study) -> Amended:
    joined = study.column(
        """SELECT key FROM history h CROSS JOIN history_keys k ON k.entry = h.id AND k.kind = 'case'
        WHERE h.kind = 'amend' AND NOT undone"""
    )
    return Amended(standing_amendments(study), study.secret, set(joined))


def former_names(study: Study, field: str) -> dict[str, str]:
    """The present name for each former one."""
    renames = stored(study, "kind = 'amend' AND NOT undone AND json_extract(details, '$.field') = ?", [field])
    return Amended(renames, study.secret).former[field]
