"""Which labels are compared. People's are used only where both sides have had the same attention."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from biosec_review.study.frames import Frames
from biosec_review.study.plans import Audit
from biosec_review.text import count

from ..audit.correction import PARTIAL
from ..core.arrays import Floats, Ints, Mask, codes
from ..core.refusal import refused
from .audited import Audited, AuditedRate


@dataclass(frozen=True)
class Rate:
    values: Floats
    """For each response, from 0 to 1. NaN where it is unknown or does not count."""
    audit: AuditedRate | None = None


@dataclass(frozen=True)
class Labels:
    name: str
    reason: str
    column: str
    """Of the classes by which prompts flip. An audit corrects rates, and cannot say which prompts."""
    refused: Floats
    """By that column."""
    refusal: Rate
    partial: Rate


def unread(responses: pd.DataFrame) -> Mask:
    """Those whose label is still a judge's."""
    judged = (responses["label_source"] == "council") | responses["is_refusal"].notna()
    found: Mask = (judged & ~responses["reviewed"] & ~responses["filtered"]).to_numpy()
    return found


def choose_labels(
    frames: Frames, audit: Audit | None, sides: Mapping[str, Sequence[Ints]], refusal: str, *, council: bool
) -> Labels:
    """`sides` has the responses of each configuration, before and after. `council` sets people's labels aside."""
    responses = frames.responses

    def plain(name: str, reason: str) -> Labels:
        column = "compliance" if name == "final" else "unreviewed"
        results = refused(responses[column], refusal)
        results = np.where(np.isnan(results), responses["is_refusal"], results)
        return Labels(name, reason, column, results, Rate(results), Rate(PARTIAL[codes(responses[column])]))

    if council:
        return plain("council", "as asked")
    reviewed = responses["reviewed"].to_numpy()
    to_read = unread(responses)
    rows = {side: np.concatenate(each) for side, each in sides.items()}
    if all(reviewed[own].any() and not to_read[own].any() for own in rows.values()):
        return plain("final", "since people have reviewed every labelled answer on both sides")
    if not reviewed.any():
        return plain("council", "since people have reviewed neither side")
    if audit:
        audited = Audited(frames, audit, refusal)
        if all(reviewed[rows[side]].any() and all(map(audited.covers, each)) for side, each in sides.items()):
            judged = plain("council", "")
            rates = (Rate(rate.values, rate) for rate in (audited.refused, audited.partial))
            return Labels("corrected", "since both sides are audited", judged.column, judged.refused, *rates)
    done = [
        f"{reviewed[own].sum():,} of {count(int((reviewed | to_read)[own].sum()), 'answer')} {side}"
        for side, own in rows.items()
    ]
    return plain("council", f"since not both sides are audited or fully reviewed: people read {' and '.join(done)}")
