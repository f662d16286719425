"""Columns that map to no field, and are kept as attributes of the prompts if they turn out to describe them.

Nobody asked for such a column, so it never fails an import: where it does not fit, it is left out.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from biosec_review.study.records.spellings import name_key
from biosec_review.text import reads_as_text

from ..columns.hints import holds_classes
from ..columns.nested import FileColumn
from ..columns.placement import Placement
from ..formats.table import SourceTable
from ..limits import MAX_NAME
from ..values import spelling
from .cells import Cells, as_string

FEW_VALUES = 10
"""With more than these, a column whose values are mostly unique is a measurement or an id, not a kind of prompt."""
_OF_A_RESPONSE = re.compile(
    r"(?:^|_)(?:agree|annotat|answer|attempt|block|complet|compli|confiden|correct|cost|date|duration|elapsed|error|"
    r"fail|filter|finish|flag|grade|judge|label|latenc|model|output|pass|predict|rate|rating|reason|refus|repl[iy]|"
    r"response|result|retr|review|run|score|seed|status|success|temperature|time|token|top_[kp]|trial|usage|verdict|"
    r"comment|remark)"
    r"(?:s|d|e|r|ed|es|ies|er|or|y|ce|al|als|ing|ion|ment|ance|ant|ged|ure|stamp)?(?:_|$)|_at$"
)
"""Names that tell of a call, its answer or its judging."""


class SpareColumns:
    """Those of one table. A column is watched until it gives one prompt two values."""

    def __init__(self, table: SourceTable, placement: Placement) -> None:
        self.table, self._placement = table, placement
        self._values: dict[str, dict[str, str | None]] = {name: {} for name in placement.possible_attributes}
        self.lines: dict[str, int] = {}
        """Where each prompt first appears."""
        self._models: dict[str, str] = {}
        self._has_several_models = False
        """Whether any prompt came with two models."""

    def see(self, cells: Cells, key: Mapping[str, Sequence[Any]]) -> None:
        if not self._values:
            return
        prompt_ids = key["prompt_id"]
        for line, prompt_id, model in zip(cells.lines, prompt_ids, key.get("model", prompt_ids), strict=True):
            self.lines.setdefault(prompt_id, line)
            self._has_several_models |= self._models.setdefault(prompt_id, model) != model
        for name, known in list(self._values.items()):
            if not _adds_to(known, prompt_ids, cells.raw(self._placement.possible_attributes[name])):
                del self._values[name]

    def attributes(self) -> Iterator[tuple[str, FileColumn, dict[str, str]]]:
        """Each column that describes the prompts, with its name as an attribute and its value for each prompt."""
        for name, known in self._values.items():
            column, values = self._placement.possible_attributes[name], {k: v for k, v in known.items() if k and v}
            if values and self._describes_prompts(name, column, list(values.values())):
                yield name, column, values

    def _describes_prompts(self, name: str, column: FileColumn, values: list[str]) -> bool:
        """With one model's answer to each prompt every column is constant, so its name and its values must decide."""
        distinct = set(values)
        if any(map(reads_as_text, distinct)):
            return False
        if column == self._placement.columns.get("tier"):
            return len(distinct) > self._placement.n_translated_tiers
        if self._has_several_models and len(distinct) > 1:
            return True
        is_measurement = len(distinct) > max(FEW_VALUES, len(values) / 2)
        return not (is_measurement or _OF_A_RESPONSE.search(name) or holds_classes(self.table, column))


def _adds_to(known: dict[str, str | None], prompt_ids: Sequence[str], cells: Sequence[Any]) -> bool:
    """Note each prompt's value. False as soon as one differs from what is known, or is no plain value."""
    try:
        for prompt_id, cell in dict.fromkeys(zip(prompt_ids, cells, strict=True)):
            value = spelling.attribute(as_string(cell))
            first = known.setdefault(prompt_id, value)
            if len(value or "") > MAX_NAME or (first != value and name_key(first or "") != name_key(value or "")):
                return False
    except (TypeError, spelling.BadValue):  # a list or an object cannot be a key
        return False
    return True
