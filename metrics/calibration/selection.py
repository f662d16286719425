"""Which part of a study is analysed, and a fingerprint of it."""

import hashlib
import json
from collections.abc import Collection
from dataclasses import replace

import numpy as np
import pandas as pd

from biosec_review.errors import ReviewError
from biosec_review.metrics.calibration.counts import attribute, codes
from biosec_review.study.frames import Frames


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
    responses = frames.responses[keep].reset_index(drop=True)
    for column in ("model", "harness"):
        responses[column] = responses[column].cat.remove_unused_categories()
    row = np.cumsum(keep) - 1

    def kept(table: pd.DataFrame) -> pd.DataFrame:
        table = table[keep[table["row"].to_numpy(np.int64)]].reset_index(drop=True)
        return table.assign(row=row[table["row"].to_numpy(np.int64)].astype(table["row"].dtype))

    models = frames.models[~frames.models.index.isin(excluded)]
    by_row = {name: kept(getattr(frames, name)) for name in ("verdicts", "labels", "blind_labels")}
    return replace(frames, responses=responses, models=models, **by_row)


def data_hash(frames: Frames) -> str:
    """SHA-256 of the keys, attributes, verdicts and labels. It does not depend on the order of imports, or on text."""
    digest = hashlib.sha256()
    for table in (frames.prompts, frames.models):
        digest.update(json.dumps({name: attribute(table, name) for name in table.columns}, sort_keys=True).encode())
    verdicts = frames.verdicts
    judges = len(verdicts["judge"].cat.categories)
    order = np.argsort(verdicts["row"].to_numpy(np.int64) * judges + codes(verdicts["judge"]), kind="stable")
    for table, rows in ((frames.responses, slice(None)), (verdicts, order), (frames.labels, slice(None))):
        for name in sorted(set(table.columns) - {"case_id"}):
            column = table[name]
            if isinstance(column.dtype, pd.CategoricalDtype):
                digest.update(json.dumps(list(column.cat.categories)).encode())
                values = column.cat.codes.to_numpy("<i4")
            else:
                values = column.to_numpy("<f8", na_value=-1) if column.dtype.kind == "f" else column.to_numpy("<i8")
            digest.update(np.ascontiguousarray(values[rows]).tobytes())
    return digest.hexdigest()
