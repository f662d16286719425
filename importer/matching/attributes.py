"""The spare columns that become attributes of the prompts: those on which all files and the study agree."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from biosec_review.study.intake import Rows
from biosec_review.study.intake.names import Names
from biosec_review.study.records.spellings import name_key, plain_text
from biosec_review.text import one_line

from ..columns.nested import FileColumn
from ..fields.attributes import SpareColumns
from ..report import FileReport


def attribute_rows(files: Sequence[tuple[SpareColumns, Mapping[str, str], FileReport]], names: Names) -> list[Rows]:
    """The attributes on which all files and the study agree. Each file comes with the ids that stand for others.

    Its report is told which columns were kept.
    """
    found: dict[str, list[tuple[Rows, FileColumn, FileReport]]] = defaultdict(list)
    for spare, meant, report in files:
        for name, column, values in spare.attributes():
            kept = [written for written in values if meant.get(written, written) in names.prompts]
            columns = {"prompt_id": [meant.get(each, each) for each in kept], name: [values[each] for each in kept]}
            rows = Rows("prompts", spare.table.name, [spare.lines[each] for each in kept], columns, spare.table.unit)
            found[name].append((rows, column, report))
    taken = []
    for name, sources in found.items():
        respelled = _in_one_spelling(name, [rows for rows, _, _ in sources], names)
        clash = _first_clash(name, respelled, names)
        for rows, (_, column, report) in zip(respelled, sources, strict=True):
            if clash:
                report.notes.append(f"The column {one_line(column.name, 60)} is not kept as an attribute: {clash}.")
            else:
                report.taken[f"attribute {name}"] = column.name
                report.ignored = [each for each in report.ignored if each != column.name]
                taken.append(rows)
    return taken


def _first_clash(name: str, sources: Sequence[Rows], names: Names) -> str:
    seen: dict[str, str] = {}
    for rows in sources:
        for prompt_id, value in zip(rows.columns["prompt_id"], rows.columns[name], strict=True):
            prompt = names.prompts[prompt_id]
            differs = prompt.values.get(name, value) != value
            if seen.setdefault(prompt_id, value) != value or (differs and name in prompt.origins):
                return f"the files give prompt {one_line(prompt_id, 60)} different values"
            if differs and not names.replace:
                return f"the study has another value for prompt {one_line(prompt_id, 60)}, which --replace would change"
    return ""


def _in_one_spelling(name: str, sources: Sequence[Rows], names: Names) -> list[Rows]:
    """A value keeps the spelling that the study has, or else its commonest."""
    uses = Counter(value for rows in sources for value in rows.columns[name])
    spelled = {name_key(value): plain_text(value) for value, _ in reversed(uses.most_common())}
    spelled |= {name_key(known): known for prompt in names.prompts.values() if (known := prompt.values.get(name))}

    def meant(prompt_id: str, value: str) -> str:
        known: str = names.prompts[prompt_id].values.get(name, "")
        return known if name_key(known) == name_key(value) and known else spelled[name_key(value)]

    return [
        replace(rows, columns={**rows.columns, name: list(map(meant, rows.columns["prompt_id"], rows.columns[name]))})
        for rows in sources
    ]
