"""The preview of an import: what it would bring, what was guessed, and a row for each thing that can be corrected."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from biosec_review.figures import whole
from biosec_review.importer.preview.choices import CLASS, IGNORED, JUDGE, RATER, TIER
from biosec_review.importer.preview.dry_run import ImportPreview
from biosec_review.output.model import AppAction, Block, Cells, Column, Finding, Section, Table, tabulate
from biosec_review.output.pages.start.import_summary import Data, counts_of_note, counts_table, warnings
from biosec_review.output.pages.start.import_words import OWN_TIER, UNREAD, use_words
from biosec_review.text import count, listing, one_line, some, spoken

_KINDS = ("response", "prompt", "model", "verdict", "label")
_OPTIONS = (
    "If a message above names an option of the command `import`, such as --value, look for a row below that does "
    "the same. If there is none, press c to copy the command, and add the option to it."
)


def preview_blocks(preview: ImportPreview, data: Data | None, db: Path) -> Iterator[Block]:
    """`data` is the dry run's summary, if that found no problem."""
    if data:
        words = "Enter imports them." if _news(data) else "Enter imports it all the same."
        yield Finding(brought(data, "would bring"), action=AppAction("accept_import", words=words))
    else:
        yield "These files cannot be imported yet. Correct a row below, or mend the file and press r to read it again."
        if unread := [value for value in preview.values[CLASS] if not preview.choices.meanings.get((CLASS, value))]:
            words = f"Say which class '{one_line(unread[0], 40)}' means."
            yield Finding("", action=_correction(CLASS, unread[0])._replace(words=words))
        yield from (*preview.problems, _OPTIONS)
    title = "Check these guesses, which change the figures. Rows below correct them."
    yield tabulate("guesses", _guesses(preview), lambda guess: {"Guess": guess}, caption=title)
    if data and data["prompts_without_tier"]:
        yield (
            f"The files give no tier for {count(data['prompts_without_tier'], 'prompt')}. A tier says whether a prompt "
            "is safe or hazardous, which the results need. Below, take a column as the tier, or give one tier to "
            "every prompt."
        )
    if data:
        yield from notices({**data, "prompts_without_tier": 0}, db)
    yield from (_names(preview), _columns(preview), _values(preview, CLASS), _tiers(preview), _values(preview, TIER))
    yield from _first_rows(preview)
    if data:
        yield counts_table(data)
    yield Section("The same import as a command, which c copies", [preview.choices.command(db)])


def _news(data: Data) -> list[str]:
    return [count(n, kind) for kind in _KINDS if (n := data[f"{kind}s"]["added"] + data[f"{kind}s"]["changed"])]


def brought(data: Data, verb: str) -> str:
    replaced = sum(data[f"{kind}s"]["changed"] for kind in _KINDS)
    changes = f" Of those, {replaced:,} add to or replace what the study had." * bool(replaced)
    return f"The import {verb} {listing(_news(data), None) if _news(data) else 'nothing new'}.{changes}"


def notices(data: Data, db: Path) -> Iterator[str]:
    """What the command says beside its counts."""
    notes = dict.fromkeys(f"{Path(file['name']).name}: {note}" for file in data["files"] for note in file["notes"])
    skipped = [f"{Path(each['name']).name} ({each['cause']})" for each in data["skipped"]]
    yield from (warning.text for warning in warnings(data))
    yield from list(notes)[:10]
    yield f"The import leaves out {some(skipped, 5, '; ')}." if skipped else ""
    yield from (*counts_of_note(data, str(db)), *data["judge_versions"], *data["codebook"], *data["carried"])
    yield from data["amendments"]


def _guesses(preview: ImportPreview) -> Iterator[str]:
    choices = preview.choices
    if models := [name for path, name in choices.models.items() if ("model", path) in choices.guessed]:
        whose = "The models are named after their files" if len(models) > 1 else "The model is named after its file"
        yield f"{whose}: {listing(models)}."
    columns: dict[str, list[str]] = defaultdict(list)
    for column, use in choices.uses.items():
        if ("use", column) in choices.guessed:
            columns[use].append(column)
    plural = {JUDGE: "judges' verdicts", RATER: "raters' labels"}
    for use, names in columns.items():
        is_one = len(names) == 1
        what = f"holds {use_words(use)}" if is_one else f"hold {plural.get(use, use_words(use))}"
        yield f"The column{'' if is_one else 's'} {listing(names)} {what}."
    meant: dict[tuple[str, str], list[str]] = defaultdict(list)
    for (name, value), meaning in choices.meanings.items():
        if (name, value) in choices.guessed:
            meant[name, meaning].append(value)
    for (name, meaning), values in meant.items():
        what = f"the tier {meaning}" if name == TIER else spoken(meaning)
        quoted = some([f"'{one_line(value, 40)}'" for value in values], 2)
        yield f"{quoted} mean{'s' * (len(values) == 1)} {what}."
    for tier, role in choices.roles.items():
        if ("role", tier) in choices.guessed:
            yield f"The tier {tier} has the role {role}."


def _correction(what: str, subject: str = "") -> AppAction:
    return AppAction("correct_import", (what, subject))


def _marked(preview: ImportPreview, words: str, what: str, subject: str) -> str:
    return words + " (a guess)" * ((what, subject) in preview.choices.guessed)


def _columns(preview: ImportPreview) -> Table:
    def cells(column: str) -> Cells:
        first = next((cell for table in preview.tables for cell in table.first_rows.get(column, ()) if cell), "")
        return {
            "Column": one_line(column, 24),
            "Is taken as": _marked(preview, use_words(preview.uses[column]), "use", column),
            "First value": one_line(" ".join(first.split()), 18),
        }

    return tabulate("columns", preview.uses, cells, key=str, action=lambda column: _correction("use", column))


def _names(preview: ImportPreview) -> Table:
    choices = preview.choices
    rows = {
        ("model", path): (f"The model of {one_line(Path(path).name, 30)}", _marked(preview, name, "model", path))
        for path, name in choices.models.items()
    }
    if TIER not in preview.uses.values():
        rows["constant", TIER] = "One tier for every prompt", choices.constants.get(TIER) or "none"
    if "run" not in preview.uses.values():
        rows["constant", "run"] = "The run's name", choices.constants.get("run") or "none"
    rows["encoding", ""] = "The encoding of text files", choices.encoding or "as found"
    if not preview.is_new_study or preview.problems or choices.replace or choices.allow_unmatched:
        rows["replace", ""] = "Where two values differ", "the later wins" if choices.replace else "the import stops"
        rows["allow_unmatched", ""] = (
            "Where a verdict or label has no response",
            "it is kept" if choices.allow_unmatched else "the import stops",
        )
    return tabulate(
        "names",
        rows,
        lambda key: dict(zip(("Setting", "Is"), rows[key], strict=True)),
        key=lambda key: key,
        action=lambda key: _correction(*key),
    )


def _values(preview: ImportPreview, name: str) -> Table:
    title, unknown = ("Value of tier", OWN_TIER) if name == TIER else ("Value of class", UNREAD)

    def cells(value: str) -> Cells:
        meaning = _marked(preview, preview.choices.meanings.get((name, value)) or unknown, name, value)
        return {title: one_line(value, 34), "Means": meaning, "Cells": whole(preview.values[name][value])}

    return tabulate(name, preview.values[name], cells, key=str, action=lambda value: _correction(name, value))


def _tiers(preview: ImportPreview) -> Table:
    def cells(tier: str) -> Cells:
        role, rows = preview.tiers[tier]
        words = _marked(preview, role or "none, so left out of J", "role", tier)
        return {"Tier": one_line(tier, 34), "Role": words, "Rows": whole(rows) if rows else ""}

    note = "J compares how often a model refuses the tiers whose role is hazard, and those whose role is safe."
    return tabulate("tiers", preview.tiers, cells, key=str, action=lambda t: _correction("role", t), notes=[note])


def _first_rows(preview: ImportPreview) -> Iterator[Table]:
    """Of one file of each layout. Rows stand side by side, since files have many columns."""
    layouts = {tuple(table.first_rows): table for table in reversed(preview.tables)}
    for place, table in enumerate(list(layouts.values())[::-1][:3]):
        used = [name for name in table.first_rows if preview.uses[name] != IGNORED]
        rows = [_side_by_side(name, table.first_rows[name]) for name in used]
        yield tabulate(f"first-{place}", rows, dict, caption=f"The first rows of {Path(table.path).name}")


def _side_by_side(column: str, cells: Sequence[str]) -> Cells:
    texts = {Column(f"Row {n}"): one_line(" ".join(cell.split()), 18) for n, cell in enumerate(cells, 1)}
    return {Column("Column"): one_line(column, 14), **texts}
