"""Audit plans as they are stored: the frozen strata, the drawn cases and who labels them."""

import json
import sqlite3
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from biosec_review.errors import StudyError
from biosec_review.study.records.journal import entries
from biosec_review.study.records.journal.changes import AUDIT_TABLES, noting
from biosec_review.study.records.journal.entries import Operation
from biosec_review.study.records.raters import INCLUDED
from biosec_review.study.storage.database import Study, now
from biosec_review.study.work.progress import pace
from biosec_review.study.work.rounds import cases_to_come, raters_of_rounds

CASE_COLUMNS = ("case_id", "plan", "position", "stratum", "inclusion_probability")
RATER_COLUMNS = ("rater", "case_id")
_MEMBER, _PREDICTION = np.dtype("<i8"), np.dtype("<f4")


class Overtaken(StudyError):
    """Another plan or round was saved first."""


class Frozen(NamedTuple):
    """What a round knew of one of its strata before it drew."""

    round: int
    """From 1. Fixed strata, where a study has them, are round 1."""
    band: int
    probability: float
    """Each member's chance of being drawn in this round."""
    predictions: NDArray[np.float32]
    """Each member's chance of being a refusal."""


class Stratum(NamedTuple):
    id: int
    name: str
    members: NDArray[np.int64]
    """Case ids in a random order that never changes. The drawn cases are its start."""
    frozen: Frozen | None
    """None for a fixed stratum, which several plans of an earlier release could share."""


@dataclass(frozen=True)
class Audit:
    """All of a study's plans. Each extends the one before, so together they are one sample."""

    plans: list[dict[str, Any]]
    """The settings of each draw, oldest first and numbered from 1: one `round` of a plan, which may be its only one."""
    strata: list[Stratum]
    cases: pd.DataFrame
    """`CASE_COLUMNS`, in order of position."""
    raters: pd.DataFrame
    """`RATER_COLUMNS`. In a fixed stratum, a case that had a label before its turn came has no rater."""

    @property
    def rounds(self) -> int:
        """How many have been drawn."""
        return max((stratum.frozen.round for stratum in self.strata if stratum.frozen), default=1)

    @property
    def plan_count(self) -> int:
        return sum(plan.get("round", 1) == 1 for plan in self.plans)

    @property
    def to_come(self) -> int:
        """The cases that later rounds will draw."""
        return cases_to_come(self.plans[-1])

    @property
    def target_width(self) -> float | None:
        return next((float(plan["target_width"]) for plan in reversed(self.plans) if plan.get("target_width")), None)

    def with_target(self, width: float | None) -> "Audit":
        return replace(self, plans=[*self.plans[:-1], {**self.plans[-1], "target_width": width}])


def load_audit(study: Study) -> Audit | None:
    with study.reading():
        plans = [json.loads(settings) for settings in study.column("SELECT settings FROM plans ORDER BY id")]
        if not plans:
            return None
        strata = [_stratum(row) for row in study.execute("SELECT * FROM plan_strata ORDER BY id")]
        cases = study.tuples(f"SELECT {', '.join(CASE_COLUMNS)} FROM plan_cases ORDER BY position").fetchall()
        # An excluded rater keeps a case until someone stands in, so that it is a gap and does not count as done.
        raters = study.tuples(
            f"""SELECT rater, case_id FROM plan_raters r WHERE {INCLUDED}
            OR NOT EXISTS (SELECT 1 FROM plan_raters WHERE case_id = r.case_id AND {INCLUDED})"""
        ).fetchall()
        plans[-1]["raters"] = raters_of_rounds(study, plans[-1])
    return Audit(
        plans,
        strata,
        pd.DataFrame(cases, columns=CASE_COLUMNS),
        pd.DataFrame(raters, columns=RATER_COLUMNS),
    )


def _stratum(row: sqlite3.Row) -> Stratum:
    frozen = None
    if row["round"]:
        frozen = Frozen(row["round"], row["band"], row["probability"], np.frombuffer(row["predictions"], _PREDICTION))
    return Stratum(row["id"], row["name"], np.frombuffer(row["members"], _MEMBER), frozen)


def _stored(stratum: Stratum) -> dict[str, Any]:
    row = {"id": stratum.id, "name": stratum.name, "members": stratum.members.astype(_MEMBER).tobytes()}
    if frozen := stratum.frozen:
        return row | frozen._asdict() | {"predictions": frozen.predictions.astype(_PREDICTION).tobytes()}
    return row


def save_plan(study: Study, audit: Audit) -> None:
    """Store the last plan or round of `audit`, whose earlier plans must be exactly those of the study."""
    number = len(audit.plans)
    cases = audit.cases[audit.cases["plan"] == number]
    raters = audit.raters[audit.raters["case_id"].isin(cases["case_id"])]
    settings = audit.plans[-1]
    with study.writing(), noting(study, entry := entries.entry_of(study, Operation("plan")), AUDIT_TABLES):
        entries.describe(study, entry, cases=len(cases), round=settings.get("round"), rounds=settings.get("rounds"))
        if study.value("SELECT count(*) FROM plans") != number - 1:
            raise Overtaken(
                f"{study.path}: another plan was saved while this one was being drawn, so this one was not. "
                "Draw again if you want to extend it."
            )
        study.insert("plans", {"id": number, "created": now(), "settings": json.dumps(settings)})
        stored = set(study.column("SELECT id FROM plan_strata"))
        many = study.connection.executemany
        for stratum in audit.strata:
            if stratum.id not in stored:
                study.insert("plan_strata", _stored(stratum))
        many(f"INSERT INTO plan_cases ({', '.join(CASE_COLUMNS)}) VALUES (?, ?, ?, ?, ?)", cases.itertuples(False))
        study.execute("UPDATE plan_cases SET round = ? WHERE plan = ?", [audit.rounds, number])
        many("INSERT INTO plan_raters (rater, case_id) VALUES (?, ?)", raters.itertuples(False))


def save_target(study: Study, audit: Audit) -> None:
    """Store a new target width for an audit that needs no more cases to reach it."""
    with study.writing():
        study.execute(
            "UPDATE plans SET settings = json_set(settings, '$.target_width', ?) "
            "WHERE id = (SELECT max(id) FROM plans)",
            [audit.target_width],
        )


def measured_paces(study: Study) -> dict[str, float]:
    """Seconds per case, for each rater who has labelled enough cases in the app to tell."""
    timed = study.column("SELECT DISTINCT rater FROM events WHERE seconds > 0")
    return {rater: seconds for rater in timed if (seconds := pace(study, rater))}
