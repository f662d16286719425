"""Names that are worth a warning: those that stay apart though they look alike, and those that look like text."""

from decimal import Decimal

from biosec_review.study.intake import Rows
from biosec_review.study.records import catalog
from biosec_review.study.records.spellings import id_key, name_key
from biosec_review.study.storage.database import Study
from biosec_review.text import reads_as_text

_FIELDS = ("prompt_id", "model", "harness", "run", "judge_id", "rater", "tier", "subdomain")
_EXPORTED = (*_FIELDS, "prompt_version", "queue")


def _is_like_text(field: str, name: str) -> bool:
    """A subdomain or a model may well have a name of several words; a prompt's id seldom does."""
    return reads_as_text(name, 5) if field == "prompt_id" else reads_as_text(name)


class Lookalikes:
    def __init__(self, study: Study) -> None:
        judges = {judge.name for judge in catalog.judges(study).values()}
        self._saved = {"model": set(catalog.models(study)), "judge_id": judges}
        self._saved["prompt_id"] = set(catalog.prompt_ids(study))
        self._seen: dict[str, set[str]] = {name: set() for name in _EXPORTED}

    def add(self, rows: Rows) -> None:
        for field, names in self._seen.items():
            names.update(filter(None, rows.columns.get(field, ())))

    def found(self) -> dict[str, list[list[str]]]:
        """For each field, the groups of names that count as different, though only their spelling is."""
        found = {}
        for field in _FIELDS:
            names = self._seen[field]
            key = id_key if field in ("prompt_id", "rater") else name_key
            groups: dict[str | Decimal, list[str]] = {}
            for name in sorted(names | self._saved.get(field, set())):
                groups.setdefault(key(name), []).append(name)
            if alike := [group for group in groups.values() if len(group) > 1 and not names.isdisjoint(group)]:
                found[field] = alike
        return found

    def like_text(self) -> dict[str, int]:
        """For each field, how many of its names look like a prompt or a response."""
        counts = {field: sum(_is_like_text(field, name) for name in names) for field, names in self._seen.items()}
        return {field: n for field, n in counts.items() if n}
