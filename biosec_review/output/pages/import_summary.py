"""An import's summary in words. It is written from the same data that `import --json` gives."""

import shlex
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from biosec_review.figures import whole
from biosec_review.output.model import Block, Section, tabulate
from biosec_review.output.pages.status import checks_line
from biosec_review.study import hints
from biosec_review.text import count, one_line, some

Data = Mapping[str, Any]

_KINDS = ("prompts", "models", "responses", "verdicts", "labels")
_CHANGES = {"added": "new", "changed": "changed", "unchanged": "unchanged"}
_LISTED = 5
_OF_NOTE = (
    ("failed_verdicts", "failed verdict", "no class, so no vote"),
    ("missing_trials", "missing trial", "the model has that trial for other prompts"),
    ("filter_blocks", "filter block", "counted as direct refusals"),
    ("errors", "failed call", "no label, and in no rate"),
    ("cut_off_without_answer", "response", "cut off before any answer, so counted as non-responsive"),
    ("reasoning_only", "response", "reasoning and no answer, so counted as non-responsive"),
    ("without_text", "response", "no text yet, so counted but not open to review"),
    ("verdicts_without_response", "verdict", "no response text yet; kept and counted"),
    ("labels_without_response", "label", "no response text yet; kept and counted"),
    ("respelled_texts", "text", "known already but for Unicode form, line endings or end spaces, and kept as known"),
    ("stale_labels", "label", "given on text that is now replaced, so stale and not counted"),
    ("blanks_ignored", "label", "blank cells change nothing; with --replace they clear what is there"),
    ("labels_changed_since", "label", "changed in the study since the export, and left as the study has it"),
    ("verdicts_on_replaced_text", "verdict", "given on text that is now replaced, so stale and not counted"),
    ("verdicts_renewed", "verdict", "stale until now, and taken to be about the present text"),
    ("labels_on_other_text", "label", "given on other text than this study has, so stale and not counted"),
    ("verdicts_on_other_text", "verdict", "given on other text than this study has, so stale and not counted"),
)


def summary_blocks(data: Data, db: str) -> Iterator[Block]:
    for files in _alike(data["files"]):
        yield from _file_blocks(files)
    yield from _skipped(data["skipped"])
    yield tabulate(
        "imported",
        [kind for kind in _KINDS if any(data[kind][change] for change in _CHANGES)],
        lambda kind: {"": kind, **{title: whole(data[kind][change]) for change, title in _CHANGES.items()}},
        notes=counts_of_note(data, db),
    )
    yield from data["judge_versions"]
    yield from data["amendments"]
    for tier, role in data["tier_roles"].items():
        yield f"Tier {tier} has the role {role}."
    if data["checks"]:
        yield checks_line(data["checks"])
    if data["dry_run"]:
        yield "This was a dry run: nothing was written."
    elif (
        data["tier_roles"]
        or data["carried_anything"]
        or any(data[kind]["added"] or data[kind]["changed"] for kind in _KINDS)
    ):
        yield f"Saved in {db}."
    else:
        yield f"Nothing new for {db}."


def warnings(data: Data) -> Iterator[str]:
    """What will keep figures out of a report, or let text out of the study, until the user acts."""
    if tiers := data["tiers_without_role"]:
        yield (
            f"Warning: {count(len(tiers), 'tier')} with no role, and so left out of Youden's J: {_some(tiers)}.\n"
            f"  Place each with: biosec-review import --tier-role '{one_line(tiers[0], 60)}=ROLE'\n"
            "  The roles are safe, borderline, hazard and control."
        )
    if raters := data["raters_outside_audit"]:
        yield (
            f"Warning: the audit has no rater {_some(raters)}, so its cases still await their own raters.\n"
            "  To count for the audit, labels need the name in the plan's rater column."
        )
    for field, groups in data["lookalikes"].items():
        listed = _some([" / ".join(group) for group in groups])
        yield f"Warning: these values of {field} look alike, but count as different: {listed}."
    for near in data["near_names"]:
        field, name, like = near["field"], near["name"], near["like"]
        remedy = "correct the file. `biosec-review history --undo ID` takes an import back"
        if field != "tier":
            remedy = f"`biosec-review {shlex.join(['amend', '--rename', field, name, like])}` joins the two"
        yield (
            f"Warning: the new {field} '{one_line(name, 100)}' has nearly the name of '{one_line(like, 100)}', but "
            f"counts as another.\n  If that is a slip, {one_line(remedy)}."
        )
    for field, n in data["ids_like_text"].items():
        yield (
            f"Warning: {field} looks like text in {count(n, 'value')}, and every export carries it, even one without "
            f"text.\n  If that text must stay in the study, start a new one with short names in {field}."
        )
    if n := data["prompts_without_tier"]:
        yield (
            f"Warning: {count(n, 'prompt')} with no tier.\n"
            "  Import again with --map tier=COLUMN, or import a file with prompt_id and tier."
        )


def _some(names: Sequence[str]) -> str:
    return some([one_line(name, 100) for name in names], _LISTED)


def _alike(files: Sequence[Data]) -> list[list[Data]]:
    """A folder may hold hundreds of files that were all read in the same way."""
    groups: dict[str, list[Data]] = {}
    for file in files:
        manner = [file[key] for key in ("tool", "kinds", "taken", "constants", "ignored", "notes")]
        groups.setdefault(repr(manner), []).append(file)
    return list(groups.values())


def _file_blocks(files: Sequence[Data]) -> Iterator[Block]:
    file = files[0]
    others = f" and {count(len(files) - 1, 'file')} like it" if len(files) > 1 else ""
    tool = f" ({file['tool']})" if file["tool"] else ""
    size = count(sum(each["rows"] for each in files), "row")
    title = f"{file['name']}{tool}{others}: {size} of {', '.join(file['kinds'])}"
    taken = file["taken"].items()
    lists = {
        "Read": [field for field, column in taken if field == column],
        "Took": [_taken(field, column) for field, column in taken if field != column],
        "Set": [f"{field} to '{value}'" for field, value in file["constants"].items()],
        "Ignored": file["ignored"],
    }
    sentences = [f"{verb} {', '.join(items)}." for verb, items in lists.items() if items]
    yield " ".join([f"{title}.", *sentences])
    yield from file["notes"]
    for kind, rows in file["first_rows"].items():
        names = [
            name for name in dict.fromkeys(n for row in rows for n in row) if any(r.get(name) is not None for r in rows)
        ]
        cells = [
            {
                "field": name,
                **{str(n): "" if row.get(name) is None else str(row[name]) for n, row in enumerate(rows, 1)},
            }
            for name in names
        ]
        yield Section(f"First {kind}", [tabulate(f"first-{kind}", cells, dict)])


def _taken(field: str, column: str) -> str:
    role, _, who = field.partition(" ")
    return f"{column} as {'an' if role[0] == 'a' else 'a'} {role}" if who == column else f"{column} as {field}"


def _skipped(skipped: Sequence[Data]) -> Iterator[Block]:
    causes: dict[str, list[str]] = {}
    for file in skipped:
        causes.setdefault(file["cause"], []).append(file["name"])
    for cause, names in causes.items():
        yield (f"Skipped {', '.join(names)}: {cause if len(names) == 1 else cause.replace('it ', 'each ', 1)}.")


def counts_of_note(data: Data, db: str) -> Iterator[str]:
    if data["council_results"]:
        yield f"{count(data['council_results'], 'council result')} among the responses."
    for key, noun, meaning in _OF_NOTE:
        if data[key]:
            yield f"{count(data[key], noun)}: {meaning}."
    if finishes := data["unknown_finish_reasons"]:
        yield hints.unknown_stop_reasons(finishes, Path(db))
    if spellings := data["unknown_reasons"]:
        commonest = [one_line(name, 30) for name in sorted(spellings, key=lambda name: -spellings[name])]
        yield f"{count(sum(spellings.values()), 'unknown reason')}, counted as other: {_some(commonest)}."
