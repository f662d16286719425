"""Which responses and labels count towards agreement."""

from dataclasses import replace

import numpy as np
import pandas as pd

from biosec_review.study.frames import Frames
from biosec_review.study.spot_checks import CHECK

from ..calibration.selection import only_rows


def counted(frames: Frames) -> Frames:
    """Each text once, where the study shares labels, and no label that was asked for as a check on its rater.

    Those are on adjudicated cases, which are no sample of anything.
    """
    responses = frames.responses
    texts = responses["text_group"].to_numpy()

    def sampled(labels: pd.DataFrame) -> pd.DataFrame:
        if labels["shared"].any():  # a copy takes the queue in which its label was given
            same = [texts[labels["row"].to_numpy(np.int64)], labels["rater"].cat.codes, labels["adjudicated"]]
            labels = labels.assign(queue=labels["queue"].mask(labels["shared"]).groupby(same).transform("first"))
        return labels[labels["queue"] != CHECK]

    frames = replace(frames, labels=sampled(frames.labels), blind_labels=sampled(frames.blind_labels))
    if (texts == responses["case_id"].to_numpy()).all():
        return frames
    most_votes_first = np.lexsort((responses["council"].isna(), -responses["n_votes"]))
    keep = np.zeros(len(responses), bool)
    keep[most_votes_first[np.unique(texts[most_votes_first], return_index=True)[1]]] = True
    return only_rows(frames, keep)
