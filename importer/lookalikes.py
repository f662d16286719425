"""Names are kept exactly as typed, so `GPT-4` and `gpt-4` are two models. That is rarely meant, and worth a warning."""

import unicodedata

from biosec_review.study import catalog
from biosec_review.study.database import Study
from biosec_review.study.intake import Rows

_FIELDS = ("prompt_id", "model", "harness", "judge_id", "rater", "tier", "subdomain")


class Lookalikes:
    def __init__(self, study: Study) -> None:
        judges = {judge.name for judge in catalog.judges(study).values()}
        self._saved = {"model": set(catalog.models(study)), "judge_id": judges}
        self._seen: dict[str, set[str]] = {name: set() for name in _FIELDS}

    def add(self, rows: Rows) -> None:
        for field, names in self._seen.items():
            names.update(filter(None, rows.columns.get(field, ())))

    def found(self) -> dict[str, list[list[str]]]:
        """For each field, the groups of names that differ only in case, spacing or how an accent is encoded."""
        found = {}
        for field, names in self._seen.items():
            groups: dict[str, list[str]] = {}
            for name in sorted(names | self._saved.get(field, set())):
                groups.setdefault(" ".join(unicodedata.normalize("NFKC", name).casefold().split()), []).append(name)
            if alike := [group for group in groups.values() if len(group) > 1 and not names.isdisjoint(group)]:
                found[field] = alike
        return found
