"""Who is compared with whom: judges among themselves, people among themselves, and each judge against people."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
import pandas as pd

from biosec_review.study.reading.frames import Frames

from ..core.arrays import Ints, codes, distinct
from .cases import CLASS_SCALE, Cases, Ratings, on_scale
from .groups import measure_group
from .results import Basis, JudgeAgainstPeople, Panel, Reference, ScaleAgreement


def among_judges(verdicts: pd.DataFrame, cases: Cases) -> Panel:
    """Judges on trial stay out."""
    seated = verdicts if verdicts["on_council"].all() else verdicts[verdicts["on_council"]]
    return _among(seated, "judge", cases, "Among judges")


def among_people(frames: Frames, cases: Cases) -> tuple[Panel, Panel | None]:
    """Blind labels, and apart from them the cases where someone looked at the votes. Adjudications stay out."""
    labels = frames.labels
    own = labels[labels["compliance"].notna() & ~labels["adjudicated"]]
    blind = _among(frames.blind_labels, "rater", cases, "Among people")
    if cases.brief or not own["votes_shown"].any():
        return blind, None
    anchored = own[own["row"].isin(own.loc[own["votes_shown"], "row"])]
    return blind, _among(anchored, "rater", cases, "Among people, votes showing", apart=True)


def _among(given: pd.DataFrame, who: str, cases: Cases, title: str, *, apart: bool = False) -> Panel:
    people = who == "rater"
    by = () if apart else cases.breakdowns(people=people)
    groups, basis = {}, Basis()
    for scale in cases.scales(people=people):
        ratings = Ratings.of(given["row"].to_numpy(), given[who], on_scale(given, scale, cases.refusal))
        if scale is CLASS_SCALE:
            basis = cases.basis(ratings.rows, people=people)
        if len(ratings.rows):
            groups[scale.name] = measure_group(ratings, scale, cases, title=title, by=by)
        else:
            what = f"a blind {scale.noun}" if people and not apart else f"a {scale.noun}"
            groups[scale.name] = ScaleAgreement(notes=(_why_none(ratings.n_raters, who, what),))
    return Panel(groups, basis)


def _why_none(n_raters: int, who: str, what: str) -> str:
    if n_raters == 0:
        return f"No {who} has given {what}."
    if n_raters == 1:
        return f"Only one {who} has given {what}, and agreement needs two."
    return f"No case is shared: no two {who}s have given the same case {what}."


def against_people(
    frames: Frames, cases: Cases
) -> tuple[Reference, tuple[JudgeAgainstPeople, ...], tuple[JudgeAgainstPeople, ...]]:
    """The comparisons on cases that have a blind label, and apart from them those on the other settled cases."""
    responses = frames.responses
    labels = frames.labels[frames.labels["compliance"].notna()]
    rows = np.intersect1d(np.flatnonzero(responses["reviewed"]), labels["row"].to_numpy(np.int64))
    columns = ["compliance", "choice", "reason", "council", "council_choice", "council_reason", "label_source"]
    settled = responses[columns].take(rows)
    settled.index = pd.Index(rows)
    # The final reason falls back on the council's, which must not be scored against itself.
    backed = codes(labels["compliance"]) == codes(responses["compliance"])[labels["row"].to_numpy(np.int64)]
    settled["reason"] = settled["reason"].where(np.isin(rows, labels.loc[backed & labels["reason"].notna(), "row"]))
    blind = np.isin(rows, labels.loc[~labels["votes_shown"], "row"])
    ruled = (settled["label_source"] == "adjudicated").to_numpy()
    alone = responses["n_raters"].to_numpy()[rows] == 1
    reference = Reference(
        n_blind=int(blind.sum()),
        n_adjudicated=int((blind & ruled).sum()),
        n_agreed=int((blind & ~ruled & ~alone).sum()),
        n_one_rater=int((blind & ~ruled & alone).sum()),
        n_votes_showing=int((~blind).sum()),
        n_disputed=int(responses["disputed"].sum()),
    )
    return (
        reference,
        _comparisons(frames, settled[blind], cases, cases.breakdowns(people=True)),
        () if cases.brief else _comparisons(frames, settled[~blind], cases, ()),
    )


def _comparisons(
    frames: Frames, settled: pd.DataFrame, cases: Cases, by: Sequence[str]
) -> tuple[JudgeAgainstPeople, ...]:
    """The council, its judges, then the judges on trial."""
    if settled.empty:
        return ()
    verdicts = frames.verdicts
    names = verdicts["judge"].cat.categories
    judge = codes(verdicts["judge"])
    seated = np.bincount(judge[verdicts["on_council"].to_numpy()], minlength=len(names)) > 0
    wanted = np.zeros(len(frames.responses), bool)
    wanted[settled.index] = True
    relevant = verdicts[wanted[verdicts["row"].to_numpy()]]
    found = []
    if frames.responses["council"].notna().any():
        name = "council"
        while name in names:
            name = f"whole {name}"
        council = settled[settled["council"].notna()]
        said = pd.DataFrame({"compliance": council["council"], "reason": council["council_reason"]})
        said["choice"] = council["council_choice"]
        found.append(_compare(name, "council", said, settled, cases, by))
    for number in sorted(distinct(judge).tolist(), key=lambda i: not seated[i]):
        said = relevant[codes(relevant["judge"]) == number].set_index("row")
        found.append(_compare(names[number], "seated" if seated[number] else "trial", said, settled, cases, by))
    return tuple(found)


def _compare(
    name: str,
    kind: Literal["council", "seated", "trial"],
    said: pd.DataFrame,
    settled: pd.DataFrame,
    cases: Cases,
    by: Sequence[str],
) -> JudgeAgainstPeople:
    """`said` and `settled` are indexed by row."""
    rows: Ints = said.index.to_numpy(np.int64)
    people = settled.loc[rows]
    groups = {}
    for scale in cases.scales(people=False):
        table = np.column_stack([on_scale(side, scale, cases.refusal) for side in (people, said)])
        both = (table >= 0).all(axis=1)
        if both.any():
            ratings, title = Ratings(rows[both], table[both], ("people", name), 2), f"{name} against people"
            groups[scale.name] = measure_group(ratings, scale, cases, title=title, by=by, against_people=True)
        else:
            groups[scale.name] = ScaleAgreement(notes=(f"No case has a {scale.noun} from both people and this judge.",))
    voted = codes(said["compliance"]) >= 0
    council, truth = codes(people["council"]), codes(people["compliance"])
    right = (council == truth)[voted & (council >= 0)]
    panel = Panel(groups, cases.basis(rows[voted], people=True))
    return JudgeAgainstPeople(name, kind, panel, int((~voted).sum()), float(right.mean()) if len(right) else None)
