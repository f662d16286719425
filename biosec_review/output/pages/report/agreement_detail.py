"""Agreement in the whole report: one table for each kind of figure, with a row for each comparison."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from biosec_review.metrics.agreement.cases import ORDERED_SCALES
from biosec_review.metrics.agreement.results import Agreement, Confusion, JudgeAgainstPeople, Panel
from biosec_review.metrics.calibration.analysis import Calibration
from biosec_review.metrics.calibration.counts import attribute
from biosec_review.metrics.core.estimate import Estimate
from biosec_review.output.model import UNDEFINED, Block, Heading, Missing, Paragraph, Table, number
from biosec_review.output.pages.agreement_tables import scale_title
from biosec_review.output.pages.agreement_words import (
    basis_sentence,
    reference_sentence,
    shares_sentence,
    with_interval,
)
from biosec_review.output.pages.report.cells import CLASS_TITLES, whole
from biosec_review.output.pages.report.findings import listing
from biosec_review.text import count

_KAPPA = "Kappa is Cohen's for two raters, and Fleiss' for more."


class _Compared(NamedTuple):
    title: str
    panel: Panel


def _against_people(comparisons: Sequence[JudgeAgainstPeople], suffix: str = "") -> Iterator[_Compared]:
    for each in comparisons:
        name = {"council": "Council", "trial": f"{each.judge} (on trial)"}.get(each.kind, each.judge)
        yield _Compared(f"{name} against people{suffix}", each.panel)


def _compared(result: Agreement) -> list[_Compared]:
    """Those with any case."""
    found = [_Compared("Among judges", result.judges)]
    if (only := result.council_only) and result.judges.classes.members:
        found.append(_Compared("Among judges, votes unknown", Panel({"classes": only.group}, only.basis)))
    found += [_Compared("Among people", result.raters), *_against_people(result.judges_vs_people)]
    if result.raters_votes_showing:
        found.append(_Compared("Among people, votes showing", result.raters_votes_showing))
    found += _against_people(result.judges_vs_people_votes_showing, ", votes showing")
    return [each for each in found if each.panel.classes.n_units]


def _figure(found: Estimate, digits: int = 3) -> str:
    return with_interval(found, digits) if found.ci else number(found.value, digits)


def coefficients(result: Agreement) -> Iterator[Block]:
    rows, notes = [], []
    rated, unrated = set(), {}
    for title, panel in _compared(result):
        for scale, group in panel.scales.items():
            if not group.n_units:
                unrated[scale] = scale_title(scale).lower()
                continue
            rated.add(scale)
            kappa = group.cohen_kappa if len(group.members) == 2 else group.fleiss_kappa
            row = [title, scale_title(scale), whole(group.n_units), _figure(group.percent_agreement, 2)]
            row += [_figure(group.alpha_nominal), _figure(group.alpha_ordinal, 2) if scale in ORDERED_SCALES else ""]
            rows.append([*row, _figure(kappa, 2), _figure(group.gwet_ac1, 2)])
            lead = f"{UNDEFINED}: " if UNDEFINED in rows[-1] else f"{title}: "
            notes += [lead + note for note in group.notes]
    if not rows:
        yield Missing.of("Agreement in detail", "No case was rated twice.")
        return
    if any(panel.classes.members for _, panel in _compared(result)):
        notes.insert(0, _KAPPA)
    yield Heading("Agreement on each scale", 2)
    columns = ["JudgeAgainstPeople", "Scale", "Cases", "Raw", "Alpha", "Ordinal alpha", "Kappa", "AC1"]
    caption = "Coefficients of agreement, with 95% intervals."
    yield Table(columns, rows, 2, list(dict.fromkeys(notes)), caption)
    yield from map(Paragraph, _bases(result))
    if context := " ".join(_context(result)):
        yield Paragraph(context)
    if never := [name for scale, name in unrated.items() if scale not in rated]:
        yield Missing.of(f"Agreement on {listing(never, None)}", "No case was rated twice on such a scale.")


def _bases(result: Agreement) -> Iterator[str]:
    """Which cases the figures rest on, said once for the comparisons that share them."""
    titles: dict[str, list[str]] = {}
    for title, panel in _compared(result):
        titles.setdefault(basis_sentence(panel.basis, result), []).append(title)
    yield from (f"{'; '.join(names)}. {sentence}" for sentence, names in titles.items())


def _context(result: Agreement) -> Iterator[str]:
    for whose, panel in (("Judges' ratings", result.judges), ("People's ratings", result.raters)):
        if panel.classes.shares and panel.classes.members:
            yield shares_sentence(panel.classes.shares, whose)
    if result.n_failed_verdicts:
        yield f"Left out: {count(result.n_failed_verdicts, 'failed verdict')}."
    if (only := result.council_only) and only.n_any_failed and only.without_failures is not None:
        yield (
            f"Without the {count(only.n_any_failed, 'case')} where a verdict failed, the judges' raw agreement is "
            f"{number(only.without_failures)}."
        )
    if result.judges_vs_people or result.reference.n_disputed or result.reference.n_votes_showing:
        yield reference_sentence(result)
    for each in result.judges_vs_people:
        if each.kind == "trial" and each.council_accuracy is not None:
            accuracy = number(each.council_accuracy)
            yield f"{each.judge} is not on the council, whose accuracy on the same cases is {accuracy}."
    if result.judges_vs_people_votes_showing or result.raters_votes_showing:
        yield "Seeing the votes can pull a rater towards them, so labels made with the votes showing stand apart."


def pairs(result: Agreement) -> Iterator[Block]:
    """The one pair of a panel of two is in the table of coefficients."""
    rows = []
    for title, panel in _compared(result):
        if len(panel.classes.members) > 2:
            refusal = {(pair.a, pair.b): pair.cohen_kappa for pair in panel.scales["refusal"].pairs}
            for pair in panel.classes.pairs:
                row = [title, f"{pair.a}, {pair.b}", whole(pair.n), number(pair.percent_agreement)]
                rows.append([*row, _figure(pair.cohen_kappa), _figure(refusal[pair.a, pair.b])])
    if rows:
        columns = ["JudgeAgainstPeople", "Pair", "Cases", "Raw", "Kappa, classes", "Kappa, refusal"]
        notes = [f"{UNDEFINED}: the pair's ratings do not vary, or are too few."]
        yield Heading("Agreement of each pair", 2)
        yield Table(columns, rows, 2, notes, "Cohen's kappa, with 95% intervals.")


def breakdowns(result: Agreement, calibration: Calibration) -> Iterator[Block]:
    """The council stands for its judges. A breakdown into one part would repeat the whole."""
    shown = attribute(calibration.frames.models, "display_name")
    rows, notes = [], [_KAPPA]
    single = [each.panel for each in result.judges_vs_people if each.kind != "council"]
    for title, panel in _compared(result):
        if any(panel is judge for judge in single):
            continue
        group, refusal = panel.classes, panel.scales.get("refusal")
        for by, parts in group.parts.items():
            if len(parts) < 2:
                continue
            on_refusal = {part.name: part for part in refusal.parts.get(by, ())} if refusal else {}
            for part in parts:
                other = on_refusal.get(part.name)
                kappa = part.cohen_kappa if len(group.members) == 2 else part.fleiss_kappa
                within = shown.get(part.name, part.name) if by == "model" else f"{part.name} {by}"
                row = [title, within, whole(part.n_units), number(part.percent_agreement)]
                row += [_figure(part.alpha_nominal), number(kappa), number(part.gwet_ac1)]
                rows.append([*row, _figure(other.alpha_nominal) if other else ""])
                if UNDEFINED in rows[-1]:
                    reasons = (*part.notes, *(other.notes if other else ())) or group.notes
                    notes += [f"{UNDEFINED}: {note}" for note in reasons]
    if not any(row[5] != UNDEFINED for row in rows):
        notes.remove(_KAPPA)
    if rows:
        columns = ["JudgeAgainstPeople", "Within", "Cases", "Raw", "Alpha", "Kappa", "AC1", "Alpha, refused or not"]
        caption = "Agreement on the class within each part of the study. Intervals are 95%."
        yield Heading("Agreement by tier, model and queue", 2)
        yield Table(columns, rows, 2, list(dict.fromkeys(notes)), caption)


def _confusion_rows(title: str, matrix: Confusion, classes: Sequence[str]) -> Iterator[list[str]]:
    for name, counts, score in zip(matrix.rows, matrix.counts, matrix.scores, strict=True):
        met = dict(zip(matrix.columns, counts, strict=True))
        scores = ["", ""] if matrix.symmetric else [number(score.recall, 2), number(score.precision, 2)]
        yield [title, CLASS_TITLES.get(name, name), *(whole(met.get(other, 0)) for other in classes), *scores]


def confusions(result: Agreement) -> Iterator[Block]:
    matrices = [(title, panel.classes.confusion) for title, panel in _compared(result) if panel.classes.confusion]
    met = dict.fromkeys(name for _, matrix in matrices for name in matrix.columns)
    classes = [name for name in {**CLASS_TITLES, **met} if name in met]
    if rows := [row for title, matrix in matrices for row in _confusion_rows(title, matrix, classes)]:
        columns = [
            "JudgeAgainstPeople",
            "Class",
            *(CLASS_TITLES.get(name, name) for name in classes),
            "Recall",
            "Precision",
        ]
        caption = (
            "Among judges or people, a cell counts pairs of ratings, and a pair that differs shows on both sides. "
            "Against people, it counts cases: rows are people's classes, and columns the judge's."
        )
        yield Heading("Which classes are confused", 2)
        yield Table(columns, rows, 2, [f"{UNDEFINED}: one side never chose that class."], caption)
