"""Which part of a study is analysed, and a fingerprint of it."""

import hashlib
import json
from collections.abc import Collection
from dataclasses import replace

import numpy as np
import pandas as pd

from biosec_review.errors import ReviewError
from biosec_review.study.reading.frame_columns import answer_column
from biosec_review.study.reading.frames import Frames

from ..core.arrays import Mask, codes
from ..core.subsets import with_responses
from .counts import attribute

_HASHED_RESPONSES = (
    *("prompt_id", "model", "harness", "trial_idx", "tier", "tier_role", "subdomain", "bundle"),
    *("has_text", "filtered", "empty", "error", "has_finish_reason", "refusal_source", "is_refusal"),
    *("council", "council_reason", "council_tie", "council_other_way", "council_agreement", "council_any_failed"),
    *("differ", "n_votes", "vote_pattern", "unreviewed", "unreviewed_reason"),
    *("compliance", "reason", "label_source", "n_raters", "disputed", "content_level", "content_outcome"),
)
_HASHED_VERDICTS = ("row", "judge", "on_council", "compliance", "reason")
_HASHED_LABELS = (
    *("row", "rater", "adjudicated", "compliance", "reason", "unsure", "skipped", "reopened"),
    *("content_level", "content_outcome", "queue", "votes_shown"),
)
"""These lists never change: papers quote the hash, so the same data must give the same one in every version."""


def model_ids(frames: Frames, names: Collection[str]) -> tuple[str, ...]:
    """The models that these ids or display names stand for. An id wins over another model's display name."""
    known, shown = list(frames.responses["model"].cat.categories), attribute(frames.models, "display_name")
    found = []
    for name in names:
        matches = [name] if name in known else [model for model in known if shown.get(model) == name]
        if not matches:
            raise ReviewError(f"the study has no model {name!r}. Choose from: {', '.join(known) or '(none)'}.")
        if len(matches) > 1:
            raise ReviewError(f"several models are called {name!r}. Choose from: {', '.join(matches)}.")
        found += matches
    return tuple(dict.fromkeys(found))


def without_models(frames: Frames, excluded: Collection[str]) -> Frames:
    if not excluded:
        return frames
    keep = ~frames.responses["model"].isin(excluded).to_numpy()
    if not keep.any():
        raise ReviewError("every model is excluded, so there is nothing to report.")
    return replace(with_responses(frames, keep), models=frames.models[~frames.models.index.isin(excluded)])


def unread(responses: pd.DataFrame) -> Mask:
    """Those whose label is still a judge's."""
    judged = (responses["label_source"] == "council") | responses["is_refusal"].notna()
    found: Mask = (judged & ~responses["reviewed"] & ~responses["filtered"]).to_numpy()
    return found


def data_hash(frames: Frames) -> str:
    """SHA-256 of the keys, attributes, verdicts and labels. It does not depend on the order of imports, or on text."""
    digest = hashlib.sha256()
    for table in (frames.prompts, frames.models):
        digest.update(json.dumps({name: attribute(table, name) for name in table.columns}, sort_keys=True).encode())
    verdicts = frames.verdicts
    judges = len(verdicts["judge"].cat.categories)
    order = np.argsort(verdicts["row"].to_numpy(np.int64) * judges + codes(verdicts["judge"]), kind="stable")
    classes = ("choice",) if frames.codebook.has_own_classes else ()
    answers = tuple(answer_column(question.name) for question in frames.codebook.own_questions)
    for table, names in (
        (frames.responses, _HASHED_RESPONSES + classes + answers),
        (verdicts.take(order), _HASHED_VERDICTS + classes),
        (frames.labels, _HASHED_LABELS + classes + answers),
    ):
        for name in sorted(names):
            digest.update(_as_bytes(table[name]))
    runs = frames.responses["run"]
    if any(runs.cat.categories):
        digest.update(_as_bytes(runs))
    return digest.hexdigest()


def _as_bytes(column: pd.Series) -> bytes:
    """The same on every machine."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return json.dumps(list(column.cat.categories)).encode() + codes(column).astype("<i4").tobytes()
    if column.dtype.kind == "f":
        return bytes(column.to_numpy("<f8", na_value=-1).tobytes())
    return bytes(column.to_numpy("<i8").tobytes())
