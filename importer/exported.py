"""Our own exports, back from a spreadsheet that may have turned the identifier `007` into `7`."""

from collections.abc import Sequence
from typing import Any

from biosec_review.importer.cells import CASE_ID
from biosec_review.importer.judgements import Columns
from biosec_review.study import cases
from biosec_review.study.database import Study
from biosec_review.study.identity import Key, case_ids


def restore_keys(study: Study, key: Columns, written_ids: Sequence[str | None]) -> tuple[Columns, int]:
    """The key columns, with the key of a row's `case_id` wherever its own has been spoiled, and how many those are."""
    size, id_of = len(written_ids), case_ids(study.secret)
    harnesses, trials = key.get("harness", [""] * size), key.get("trial_idx", [0] * size)
    typed = [
        Key(prompt_id or "", model or "", harness or "", trial or 0)
        for prompt_id, model, harness, trial in zip(key["prompt_id"], key["model"], harnesses, trials, strict=True)
    ]

    def meant(own: Key, written: str | None) -> Key:
        match = CASE_ID.fullmatch(written or "")
        if not match or int(match[1], 16) == id_of(own):
            return own
        exported = cases.key_of(study, int(match[1], 16))
        # A key that the study knows stands, as in a row copied to label another case, unless 7 and 007 are both there.
        if exported and (all(map(_same_number, own, exported)) or not cases.key_of(study, id_of(own))):
            return exported
        return own

    pairs = list(zip(typed, written_ids, strict=True))
    found = {pair: meant(*pair) for pair in dict.fromkeys(pairs)}
    keys = list(map(found.__getitem__, pairs))
    restored = sum(new != old for new, old in zip(keys, typed, strict=True))
    return dict(zip(Key._fields, zip(*keys, strict=True), strict=True)) if restored else key, restored


def _same_number(typed: Any, exported: Any) -> bool:
    try:
        return bool(typed == exported or float(typed.replace(",", ".")) == float(exported))
    except (ValueError, AttributeError):
        return False
