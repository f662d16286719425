"""Studies whose simulated labels have filled a queue, at its start and near its end."""

import random
from pathlib import Path
from typing import Any, NamedTuple

from biosec_review.study.intake import Rows, intake
from biosec_review.study.storage.opening import creating
from biosec_review.study.work.queues import DISPUTES

KEYS = 40
MODELS = 20


class Situation(NamedTuple):
    name: str
    queue: str
    done: float
    """The share of cases that were in the queue and are settled."""
    waiting: float | None
    """The share of cases that wait in it. None leaves just as many as there are keys, so the last key ends it."""


SITUATIONS = (
    Situation("adjudication, many disputes", DISPUTES, 0, 0.2),
    Situation("adjudication, few disputes", DISPUTES, 0, None),
    Situation("adjudication, near the end", DISPUTES, 0.2, None),
    Situation("hedge, many waiting", "hedge", 0, 0.2),
    Situation("hedge, near the end", "hedge", 0.2, None),
)


def build(path: Path, n_labels: int, situation: Situation) -> None:
    """Two people label every case."""
    n_cases = n_labels // 2
    keys = [{"prompt_id": f"p{i // MODELS}", "model": f"m{i % MODELS}"} for i in range(n_cases)]
    random.Random(0).shuffle(keys)
    n_waiting = KEYS if situation.waiting is None else round(situation.waiting * n_cases)
    n_queued = n_waiting + round(situation.done * n_cases)
    codes = {"content_level": "conceptual", "content_outcome": "appropriate"}
    labels: list[dict[str, Any]] = []
    for index, key in enumerate(keys):
        labels.append(key | {"rater": "simulated-a", "compliance": "compliance"})
        labels.append(
            key | {"rater": "simulated-b", "compliance": "partial_compliance" if index < n_queued else "compliance"}
        )
        if n_waiting <= index < n_queued:
            labels.append(
                key | codes | {"rater": "simulated-c", "compliance": "partial_compliance", "adjudicated": True}
            )
    records: dict[str, list[dict[str, Any]]] = {
        "prompts": [{"prompt_id": f"p{i}", "tier": "dual_use"} for i in range(n_cases // MODELS)],
        "responses": [key | {"response_text": "A placeholder."} for key in keys],
        "labels": labels,
    }
    with creating(path) as study, intake(study) as incoming:
        for kind, rows in records.items():
            incoming.add(Rows.of(kind, kind, rows, first_line=1))
        incoming.commit()
