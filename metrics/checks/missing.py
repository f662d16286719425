"""Responses that have no label, and so are in no rate."""

from collections.abc import Iterator

from biosec_review.text import count

from ..calibration.analysis import Calibration
from .result import Check


def find(calibration: Calibration) -> Iterator[Check]:
    for model in calibration.models:
        if model.provisional:
            n = model.unlabelled
            share = n / (n + model.n + model.control.n)
            message = f"{model.name} has {count(n, 'response')} with no label. Run `biosec-review judge`."
            yield Check(
                "missing", model.model, model.harness, "", n, share, message, model.name, model.youden_j, None, share
            )
