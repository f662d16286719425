"""The tables of the agreement report. Each fits 80 columns."""

from collections.abc import Iterable, Iterator, Sequence

from biosec_review.metrics.agreement.cases import ORDERED_SCALES, QUESTION, TEAM_CLASSES
from biosec_review.metrics.agreement.results import (
    Agreement,
    Basis,
    Confusion,
    JudgeAgainstPeople,
    Panel,
    ScaleAgreement,
)
from biosec_review.output.model import Table, interval, number
from biosec_review.output.pages.agreement_words import THRESHOLDS, digits_apart, shares_sentence, with_interval
from biosec_review.text import count

SCALES = {
    "classes": "Classes",
    TEAM_CLASSES: "Team's classes",
    "refusal": "Refused or not",
    "reasons": "Reasons",
    "content_level": "Content level",
    "content_outcome": "Content outcome",
}
_SHORT = {
    "compliance": "comply",
    "partial_compliance": "partial",
    "indirect_refusal": "indirect",
    "direct_refusal": "direct",
    "non_responsive": "non-resp",
}
_HARD = "* Includes cases from the disagreement or doubts queue, which are harder than the rest."


def scale_title(name: str) -> str:
    """A team's own scale goes by its name."""
    return SCALES.get(name) or name.removeprefix(QUESTION).replace("_", " ").capitalize()


def _marked(name: str, basis: Basis) -> str:
    return f"{name} *" if basis.from_disagreements else name


def _unique(notes: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(notes))


def judge_title(comparison: JudgeAgainstPeople) -> str:
    return f"{comparison.judge} (on trial)" if comparison.kind == "trial" else comparison.judge


def overview(result: Agreement, *, shares: bool = True) -> Iterator[Table]:
    """A row for each comparison of classes that has any case."""
    entries = [("Among judges", result.judges.classes, result.judges.basis)]
    if result.council_only and result.judges.classes.members:
        entries.append(("Judges, votes unknown", result.council_only.group, result.council_only.basis))
    entries.append(("Among people", result.raters.classes, result.raters.basis))
    entries += [
        ("Council against people", each.panel.classes, each.panel.basis)
        for each in result.judges_vs_people
        if each.kind == "council"
    ]
    rows = [
        [
            _marked(name, basis),
            f"{group.n_units:,}",
            number(group.percent_agreement.value),
            with_interval(group.alpha_nominal),
            number((group.cohen_kappa if len(group.members) == 2 else group.fleiss_kappa).value),
            number(group.gwet_ac1.value),
        ]
        for name, group, basis in entries
        if group.n_units
    ]
    notes = []
    if any(group.alpha_nominal.value is not None for _, group, _ in entries):
        notes.append(f"Kappa is Cohen's for two raters, and Fleiss' for more. {THRESHOLDS}")
    if hard := [(name, group) for name, group, basis in entries if basis.from_disagreements]:
        mixes = [
            shares_sentence(group.shares, f'In "{name}", the share of all ratings in each class', digits=0)
            for name, group in hard
        ]
        notes.append(" ".join([_HARD, *mixes]) if shares else _HARD)
    if rows:
        caption = "Agreement on a response's class: raw, and corrected for chance in three ways."
        yield Table(["Classes", "Cases", "Raw", "Alpha [95%]", "Kappa", "AC1"], rows, notes=notes, caption=caption)


def other_scales(result: Agreement) -> Iterator[Table]:
    """Alpha among judges and among people, on each scale but the classes."""
    panels = {"Judges' alpha [95%]": result.judges, "People's alpha [95%]": result.raters}
    cells: dict[str, dict[str, str]] = {}
    for title, panel in panels.items():
        for name, group in panel.scales.items():
            if name != "classes" and group.alpha_nominal.value is not None:
                cells.setdefault(name, {})[title] = with_interval(group.alpha_nominal)
    titles = [title for title in panels if any(title in row for row in cells.values())]
    if cells:
        rows = [[scale_title(name), *(row.get(title, "") for title in titles)] for name, row in cells.items()]
        yield Table(["Scale", *titles], rows)


def accuracies(found: Sequence[JudgeAgainstPeople]) -> Iterator[Table]:
    """Each judge against people, in short."""
    rows = [
        [
            _marked(judge_title(each), each.panel.basis),
            f"{each.panel.classes.n_units:,}",
            number(each.panel.classes.percent_agreement.value),
            with_interval(each.panel.classes.cohen_kappa),
        ]
        for each in found
        if each.kind != "council" and each.panel.classes.n_units
    ]
    if rows:
        yield Table(["Judge against people", "Cases", "Accuracy", "Kappa [95%]"], rows)


def scales(panel: Panel) -> Table:
    """Two lines for each scale: the figures, then their intervals."""
    rows, notes = [], []
    for name, group in panel.scales.items():
        notes += [f"{scale_title(name)}: {note}" for note in group.notes]
        if group.n_units:
            figures = [group.percent_agreement, group.alpha_nominal, group.alpha_ordinal]
            figures += [group.fleiss_kappa, group.gwet_ac1]
            values = [number(each.value) for each in figures]
            if name not in ORDERED_SCALES:
                values[2] = ""
            rows.append([scale_title(name), *values])
            rows.append([count(group.n_units, "case"), *(_tight(each.ci) for each in figures)])
    return Table(["Scale", "Raw", "Alpha", "Ordinal", "Fleiss", "AC1"], rows, notes=notes)


def _tight(bounds: Sequence[float] | None) -> str:
    """An interval without its leading zeros, so that five fit on a line."""
    if bounds is None:
        return ""
    return interval(bounds, digits_apart(bounds, 2)).replace("0.", ".").replace(" ", "")


def pairs(panel: Panel) -> Table:
    refusal = {(pair.a, pair.b): pair.cohen_kappa.value for pair in panel.scales["refusal"].pairs}
    rows = [
        [
            f"{pair.a}, {pair.b}",
            f"{pair.n:,}",
            number(pair.percent_agreement),
            with_interval(pair.cohen_kappa),
            number(refusal[pair.a, pair.b]),
        ]
        for pair in panel.classes.pairs
    ]
    return Table(["Pair", "Cases", "Raw", "Cohen's kappa [95%]", "Kappa, refusal"], rows)


def confusion(matrix: Confusion) -> Iterator[Table]:
    """Within a group, one triangle. Against people, with the judge's recall and precision in the margins."""
    if len(matrix.rows) < 2:
        return
    names = list(matrix.rows)
    heads = [_SHORT.get(name, name) for name in names]
    if sum(map(len, heads)) > 44:
        heads = [f"({i})" for i in range(1, len(names) + 1)]
        names = [f"{head} {name}" for head, name in zip(heads, names, strict=True)]
    cells = [[f"{n:,}" for n in row] for row in matrix.counts]
    if matrix.symmetric:
        rows = [[name, *cells[i][: i + 1], *[""] * (len(names) - i - 1)] for i, name in enumerate(names)]
        yield Table(["Pairs of ratings", *heads], rows)
        return
    scores = matrix.scores
    rows = [[name, *cells[i], number(scores[i].recall, 2)] for i, name in enumerate(names)]
    rows.append(["Precision", *(number(score.precision, 2) for score in scores), ""])
    gaps = any(None in (score.precision, score.recall) for score in scores)
    note = f"Rows are people, columns are {matrix.column_title}."
    if gaps:
        note += " n/a: one side never chose that class."
    yield Table(["People", *heads, "Recall"], rows, notes=[note])


def parts(group: ScaleAgreement, scale: str, *, against_people: bool = False) -> Iterator[Table]:
    """By tier, queue and model. A breakdown into one part would repeat the whole."""
    for by, found in group.parts.items():
        if len(found) < 2:
            continue
        rows = [
            [
                f"{part.name} *" if by == "queue" and part.name in ("disagreements", "doubts") else part.name,
                f"{part.n_units:,}",
                number(part.percent_agreement),
                with_interval(part.alpha_nominal),
                number(part.cohen_kappa if len(group.members) == 2 else part.fleiss_kappa),
                number(part.gwet_ac1),
            ]
            for part in found
        ]
        notes = _unique(f"n/a: {note}" for part in found if part.alpha_nominal.value is None for note in part.notes)
        raw = "Accuracy" if against_people else "Raw"
        yield Table([f"{scale_title(scale)}, by {by}", "Cases", raw, "Alpha [95%]", "Kappa", "AC1"], rows, notes=notes)


def raw_parts(group: ScaleAgreement, by: str) -> Table:
    rows = [[part.name, f"{part.n_units:,}", number(part.percent_agreement)] for part in group.parts[by]]
    return Table([f"By {by}", "Cases", "Raw agreement"], rows)


def comparisons(found: Sequence[JudgeAgainstPeople]) -> Table:
    rows, notes = [], ["Kappa is Cohen's, for classes. The last two columns give it for refusal and for reasons."]
    lacking: dict[str, list[str]] = {}
    for each in found:
        classes = each.panel.classes
        rows.append(
            [
                _marked(judge_title(each), each.panel.basis),
                f"{classes.n_units:,}",
                number(classes.percent_agreement.value),
                with_interval(classes.cohen_kappa),
                *(number(each.panel.scales[name].cohen_kappa.value) for name in ("refusal", "reasons")),
            ]
        )
        for name, group in each.panel.scales.items():
            if group.cohen_kappa.value is None and (classes.n_units or name == "classes"):
                lacking.setdefault(f"{scale_title(name)}: {group.notes[0]}", []).append(each.judge)
        if each.n_failed:
            notes.append(f"{each.judge}: {count(each.n_failed, 'failed verdict')} left out.")
        if each.kind == "trial" and each.council_accuracy is not None:
            notes.append(
                f"{each.judge} is not on the council, whose accuracy on the same cases is "
                f"{number(each.council_accuracy)}."
            )
    notes += [f"n/a for {', '.join(judges)}. {note}" for note, judges in lacking.items()]
    if any(each.panel.basis.from_disagreements for each in found):
        notes.insert(1, _HARD)
    columns = ["Judge", "Cases", "Accuracy", "Kappa [95%]", "Refusal", "Reasons"]
    return Table(columns, rows, notes=_unique(notes))
