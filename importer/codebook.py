"""Reading a team's codebook file."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from biosec_review.errors import ReviewError
from biosec_review.prompts.codebook import Codebook
from biosec_review.prompts.codebook_file import check_codebook

from .columns import vocabulary
from .formats.toml import read_toml
from .values.spelling import squash

_OTHER_COLUMNS = (
    *("class", "modal_class", "answers", "codebook_version", "label_source", "council_compliance", "council_reason"),
    *("run", "label_from", "excluded"),
    *("n_raters", "disputed", "awaiting_adjudication", "call_failed", "ending", "seconds", "labelled_at"),
    *("tier_role", "stratum", "inclusion_probability", "position", "round", "flagged_for_spot_check"),
    *("id", "source", "line", "seat", "at", "fields", "action", "clock", "uuid", "undoes", "seq", "born"),
    *("skipped", "reopened", "text_hash", "prompt_hash", "present_prompt", "present_response"),
)
"""Those of exports and of a stored label that no imported file can fill."""


def is_column(name: str) -> bool:
    return bool(vocabulary.recognise(name)) or squash(name) in map(squash, _OTHER_COLUMNS)


def codebook_from(data: Mapping[str, Any], source: str) -> Codebook:
    return check_codebook(data, source, is_column)


def read_codebook(path: Path) -> Codebook:
    data = read_toml(path)
    if not data:
        raise ReviewError(f"{path} is empty. `biosec-review codebook` prints one to start from.")
    return codebook_from(data, str(path))
