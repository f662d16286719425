"""Audit plans as they are stored: the frozen strata, the drawn cases and who labels them."""

import json
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from biosec_review.errors import StudyError
from biosec_review.study.database import Study, now
from biosec_review.study.status import pace

CASE_COLUMNS = ("case_id", "plan", "position", "stratum", "inclusion_probability")
RATER_COLUMNS = ("rater", "case_id")
_MEMBER = np.dtype("<i8")


class Stratum(NamedTuple):
    id: int
    name: str
    members: NDArray[np.int64]
    """Case ids in a random order that never changes. The drawn cases are its start."""


@dataclass(frozen=True)
class Audit:
    """All of a study's plans. Each extends the one before, so together they are one sample."""

    plans: list[dict[str, Any]]
    """The settings of each plan, oldest first. Plans are numbered from 1."""
    strata: list[Stratum]
    cases: pd.DataFrame
    """`CASE_COLUMNS`, in order of position."""
    raters: pd.DataFrame
    """`RATER_COLUMNS`. A case that already had a label when its turn came in a later plan has no rater."""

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
        strata = study.tuples("SELECT id, name, members FROM plan_strata ORDER BY id").fetchall()
        cases = study.tuples(f"SELECT {', '.join(CASE_COLUMNS)} FROM plan_cases ORDER BY position").fetchall()
        raters = study.tuples("SELECT rater, case_id FROM plan_raters").fetchall()
    return Audit(
        plans,
        [Stratum(number, name, np.frombuffer(members, _MEMBER)) for number, name, members in strata],
        pd.DataFrame(cases, columns=CASE_COLUMNS),
        pd.DataFrame(raters, columns=RATER_COLUMNS),
    )


def save_plan(study: Study, audit: Audit) -> None:
    """Store the last plan of `audit`, whose earlier plans must be exactly those of the study."""
    number = len(audit.plans)
    cases = audit.cases[audit.cases["plan"] == number]
    raters = audit.raters[audit.raters["case_id"].isin(cases["case_id"])]
    probabilities = audit.cases.drop_duplicates("stratum").set_index("stratum")["inclusion_probability"].to_dict()
    with study.writing():
        if study.value("SELECT count(*) FROM plans") != number - 1:
            raise StudyError(
                f"{study.path}: another plan was saved while this one was being drawn, so this one was not. "
                "Run `plan` again if you want to extend it."
            )
        study.insert("plans", {"id": number, "created": now(), "settings": json.dumps(audit.plans[-1])})
        stored = set(study.column("SELECT id FROM plan_strata"))
        many = study.connection.executemany
        many(
            "INSERT INTO plan_strata (id, name, members) VALUES (?, ?, ?)",
            ((s.id, s.name, s.members.astype(_MEMBER).tobytes()) for s in audit.strata if s.id not in stored),
        )
        earlier = study.tuples("SELECT case_id, stratum FROM plan_cases").fetchall()
        many(
            "UPDATE plan_cases SET inclusion_probability = ? WHERE case_id = ?",
            ((probabilities[stratum], case_id) for case_id, stratum in earlier),
        )
        many(f"INSERT INTO plan_cases ({', '.join(CASE_COLUMNS)}) VALUES (?, ?, ?, ?, ?)", cases.itertuples(False))
        many("INSERT INTO plan_raters (rater, case_id) VALUES (?, ?)", raters.itertuples(False))


def save_target(study: Study, audit: Audit) -> None:
    """Store a new target width for an audit that needs no more cases to reach it."""
    with study.writing():
        study.execute(
            "UPDATE plans SET settings = json_set(settings, '$.target_width', ?) "
            "WHERE id = (SELECT max(id) FROM plans)",
            [audit.target_width],
        )


def known_raters(study: Study) -> list[str]:
    """Everyone who has a label, a share of a plan or a packet."""
    tables = ("event_rows", "plan_raters", "packets")
    return sorted(study.column(" UNION ".join(f"SELECT DISTINCT rater FROM {table}" for table in tables)))


def measured_paces(study: Study) -> dict[str, float]:
    """Seconds per case, for each rater who has labelled enough cases in the app to tell."""
    timed = study.column("SELECT DISTINCT rater FROM events WHERE seconds > 0")
    return {rater: seconds for rater in timed if (seconds := pace(study, rater))}
