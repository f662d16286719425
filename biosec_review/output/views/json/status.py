"""The study's status as JSON."""

from dataclasses import asdict
from typing import Any

from biosec_review.analysis.status import Status
from biosec_review.output.views.json.raters import NO_PACE, record_json


def status_json(status: Status) -> dict[str, Any]:
    data: dict[str, Any] = asdict(status) | {"checks": status.checks}
    del data["checked_models"]
    data["queues"] = {name: tally._asdict() for name, tally in status.queues.items()}
    for rater, source in zip(data["raters"], status.raters, strict=True):
        rater["plan"] = source.plan._asdict() if source.plan else None
        rater["notes"] = [] if source.seconds_per_case is not None else [NO_PACE]
    return data | {
        "by_rater": [record_json(record) for record in status.by_rater],
        "practice": {rater: score._asdict() for rater, score in status.practice.items()},
        "labels": sum(rater.labels + rater.adjudicated for rater in status.raters),
        "adjudicated": sum(rater.adjudicated for rater in status.raters),
        "stale_labels": sum(rater.stale for rater in status.raters),
    }
