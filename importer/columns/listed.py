"""A list of verdicts or labels inside each row, as in `judges: [{judge, verdict}, ...]`."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from biosec_review.prompts.codebook import Codebook

from ..formats.table import SourceTable, Unplaced
from . import vocabulary
from .nested import EACH, FileColumn, first_cells, unpacked


class Listed(NamedTuple):
    column: FileColumn
    """The list."""
    columns: dict[str, FileColumn]
    """Each field, with its path inside an item."""

    @property
    def role(self) -> str:
        return "judge" if "judge_id" in self.columns else "rater"


def find_lists(
    table: SourceTable, mapped: Mapping[str, FileColumn], spare: Sequence[FileColumn], book: Codebook
) -> list[Listed]:
    """The lists that `--map` reaches into, and the spare columns whose items name a class and who gave it."""
    asked: dict[FileColumn, dict[str, FileColumn]] = {}
    for name, column in mapped.items():
        cut = column.path.index(EACH)
        whole = FileColumn(column.name.rpartition(f".{EACH}")[0], column.position, column.path[:cut])
        if (
            name not in (*vocabulary.VERDICT, *vocabulary.LABEL, *vocabulary.own_fields(book))
            or not column.path[cut + 1 :]
        ):
            advice = (
                f" It reads a list of verdicts or labels, as in --map judge_id=judges.{EACH}.judge, "
                f"or of answers, as in --map response_text=outputs.{EACH}.text."
            )
            raise Unplaced(table.name, f"'{EACH}' cannot be used like this in --map {name}", advice)
        asked.setdefault(whole, {})[name] = FileColumn(column.name, 0, column.path[cut + 1 :])
    found = []
    for column in dict.fromkeys([*asked, *([] if table.only_text else spare)]):
        given = asked.get(column, {})
        columns = _members(table, column, bool(given), book) | given
        who = [name for name in ("judge_id", "rater") if name in given] or {"judge_id", "rater"} & columns.keys()
        if "compliance" in columns and len(who) == 1:
            wanted = vocabulary.judged_fields(book, by_judge="judge_id" in who)
            found.append(Listed(column, {name: columns[name] for name in wanted if name in columns}))
        elif given:
            flag = "compliance" if len(who) == 1 else "judge_id"
            cause = f"the items of '{column.name}' must each have a class, and either a judge_id or a rater"
            raise Unplaced(table.name, cause, f" Add --map '{flag}={column.name}.{EACH}.MEMBER'.")
    return found


def _members(table: SourceTable, column: FileColumn, in_text: bool, book: Codebook) -> dict[str, FileColumn]:
    """The fields for which one member of the items has the best claim."""
    if column.name in table.lists:
        return {name: FileColumn(f"{column.name}.{EACH}.{name}", 0, (name,)) for name in table.lists[column.name]}
    cells = first_cells(table, column)
    lists = (cell for cell in (map(unpacked, cells) if in_text else cells) if isinstance(cell, list))
    claims: dict[str, list[tuple[int, str]]] = {}
    for key in {key for items in lists for item in items if isinstance(item, dict) for key in item}:
        if found := vocabulary.recognise(key, book):
            claims.setdefault(found.field, []).append((found.rank, key))
    best = {name: [key for rank, key in ranked if rank == min(ranked)[0]] for name, ranked in claims.items()}
    return {
        name: FileColumn(f"{column.name}.{EACH}.{keys[0]}", 0, (keys[0],))
        for name, keys in best.items()
        if len(keys) == 1
    }
