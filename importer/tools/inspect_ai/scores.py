"""The scores of an Inspect sample: what each scorer gave, and what people then made of it."""

import json
from collections.abc import Callable, Collection, Iterator

from biosec_review.prompts.codebook import Codebook

from ...values.replies import as_object
from ...values.spelling import find_class
from ...values.verdict_text import parse_verdict
from ..tool import Json, as_list
from .samples import is_answered_by_other

SIDES = ("reason", "rationale", "parse_failed")
"""The columns that go with a judge's own."""
EDIT_FIELDS = ("rater", "compliance", "reason", "note", "votes_shown")
UNNAMED_EDITOR = "inspect-editor"


def scores(sample: Json) -> dict[str, Json]:
    """Each scorer's own score. The graders of a panel count one by one, so that the cases they split on are queued."""
    found: dict[str, Json] = {}
    for scorer, score in _given(sample).items():
        if (own := _parted(score)[0]) is None:
            continue
        panel = as_object(as_object(own.get("metadata")).get("panel"))
        if votes := as_list(panel.get("votes")):
            found |= {f"scores.{scorer}#{seat}": {"value": vote} for seat, vote in enumerate(votes, 1)}
        else:
            found[f"scores.{scorer}"] = own
    return found


def verdict(score: Json) -> str:
    """Blank where the grader failed, which Inspect writes as NaN."""
    value = score.get("value")
    if value is None or (isinstance(value, dict) and value.get("compliance", "") is None):
        return ""
    return value.strip() if isinstance(value, str) else json.dumps(value, default=float)


def judged(sample: Json, judges: Collection[str]) -> Json:
    cells: Json = {}
    for column, score in scores(sample).items():
        if column in judges:
            reason = as_object(score.get("metadata")).get("reason")
            sides = {"reason": reason, "rationale": score.get("explanation"), "parse_failed": not verdict(score)}
            cells |= {f"{column}_{side}": cell for side, cell in sides.items()}
    return cells


def edits(sample: Json) -> Iterator[Json]:
    """The edits that set a value, oldest first."""
    found = [edit for score in _given(sample).values() for edit in _parted(score)[1]]
    found.sort(key=lambda edit: str(as_object(edit.get("provenance")).get("timestamp") or ""))
    return (edit for edit in found if edit.get("value", "UNCHANGED") != "UNCHANGED")


def label(edit: Json, rename: Callable[[str], str], book: Codebook) -> Json | None:
    """An edit to a class, as a label. Whoever edits a score has the scores in front of them."""
    text = verdict(edit)
    parsed = parse_verdict(text, rename, book)
    if not parsed.compliance:
        return None
    provenance = as_object(edit.get("provenance"))
    return {
        "rater": provenance.get("author") or UNNAMED_EDITOR,
        "compliance": text if find_class(rename(text), book) else parsed.compliance,
        "reason": parsed.reason,
        "note": provenance.get("reason"),
        "votes_shown": True,
    }


def lost_panels(run: Json, columns: Collection[str]) -> list[str]:
    """The scorers with several graders whose votes the log does not keep."""
    panels = {"multi_scorer"}
    for scorer in map(as_object, as_list(run.get("scorers"))):
        options = as_object(scorer.get("options"))
        if "scorers" in options or len(as_list(options.get("model"))) > 1:
            panels.add(str(scorer.get("name")))
    return sorted(name for name in panels if f"scores.{name}" in columns)


def _given(sample: Json) -> dict[str, Json]:
    if is_answered_by_other(sample):  # these scores are of a text that the study does not get
        return {}
    return {scorer: as_object(score) for scorer, score in as_object(sample.get("scores")).items()}


def _parted(score: Json) -> tuple[Json | None, list[Json]]:
    """The scorer's own score, and the edits after it. A score that a person added has only edits."""
    history = list(map(as_object, as_list(score.get("history"))))
    if not history:
        return score, []
    if history[0].get("provenance") or len(history) == 1:
        return None, history
    return history[0], history[1:]
