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
    return _on_identical_texts(frame, cases).sort_values(["row", "adjudicated", "rater"], ignore_index=True)


def _on_identical_texts(labels: pd.DataFrame, cases: pd.DataFrame) -> pd.DataFrame:
    """Give each case the latest ruling on its text, and each rater's label on it, or else their latest on that text."""
    given = labels.astype({"case_id": np.int64}).merge(cases, on="case_id").rename(columns={"case_id": "given_on"})
    spread = given.merge(cases.rename_axis("row").reset_index(), on="text_group")
    shared = spread["given_on"] != spread["case_id"]
    rank = pd.DataFrame({"has_class": spread["compliance"].notna(), "is_own": ~shared & ~spread["adjudicated"]})
    spread = spread.assign(shared=shared, seat=spread["rater"].cat.codes.mask(spread["adjudicated"], -1))
    spread["given_in"] = spread["queue"]
    if shared.any():
        spread["queue"] = spread["queue"].cat.add_categories("shared").mask(shared, "shared")
    best_last = spread.loc[rank.sort_values(list(rank), kind="stable").index]
    columns = ["row", *labels.columns.drop("case_id"), "shared", "given_in"]
    return best_last.drop_duplicates(["row", "seat"], keep="last")[columns]
