"""Another copy's audit. An estimate rests on one random sample, so it is taken only if it extends the study's own."""

import json
import struct
from collections import defaultdict
from collections.abc import Callable, Iterable

from biosec_review.study.exchange import contents
from biosec_review.study.exchange.contents import Record
from biosec_review.study.exchange.copies.other import OtherCopy
from biosec_review.study.records import raters
from biosec_review.study.records.revisions import Subject
from biosec_review.text import count

_TABLES = ("plans", "plan_strata", "plan_cases", "plan_raters")
_MEMBER = struct.Struct("<q")
_UNLABELLED = "NOT EXISTS (SELECT 1 FROM event_rows WHERE case_id = plan_raters.case_id AND seat = plan_raters.rater)"

Tables = dict[str, list[Record]]


def carry_audit(other: OtherCopy, took_exclusions: bool) -> None:
    """Call it once the study has the labels and the exclusions."""
    study, carried = other.study, other.carried
    ours = _tables(other, lambda name: contents.records(study, name))
    theirs = _in_our_ids(other, _tables(other, other.records))
    our_draws, their_draws = _draws(ours), _draws(theirs)
    common = min(len(our_draws), len(their_draws))
    if our_draws[:common] != their_draws[:common]:
        carried.diverged = True
        carried.left.append(
            "The two copies have drawn different audits, which cannot be pooled, so the study keeps its own. The "
            "other's labels are kept, but count for this audit only on the cases that it has drawn."
        )
        theirs = {name: [] for name in _TABLES}
    for our_plan, plan in zip(ours["plans"], theirs["plans"], strict=False):
        if json.loads(our_plan["settings"]) != json.loads(plan["settings"]) and other.wins(Subject("plan", plan["id"])):
            study.execute("UPDATE plans SET settings = ? WHERE id = ?", [plan["settings"], plan["id"]])
            carried.changed["audit plan"] += 1
    if new_plans := theirs["plans"][len(ours["plans"]) :]:
        for name, rows in (theirs | {"plans": new_plans}).items():
            for row in rows:  # a later draw changes the chance that an earlier case had
                if not row.get("stands_in"):
                    study.insert(name, row, "REPLACE")
        before, after = len(ours["plan_cases"]), len(theirs["plan_cases"])
        carried.taken.append(
            f"The audit gains {count(len(new_plans), 'plan or round', 'plans or rounds')}, and has "
            f"{count(after, 'case')}{f' in place of {before:,}' if before else ''}."
        )
    _carry_stand_ins(other, theirs, took_exclusions)
    excluded = raters.excluded(study)
    is_theirs = len(theirs["plans"]) >= len(ours["plans"]) and excluded == _excluded_there(other)
    if (took_exclusions or new_plans) and not is_theirs:
        raters.deal_again(study)
    stand_ins = [row for row in contents.records(study, "plan_raters") if row["stands_in"]]
    if not (took_exclusions or new_plans):
        carried.changed["audit assignment"] += len(stand_ins) - sum(row["stands_in"] for row in ours["plan_raters"])


def _excluded_there(other: OtherCopy) -> list[str]:
    return sorted(row["rater"] for row in other.records("excluded_raters"))


def _carry_stand_ins(other: OtherCopy, theirs: Tables, took_exclusions: bool) -> None:
    """They follow from the exclusions, so those of the copy with the later exclusions stand."""
    study = other.study
    if took_exclusions:
        drawn = json.dumps([row["case_id"] for row in theirs["plan_cases"]])
        study.execute(
            f"""DELETE FROM plan_raters
            WHERE stands_in AND {_UNLABELLED} AND case_id IN (SELECT value FROM json_each(?))""",
            [drawn],
        )
    orphans = set(raters.orphaned(study))
    labelled = "SELECT 1 FROM event_rows WHERE case_id = :case_id AND seat = :rater"
    for row in theirs["plan_raters"]:
        if row.get("stands_in") and (took_exclusions or row["case_id"] in orphans or study.value(labelled, row)):
            study.insert("plan_raters", row, "IGNORE")


def _tables(other: OtherCopy, records: Callable[[str], Iterable[Record]]) -> Tables:
    return {name: list(contents.as_rows(other.study, name, records(name))) for name in _TABLES}


def _in_our_ids(other: OtherCopy, tables: Tables) -> Tables:
    if not other.has_our_ids:
        for row in (*tables["plan_cases"], *tables["plan_raters"]):
            row["case_id"] = other.our_id(row["case_id"])
        for row in tables["plan_strata"]:
            members = (other.our_id(each) for (each,) in _MEMBER.iter_unpack(row["members"]))
            row["members"] = b"".join(map(_MEMBER.pack, members))
    return tables


def _draws(tables: Tables) -> list[set[object]]:
    """For each plan or round: which cases it drew, out of which, and for whom."""
    strata = {row["id"]: (row["name"], row["members"]) for row in tables["plan_strata"]}
    given_to = defaultdict(set)
    for row in tables["plan_raters"]:
        if not row.get("stands_in"):
            given_to[row["case_id"]].add(row["rater"])
    draws: dict[int, set[object]] = {row["id"]: set() for row in tables["plans"]}
    for row in tables["plan_cases"]:
        drawn = row["case_id"], row["position"], row["stratum"], frozenset(given_to[row["case_id"]])
        draws[row["plan"]] |= {drawn, (row["stratum"], *strata[row["stratum"]])}
    return list(draws.values())
