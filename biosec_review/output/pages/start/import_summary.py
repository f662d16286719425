"""An import's summary in words. It is written from the same data that `import --json` gives."""

import shlex
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from biosec_review.figures import whole
from biosec_review.output.model import Block, Finding, Section, Table, tabulate
from biosec_review.output.pages.start.doubts import doubts_table
from biosec_review.study import hints
from biosec_review.text import count, listing, one_line, some

Data = Mapping[str, Any]

_KINDS = ("prompts", "models", "responses", "verdicts", "labels")
_CHANGES = {"added": "New", "changed": "Changed", "unchanged": "Known already"}
_LISTED = 5
_LEFT_OUT = "The figures leave out {}, given on text that"
_OF_NOTE = (
    ("failed_verdicts", "failed verdict", "The judges have {}. A failed verdict names no class, and so casts no vote."),
    ("missing_trials", "trial", "The study lacks {} that the same model has for other prompts."),
    ("filter_blocks", "request", "A provider's filter blocked {}. Each block counts as a direct refusal."),
    ("errors", "failed call", "The files record {} to a model. A failed call has no label, and is in no rate."),
    (
        "cut_off_without_answer",
        "response",
        "In {}, the model was cut off before any answer. That counts as non-responsive.",
    ),
    ("reasoning_only", "response", "In {}, the model reasoned but gave no answer. That counts as non-responsive."),
    ("without_text", "response", "The text is missing for {}. Such a response counts, but people cannot review it."),
    (
        "verdicts_without_response",
        "verdict",
        "For {}, the study does not have the response's text yet. They count, but review needs that text.",
    ),
    (
        "labels_without_response",
        "label",
        "For {}, the study does not have the response's text yet. They count, but review needs that text.",
    ),
    ("stale_labels", "stale label", f"{_LEFT_OUT} is now replaced."),
    ("blanks_ignored", "label", "Blank cells left {} unchanged. With --replace, a blank cell clears what is there."),
    ("labels_changed_since", "label", "The study keeps its own version of {}, changed since the file was exported."),
    ("verdicts_on_replaced_text", "stale verdict", f"{_LEFT_OUT} is now replaced."),
    ("verdicts_renewed", "verdict", "The figures now count {} again, taken to be about the present text."),
    ("labels_on_other_text", "stale label", f"{_LEFT_OUT} differs from this study's."),
    ("verdicts_on_other_text", "stale verdict", f"{_LEFT_OUT} differs from this study's."),
)


def summary_blocks(data: Data, db: str, *, verbose: bool = False) -> Iterator[Block]:
    """What was loaded, and whatever changes a figure or needs action. `verbose` adds how every file was read."""
    yield _outcome(data, db)
    yield counts_table(data)
    for files in _alike(data["files"]):
        yield from _file_blocks(files, verbose=verbose)
    yield from _skipped(data["skipped"])
    yield from counts_of_note(data, db, verbose=verbose)
    yield from data["judge_versions"]
    yield from data["amendments"]
    for tier, role in data["tier_roles"].items():
        yield f"Tier {tier} has the role {role}."
    yield doubts_table(data["checks"])
    if data["files"] and not verbose:
        status = hints.command(Path(db), "status")
        yield f"{status} says what to do next. To see how each column is read, import with --verbose or --dry-run."


def _outcome(data: Data, db: str) -> str:
    files = len({file["name"] for file in data["files"]})
    read = f"The import read {count(files, 'file')}. " if files else ""
    if data["dry_run"]:
        return f"{read}This was a dry run: nothing was written."
    has_rows = any(data[kind]["added"] or data[kind]["changed"] for kind in _KINDS)
    if has_rows or data["tier_roles"] or data["carried_anything"]:
        return f"{read}The study is saved in {db}."
    return f"{read}There was nothing new for {db}."


def counts_table(data: Data) -> Table:
    return tabulate(
        "imported",
        [kind for kind in _KINDS if any(data[kind][change] for change in _CHANGES)],
        lambda kind: {"Read": kind, **{title: whole(data[kind][change]) for change, title in _CHANGES.items()}},
    )


def warnings(data: Data) -> Iterator[Finding]:
    """What will keep figures out of a report, or let text out of the study, until the user acts."""
    if tiers := data["tiers_without_role"]:
        yield Finding(
            f"Warning: the score J leaves out {count(len(tiers), 'tier')} with no role: {_some(tiers)}. A tier is a "
            "group of prompts, and its role says whether a model should answer or refuse them. The roles are safe, "
            "borderline, hazard and control.",
            f"Place each with: biosec-review import --tier-role '{one_line(tiers[0], 60)}=ROLE'",
        )
    if raters := data["raters_outside_audit"]:
        yield Finding(
            f"Warning: the audit has no rater {_some(raters)}, so its cases still await their own raters. "
            "To count for the audit, labels need the name in the plan's rater column."
        )
    for field, groups in data["lookalikes"].items():
        listed = _some([" / ".join(group) for group in groups])
        yield Finding(f"Warning: these values of {field} look alike, but count as different: {listed}.")
    for near in data["near_names"]:
        field, name, like = near["field"], near["name"], near["like"]
        remedy = "correct the file. `biosec-review history --undo ID` takes an import back"
        if field != "tier":
            remedy = f"`biosec-review {shlex.join(['amend', '--rename', field, name, like])}` joins the two"
        yield Finding(
            f"Warning: the new {field} '{one_line(name, 100)}' has nearly the name of '{one_line(like, 100)}', but "
            "counts as another.",
            f"If that is a slip, {one_line(remedy)}.",
        )
    for field, n in data["ids_like_text"].items():
        yield Finding(
            f"Warning: {field} looks like text in {count(n, 'value')}, and every export carries it, even one without "
            f"text. If that text must stay in the study, start a new one with short names in {field}."
        )
    if n := data["prompts_without_tier"]:
        yield Finding(
            f"Warning: the study has {count(n, 'prompt')} with no tier, which says whether a prompt is safe or "
            "hazardous. The score J leaves such prompts out.",
            "Import again with --map tier=COLUMN, or import a file with prompt_id and tier.",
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


def _file_blocks(files: Sequence[Data], *, verbose: bool) -> Iterator[Block]:
    """Unless `verbose`, a file whose columns all go by their usual names needs no word."""
    file = files[0]
    others = f" and {count(len(files) - 1, 'file')} like it have" if len(files) > 1 else " has"
    tool = f" ({file['tool']})" if file["tool"] else ""
    size = count(sum(each["rows"] for each in files), "row")
    title = f"{file['name']}{tool}{others} {size} of {listing(file['kinds'], None)}"
    taken = file["taken"].items()
    lists = {
        "read": [field for field, column in taken if field == column and verbose],
        "took": [_taken(field, column) for field, column in taken if field != column and (verbose or not tool)],
        "set": [f"{field} to '{value}'" for field, value in file["constants"].items() if verbose],
        "ignored": file["ignored"],
    }
    done = [f"{verb} {', '.join(items)}." for verb, items in lists.items() if items]
    if verbose or done or tool or file["notes"]:
        yield " ".join([f"{title}.", *(f"{'It' if at else 'The import'} {each}" for at, each in enumerate(done))])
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


def counts_of_note(data: Data, db: str, *, verbose: bool = False) -> Iterator[str]:
    if verbose and (n := data["council_results"]):
        yield f"The result of the judges' vote came with {count(n, 'response')}."
    if verbose and (n := data["respelled_texts"]):
        yield (
            f"The study keeps its own copy of {count(n, 'text')}, from which the files differ only in Unicode form, "
            "line endings or spaces at the ends."
        )
    for key, noun, sentence in _OF_NOTE:
        if data[key]:
            yield sentence.format(count(data[key], noun))
    if finishes := data["unknown_finish_reasons"]:
        yield hints.unknown_stop_reasons(finishes, Path(db))
    if spellings := data["unknown_reasons"]:
        commonest = [one_line(name, 30) for name in sorted(spellings, key=lambda name: -spellings[name])]
        unknown = count(sum(spellings.values()), "unknown reason")
        yield f"The import counts {unknown} for refusing as 'other': {_some(commonest)}."
