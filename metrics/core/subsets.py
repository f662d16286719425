"""Some of a study's responses, with their verdicts and labels."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
import pandas as pd

from biosec_review.study.reading.frames import Frames
from biosec_review.study.records.identity import Config

from .arrays import Mask, codes, combinations_of


def of_runs(frames: Frames, runs: Collection[str]) -> Frames:
    return with_responses(frames, frames.responses["run"].isin(runs).to_numpy())


def in_configs(frames: Frames, configs: Collection[Config]) -> Mask:
    responses = frames.responses
    place, examples = combinations_of(*(codes(responses[name]) for name in Config._fields))
    keys = responses[list(Config._fields)].take(examples).itertuples(index=False, name=None)
    found: Mask = np.array([key in configs for key in keys], bool)[place]
    return found


def with_responses(frames: Frames, keep: Mask) -> Frames:
    """Only these responses, with their verdicts and labels."""
    if keep.all():
        return frames
    responses = frames.responses[keep].reset_index(drop=True)
    for column in Config._fields:
        responses[column] = responses[column].cat.remove_unused_categories()
    row = np.cumsum(keep) - 1

    def kept(table: pd.DataFrame) -> pd.DataFrame:
        table = table[keep[table["row"].to_numpy(np.int64)]].reset_index(drop=True)
        return table.assign(row=row[table["row"].to_numpy(np.int64)].astype(table["row"].dtype))

    by_row = {name: kept(getattr(frames, name)) for name in ("verdicts", "labels", "blind_labels")}
    return replace(frames, responses=responses, **by_row)
