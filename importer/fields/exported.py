"""Our own exports, back from a spreadsheet that may have turned the identifier `007` into `7`."""

from collections.abc import Sequence
from typing import Any

from biosec_review.study.intake.labels import mark_exported
from biosec_review.study.records import cases
from biosec_review.study.records.identity import Key
from biosec_review.study.records.journal.amendments import amended
from biosec_review.study.storage.database import Study

from ..columns.nested import find_column
from ..values.spelling import CASE_ID
from .cells import Cells
from .judgements import Columns


def _typed(key: Columns, size: int) -> list[tuple[Any, ...]]:
    return list(zip(*(key.get(name, [None] * size) for name in Key._fields), strict=True))


def _whole(typed: tuple[Any, ...]) -> Key:
    prompt_id, model, harness, trial, run = typed
    return Key(prompt_id or "", model or "", harness or "", trial or 0, run or "")


def restore_keys(study: Study, cells: Cells, key: Columns) -> tuple[Columns, int]:
    """The key columns, with the key of a row's `case_id` wherever its own has been spoiled, and how many those are."""
    id_of = amended(study).case_id

    def vouched(typed: tuple[Any, ...], written: str | None) -> Key | None:
        match, own = CASE_ID.fullmatch(written or ""), _whole(typed)
        if not match or int(match[1], 16) == id_of(own):
            return own if match else None
        exported = cases.key_of(study, int(match[1], 16))
        # A key that the study knows stands, as in a row copied to label another case, unless 7 and 007 are both there.
        if exported and (all(map(_could_be, typed, exported)) or not cases.key_of(study, id_of(own))):
            return exported
        return None

    pairs = list(zip(_typed(key, len(cells.lines)), cells.convert("case_id"), strict=True))
    found = {pair: vouched(*pair) for pair in dict.fromkeys(pairs)}
    cells.forgive({at for at in cells.bad if found[pairs[at]]})
    keys = [found[pair] or _whole(pair[0]) for pair in pairs]
    for at, whole in enumerate(keys):
        if not (whole.prompt_id and whole.model) and at not in cells.bad:
            cells.complain(at, "the study has no case with this case_id, and the row has no prompt_id and model")
    written = [at for at, name in enumerate(Key._fields) if name in key]
    pairs_of_keys = zip(keys, (_whole(typed) for typed, _ in pairs), strict=True)
    restored = sum(any(new[at] != old[at] for at in written) for new, old in pairs_of_keys)
    columns: Columns = dict(zip(Key._fields, zip(*keys, strict=True), strict=True))
    if "run" not in key and not any(columns["run"]):
        del columns["run"]
    return columns, restored


def mark_labels(study: Study, cells: Cells, columns: Columns, wanted: Sequence[int]) -> None:
    """Tell the study which labels come from its export, where a blank cell means something. In a plan it does not."""
    if cells.is_plan:
        return
    size, now = len(cells.lines), amended(study)
    keys, written = _typed(columns, size), cells.convert("case_id")
    stamp = find_column(cells.table.columns, "labelled_at")
    times = cells.raw(stamp) if stamp else [None] * size
    rulings = columns.get("adjudicated", [False] * size)
    rows = [
        (
            now.case_id(_whole(keys[at])),
            "" if rulings[at] else now.present("rater", columns["rater"][at]),
            str(times[at]),
        )
        for at in wanted
        if at not in cells.bad and CASE_ID.fullmatch(written[at] or "")
    ]
    mark_exported(study, rows, list(columns))


def _could_be(typed: Any, exported: Any) -> bool:
    try:
        return bool(typed in (None, exported) or float(typed.replace(",", ".")) == float(exported))
    except (ValueError, AttributeError):
        return False
