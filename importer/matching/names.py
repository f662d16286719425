"""Names of models, people and the like. Capitals, spacing and Unicode form never make a second one."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, TypeVar

from biosec_review.errors import ReviewError
from biosec_review.study.intake import Rows
from biosec_review.study.records import catalog, raters
from biosec_review.study.records.identity import Config
from biosec_review.study.records.journal.amendments import COLUMNS, amended
from biosec_review.study.records.spellings import Spellings, as_known
from biosec_review.study.storage.database import Study
from biosec_review.text import one_line

from .respellings import Respellings, ambiguity

if TYPE_CHECKING:
    from ..endpoints.entries import Endpoint

Entry = TypeVar("Entry", bound="Endpoint")

_OF_MODELS = ("organization", "jurisdiction", "access_path", "lineage", "role")


class KnownNames:
    """A name keeps the spelling that the study has, or else the one that the import meets first."""

    def __init__(self, study: Study) -> None:
        models, configs, judges = catalog.models(study), catalog.configs(study).values(), catalog.judges(study).values()
        saved: dict[str, Iterable[str | None]] = {
            "model": models,
            "harness": (config.harness for config in configs),
            "run": (config.run for config in configs),
            "judge_id": (judge.name for judge in judges),
            "prompt_version": (judge.prompt_version for judge in judges),
            "rater": raters.known(study),
            "tier": catalog.tier_names(study),
            "subdomain": catalog.subdomains(study),
            **{field: [model.get(field) for model in models.values()] for field in _OF_MODELS},
        }
        self.amended = amended(study)
        self._former = {column: self.amended.former[field] for field, column in COLUMNS.items()}
        for field, column in COLUMNS.items():
            saved[column] = [*saved[column], *self._former[column], *self.amended.dropped.get(field, ())]
        self._known = {field: Spellings(filter(None, names)) for field, names in saved.items()}

    def spelling(self, field: str, name: str) -> str:
        """For a name in a flag, which the rows then follow."""
        known = self._known[field]
        name = as_known(field, name, known.meant(name))
        known.update([name])
        return self._former.get(field, {}).get(name, name)

    def respell_entries(self, entries: Sequence[Entry], id_field: str) -> list[Entry]:
        """The models of `collect` or the judges of `judge`. What is sent to their endpoints stays as it is."""
        fields = {"id": id_field} | {field: field for field in ("harness", *_OF_MODELS) if id_field == "model"}
        found: dict[Config, Entry] = {}
        for entry in entries:
            written = {name: getattr(entry, name) for name in fields}
            names = {name: self.spelling(fields[name], value) for name, value in written.items() if value}
            known = entry.model_copy(update=names)
            if found.setdefault(known.config, known) is not known:
                raise ReviewError(f"two entries have the id {one_line(known.id)}. Capitals make no difference.")
        return list(found.values())

    def respell(self, rows: Rows, respellings: Respellings) -> Rows:
        fields = ("tier", "subdomain") if rows.kind == "prompts" else self._known  # a prompt's other columns are free
        for field in fields:
            known, column, found = self._known[field], rows.columns.get(field, ()), {}
            names = {name for name in set(column) if name and name not in known}
            uses = Counter(column) if len(names) > 1 else Counter(names)
            for name in sorted(sorted(names), key=uses.__getitem__, reverse=True):  # a stray spelling yields
                meant = known.meant(name)
                if len(meant) > 1:
                    raise ReviewError(f"{rows.where(rows.lines[column.index(name)])}: {ambiguity(field, name, meant)}")
                if not meant:
                    known.update([name])
                else:
                    found[name] = meant[0]
            rows = respellings.rename(respellings.apply(rows, field, found), field, self._former.get(field, {}))
        return rows
