"""Another copy's settings, exclusions, order of runs, packets and practice."""

from collections import defaultdict

from biosec_review.study import hints
from biosec_review.study.exchange import contents
from biosec_review.study.exchange.copies.other import OtherCopy
from biosec_review.study.history.settings import SettingChanges, take_setting
from biosec_review.study.records import raters
from biosec_review.study.records.revisions import Subject
from biosec_review.study.work import holds, practice
from biosec_review.text import count

_STATES = ("out", "released", "merged")
"""A packet only ever moves on in this order."""


def carry_settings(other: OtherCopy) -> SettingChanges:
    study, changes = other.study, {}
    for name, value in other.contents.settings.items():
        if value != getattr(study.settings, name) and other.wins(Subject("setting", name)):
            changes[name] = getattr(study.settings, name), value
            take_setting(study, name, value)
            other.carried.taken.append(f"The setting {name.replace('_', '-')} is now {value}.")
    return changes


def carry_exclusions(other: OtherCopy, known: set[str]) -> bool:
    """`known` are the raters whom the study had before the merge. Says whether any exclusion changed."""
    study, changed = other.study, False
    theirs = {row["rater"] for row in other.records("excluded_raters")}
    for rater in sorted(theirs.symmetric_difference(raters.excluded(study))):
        subject = Subject("exclusion", rater)
        if rater not in known:
            other.take(subject)
        elif not other.wins(subject):
            if other.is_undecided(subject):
                state, flag = ("is excluded", "--exclude-rater") if rater in theirs else ("counts", "--include-rater")
                command = hints.command(study.path, "settings", flag, rater)
                other.carried.left.append(f"{rater} {state} in that copy only. {command} does the same here.")
            continue
        if rater in theirs:
            study.insert("excluded_raters", {"rater": rater})
        else:
            study.execute("DELETE FROM excluded_raters WHERE rater = ?", [rater])
        other.carried.taken.append(f"{rater} is now excluded." if rater in theirs else f"{rater} counts again.")
        changed = True
    return changed


def carry_arrivals(other: OtherCopy, known: dict[str, int]) -> None:
    """The runs that are new here follow the `known` ones, in the order in which they came there."""
    new = {run: arrival for run, arrival in other.contents.arrivals.items() if run not in known}
    shift = max(max(known.values(), default=0) + 1 - min(new.values(), default=0), 0)
    rows = [(run, arrival + shift) for run, arrival in new.items()]
    other.study.connection.executemany("REPLACE INTO runs VALUES (?, ?)", rows)


def carry_packets(other: OtherCopy) -> None:
    """A case stays reserved only if it is so in every copy that knows its packet."""
    study, carried = other.study, other.carried
    theirs = list(contents.as_rows(study, "packets", other.records("packets")))
    if not other.is_related:
        if out := sum(packet["state"] == "out" for packet in theirs):
            carried.left.append(
                f"That study has {count(out, 'packet')} out, which only it can take back. Merge there first, and "
                "then bring its labels here again."
            )
        return
    held = defaultdict(list)
    for row in contents.as_rows(study, "holds", other.records("holds")):
        held[row["owner"]].append(row)
    for packet in theirs:
        name, state = packet["id"], study.value("SELECT state FROM packets WHERE id = ?", [packet["id"]])
        if state is None:
            study.insert("packets", packet)
            for row in held[name]:
                study.insert("holds", row)
            carried.new["packet"] += 1
        elif _STATES.index(packet["state"]) > _STATES.index(state):
            study.execute("UPDATE packets SET state = ? WHERE id = ?", [packet["state"], name])
            holds.release(study, name)
            carried.changed["packet"] += 1
        else:
            freed = "DELETE FROM holds WHERE owner = ? AND case_id NOT IN (SELECT value FROM json_each(?))"
            still_held = str([row["case_id"] for row in held[name]])
            carried.changed["packet"] += study.execute(freed, [name, still_held]).rowcount > 0
    for row in contents.as_rows(study, "packet_checks", other.records("packet_checks")):
        study.insert("packet_checks", row, "IGNORE")


def carry_practice(other: OtherCopy) -> None:
    """The first answer stands, as it does in the app."""
    study, new, changed = other.study, set(), set()
    for row in contents.as_rows(study, "practice", other.records("practice")):
        if "case_id" in row:
            row["case_id"] = other.our_id(row["case_id"])
        if study.insert("practice", row, "IGNORE"):
            new.add(row["sitting"])
        elif "answer" in row and practice.answer(study, row["sitting"], row["position"], row["answer"]):
            changed.add(row["sitting"])
    other.carried.new["practice sitting"] += len(new)
    other.carried.changed["practice sitting"] += len(changed - new)
