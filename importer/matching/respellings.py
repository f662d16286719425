"""The names and ids of one file that were read as others."""

import glob
import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from biosec_review.study.intake import Rows
from biosec_review.study.intake.amended_rows import renamed_sentence
from biosec_review.study.records.spellings import could_be
from biosec_review.text import one_line, some


class Respellings:
    def __init__(self) -> None:
        self._taken: dict[str, dict[str, str]] = {}
        self._renamed: dict[str, None] = {}

    def apply(self, rows: Rows, field: str, meant: Mapping[str, str]) -> Rows:
        """The rows, with each name that `meant` has in the place of the one written."""
        if not meant or field not in rows.columns:
            return rows
        self._taken.setdefault(field, {}).update(meant)
        return with_names(rows, field, meant)

    def rename(self, rows: Rows, field: str, former: Mapping[str, str]) -> Rows:
        """The rows, with the present name in the place of each that an amendment has changed."""
        if not former or not (found := sorted(former.keys() & set(rows.columns.get(field, ())))):
            return rows
        self._renamed |= {renamed_sentence(field.removesuffix("_id"), name, former[name]): None for name in found}
        return with_names(rows, field, former)

    def notes(self) -> Iterator[str]:
        yield from self._renamed
        for field, meant in self._taken.items():
            pairs = [f"'{one_line(written, 60)}' as '{one_line(name, 60)}'" for written, name in meant.items()]
            yield f"Read {field} {some(pairs, 3)}: only the spelling differs."


def with_names(rows: Rows, field: str, meant: Mapping[str, str]) -> Rows:
    column = rows.columns[field]
    return replace(rows, columns={**rows.columns, field: list(map(meant.get, column, column))})


def ambiguity(field: str, written: str, meant: Sequence[str]) -> str:
    flag = shlex.quote(f"{field}:{glob.escape(written)}={min(meant)}")
    return f"{could_be(field, written, meant)}. Say which, as in --value {one_line(flag)}."
