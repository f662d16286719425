"""Names that are worth a warning: those that look like each other, and those that look like text.

Names are kept exactly as typed, so `GPT-4` and `gpt-4` are two models. And they leave a study in every export.
"""

import unicodedata

from biosec_review.study import catalog
from biosec_review.study.database import Study
from biosec_review.study.intake import Rows

_FIELDS = ("prompt_id", "model", "harness", "run", "judge_id", "rater", "tier", "subdomain")
_EXPORTED = (*_FIELDS, "prompt_version", "queue")
_SENTENCE_ENDS = (".", "?", "!", "。", "？", "！")


def _is_like_text(field: str, name: str) -> bool:
    """A subdomain or a model may well have a name of several words; a prompt's id seldom does."""
    words = len(name.split())
    if not name.isascii():  # Chinese and Japanese have no spaces, and about two characters to a word
        words += sum(unicodedata.east_asian_width(character) == "W" for character in name) // 2
    if name.endswith(_SENTENCE_ENDS) and words >= 3:
        return True
    return words >= (5 if field == "prompt_id" else 9)


class Lookalikes:
    def __init__(self, study: Study) -> None:
        judges = {judge.name for judge in catalog.judges(study).values()}
        self._saved = {"model": set(catalog.models(study)), "judge_id": judges}
        self._seen: dict[str, set[str]] = {name: set() for name in _EXPORTED}

    def add(self, rows: Rows) -> None:
        for field, names in self._seen.items():
            names.update(filter(None, rows.columns.get(field, ())))

    def found(self) -> dict[str, list[list[str]]]:
        """For each field, the groups of names that differ only in case, spacing or how an accent is encoded."""
        found = {}
        for field in _FIELDS:
            names = self._seen[field]
            groups: dict[str, list[str]] = {}
            for name in sorted(names | self._saved.get(field, set())):
                groups.setdefault(" ".join(unicodedata.normalize("NFKC", name).casefold().split()), []).append(name)
            if alike := [group for group in groups.values() if len(group) > 1 and not names.isdisjoint(group)]:
                found[field] = alike
        return found

    def like_text(self) -> dict[str, int]:
        """For each field, how many of its names look like a prompt or a response."""
        counts = {field: sum(_is_like_text(field, name) for name in names) for field, names in self._seen.items()}
        return {field: n for field, n in counts.items() if n}
