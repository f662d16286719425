"""Which responses and labels count towards agreement."""

from dataclasses import replace

import numpy as np
import pandas as pd

from biosec_review.study.reading.frames import Frames
from biosec_review.study.work.spot_checks import CHECK

from ..core.subsets import with_responses


def counted(frames: Frames) -> Frames:
    """Each text once where the study shares labels, by the response that has most votes, and no spot check."""
    frames = replace(frames, labels=_sampled(frames.labels), blind_labels=_sampled(frames.blind_labels))
    responses = frames.responses
    texts = responses["text_group"].to_numpy()
    if (texts == responses["case_id"].to_numpy()).all():
        return frames
    most_votes_first = np.lexsort((responses["council"].isna(), -responses["n_votes"]))
    keep = np.zeros(len(responses), bool)
    keep[most_votes_first[np.unique(texts[most_votes_first], return_index=True)[1]]] = True
    return with_responses(frames, keep)


def _sampled(labels: pd.DataFrame) -> pd.DataFrame:
    """Spot checks measure a rater. They are on adjudicated cases, which are no sample of the study."""
    return labels.assign(queue=labels["given_in"])[labels["given_in"] != CHECK]
