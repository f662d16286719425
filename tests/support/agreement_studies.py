"""Studies written as tables of cases by raters."""

from pathlib import Path

import pytest

from biosec_review.metrics.agreement import measure_agreement
from biosec_review.study.reading.frames import load_frames
from biosec_review.study.storage.opening import open_study


def close(value):
    return pytest.approx(value, abs=1e-9)


def _records(rows, field, prefix, first, common):
    """A row for each case and a cell for each rater: a class, a dict of fields, or None for no rating."""
    return [
        {"prompt_id": f"p{i}", "model": "m", field: f"{prefix}-{'abcde'[j]}", **common}
        | (cell if isinstance(cell, dict) else {"compliance": cell})
        for i, row in enumerate(rows, first)
        for j, cell in enumerate(row)
        if cell is not None
    ]


def labels(rows, first=0, **common):
    return _records(rows, "rater", "rater", first, common)


def verdicts(rows, first=0, **common):
    return _records(rows, "judge_id", "judge", first, common)


def results(fractions, first=0, model="m", **common):
    return [
        {
            "prompt_id": f"p{i}",
            "model": model,
            "modal_compliance": "compliance",
            "compliance_agreement": share,
            **common,
        }
        for i, share in enumerate(fractions, first)
    ]


def frames(path="review.db"):
    with open_study(Path(path)) as study:
        return load_frames(study)


def measured(**options):
    return measure_agreement(frames(), **{"resamples": 200, **options})
