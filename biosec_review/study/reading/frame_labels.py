"""People's labels as data frames."""

import json
from collections.abc import Sequence

import numpy as np
import pandas as pd

from biosec_review.prompts.codebook import CONTENT_CODES, names
from biosec_review.study.label_order import in_order_given
from biosec_review.study.reading.frame_columns import answer_column, typed_frame
from biosec_review.study.records import events
from biosec_review.study.records.votes_seen import LAST_BLIND, SIGHTED
from biosec_review.study.storage.database import Study
from biosec_review.study.work import codebooks

_LABELS = ("rater", "adjudicated", "compliance", "reason", "unsure", "skipped", "reopened", "queue")
CURRENT = """last_events e WHERE NOT stale AND NOT no_answer
    AND (compliance IS NOT NULL OR unsure OR skipped OR reopened)"""
BLIND = f"""last_events l CROSS JOIN event_rows e WHERE NOT l.stale AND NOT l.no_answer AND NOT l.adjudicated
    AND e.compliance IS NOT NULL AND e.seq = {LAST_BLIND}"""


def read_labels(study: Study, cases: pd.DataFrame, excluded: Sequence[str], source: str) -> pd.DataFrame:
    """`source` is `CURRENT` or `BLIND`, and `cases` has each response's `case_id` and `text_group`."""
    book = study.codebook
    columns = {name: f"e.{name}" for name in ("case_id", *_LABELS)}
    columns |= {"votes_shown": SIGHTED.format("e"), "choice": "coalesce(e.class, e.compliance)"}
    columns |= {answer_column(name): events.answer_sql("e", name) for name in CONTENT_CODES + names(book.own_questions)}
    found = study.tuples(
        f"""SELECT {", ".join(columns.values())} FROM {source}
        AND e.rater NOT IN (SELECT value FROM json_each(:excluded))
        ORDER BY {in_order_given("e")}""",
        {"examples": json.dumps(codebooks.example_cases(study)), "excluded": json.dumps(excluded)},
    )
    frame = typed_frame(found, list(columns), ("adjudicated", *events.FLAG_COLUMNS), book)
    return _on_identical_texts(frame, cases)


def _on_identical_texts(labels: pd.DataFrame, cases: pd.DataFrame) -> pd.DataFrame:
    """Give each case the latest ruling on its text, and each rater's label on it, or else their latest on that text.

    The result is sorted by row and then by rater, with a ruling last.
    """
    groups = cases["text_group"].to_numpy()
    given_on = pd.Index(cases["case_id"]).get_indexer(labels.pop("case_id"))
    given = pd.DataFrame({"label": np.arange(len(labels)), "group": groups[given_on]})[given_on >= 0]
    pairs = given.merge(pd.DataFrame({"row": np.arange(len(cases)), "group": groups}), on="group")
    label, row = pairs["label"].to_numpy(), pairs["row"].to_numpy()
    shared = given_on[label] != row
    is_ruling = labels["adjudicated"].to_numpy()[label]
    seat = np.where(is_ruling, len(labels), labels["rater"].array.codes.astype(np.int64)[label])
    has_class, is_own = labels["compliance"].notna().to_numpy()[label], ~shared & ~is_ruling
    best_last = np.lexsort((label, is_own, has_class, seat, row))
    place = (row * (len(labels) + 1) + seat)[best_last]
    best = best_last[np.diff(place, append=-1) != 0]
    spread = labels.take(label[best]).reset_index(drop=True)
    spread.insert(0, "row", row[best])
    spread["shared"], spread["given_in"] = shared[best], spread["queue"]
    if shared.any():
        spread["queue"] = spread["queue"].cat.add_categories("shared").mask(spread["shared"], "shared")
    return spread
