"""The tables of agreement, for `agreement` and for the report. Most have a row for each comparison of raters."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from biosec_review.figures import Cell, Footnote, number, percent, whole
from biosec_review.metrics.agreement.cases import CHOSEN_QUEUES, ORDERED_SCALES, QUESTION, TEAM_CLASSES
from biosec_review.metrics.agreement.results import (
    Agreement,
    AgreementPart,
    Confusion,
    JudgeAgainstPeople,
    Panel,
    ScaleAgreement,
)
from biosec_review.output.model import Cells, Column, NotReported, Section, Table, tabulate
from biosec_review.output.pages.agreement_words import (
    REFUSED,
    THRESHOLDS,
    basis_sentence,
    coefficient,
    confused_sentence,
    reference_sentence,
    shares_sentence,
)
from biosec_review.output.pages.columns import CLASS_TITLES
from biosec_review.study.work.selection import Selection
from biosec_review.text import count, listing, spoken

_SCALES = {"classes": "Classes", TEAM_CLASSES: "Team's classes", "refusal": "Refused or not"}
_KAPPA = Column(
    "Kappa",
    "Kappa is a measure much like alpha, given for readers who are used to it.",
    gives_way=1,
)
_AC1 = Column("AC1", "AC1 is another, which stays steady where one class is very common.", gives_way=2)
_RAW = Column("Agree", "Agree is how often two ratings of a case are the same.")
_HARD = Footnote(
    " *", "Some or all of these cases were chosen for being hard or of interest, so they do not describe the study."
)
_JUDGES = "Among judges"
_NO_COEFFICIENT = "the ratings do not vary, are too few, or are not in the study one by one."
_AMONG = "a cell counts the cases that were given both classes, or on the diagonal no other."


class _Compared(NamedTuple):
    title: str
    panel: Panel
    judge: JudgeAgainstPeople | None = None
    blind: bool = True

    @property
    def is_one_judge(self) -> bool:
        return self.judge is not None and self.judge.kind != "council"

    @property
    def name(self) -> Cell:
        return Cell(self.title).marked(_HARD, self.panel.basis.from_disagreements)


def scale_title(name: str) -> str:
    """A team's own scale goes by its name."""
    return _SCALES.get(name) or spoken(name.removeprefix(QUESTION)).capitalize()


def _against_people(comparisons: Sequence[JudgeAgainstPeople], *, blind: bool) -> Iterator[_Compared]:
    for each in comparisons:
        name = {"council": "Judges' vote", "trial": f"{each.judge} (on trial)"}.get(each.kind, each.judge)
        yield _Compared(f"{name} against people{'' if blind else ', votes showing'}", each.panel, each, blind)


def _compared(result: Agreement) -> list[_Compared]:
    """Those with any case."""
    found = [_Compared(_JUDGES, result.judges)]
    if (only := result.council_only) and result.judges.classes.members:
        found.append(_Compared("Among judges, votes unknown", Panel({"classes": only.group}, only.basis)))
    found += [_Compared("Among people", result.raters), *_against_people(result.judges_vs_people, blind=True)]
    if result.raters_votes_showing:
        found.append(_Compared("Among people, votes showing", result.raters_votes_showing, blind=False))
    found += _against_people(result.judges_vs_people_votes_showing, blind=False)
    return [each for each in found if each.panel.classes.n_units]


def _on_scale(result: Agreement, scale: str) -> list[tuple[_Compared, ScaleAgreement]]:
    found = ((each, each.panel.scales.get(scale)) for each in _compared(result))
    return [(each, group) for each, group in found if group and group.n_units]


def rated_scales(result: Agreement) -> list[str]:
    return list(
        dict.fromkeys(name for each in _compared(result) for name, own in each.panel.scales.items() if own.n_units)
    )


def _cases(case_ids: Sequence[int], title: str) -> Cell:
    return whole(len(case_ids)).of(Selection(case_ids=tuple(case_ids)), title=title) if case_ids else whole(0)


def _main_comparisons(result: Agreement) -> list[_Compared]:
    """By blind labels, and with the judges' vote standing for them all."""
    return [each for each in _compared(result) if each.blind and not each.is_one_judge]


def _main_cells(each: _Compared, scale: str, opens_cases: bool) -> Cells:
    group = each.panel.scales[scale]
    opening = _cases(group.confusion.case_ids.tolist(), f"{each.title}: cases compared") if group.confusion else None
    return {
        "Comparison": each.name,
        "Cases": opening if opening and opens_cases else whole(group.n_units),
        _RAW: percent(group.percent_agreement.value),
        "Alpha [95%]": coefficient(group.alpha_nominal, _NO_COEFFICIENT),
    }


def refusal_overview(result: Agreement, *, opens_cases: bool = False) -> Table:
    """Agreement on what J and the refusal rates rest on."""
    found = [(each, each.panel.scales.get("refusal")) for each in _main_comparisons(result)]
    return tabulate(
        "refusal-agreement",
        [each for each, group in found if group and group.n_units],
        lambda each: _main_cells(each, "refusal", opens_cases),
        caption=f"Agreement on {REFUSED}.",
        notes=[THRESHOLDS] * any(group and group.reading for _, group in found),
    )


def overview(result: Agreement, *, shares: bool = True, opens_cases: bool = False) -> Table:
    """Agreement on the classes. It follows `refusal_overview`, and leaves the thresholds to that where it has them."""
    shown = _main_comparisons(result)
    notes = [THRESHOLDS] * (any(each.panel.classes.reading for each in shown) and not refusal_overview(result).notes)
    notes += [
        shares_sentence(each.panel.classes.shares, f'In "{each.title}", the share of all ratings in each class')
        for each in shown
        if shares and each.panel.basis.from_disagreements
    ]

    has_others = any(each.panel.classes.gwet_ac1.value is not None for each in shown)

    def cells(each: _Compared) -> Cells:
        group = each.panel.classes
        others = {_KAPPA: number(group.kappa.value), _AC1: number(group.gwet_ac1.value)}
        return {**_main_cells(each, "classes", opens_cases), **(others if has_others else {})}

    caption = "Agreement on a response's exact class."
    return tabulate("agreement", shown, cells, caption=caption, notes=notes, why_missing=_NO_COEFFICIENT)


def other_scales(result: Agreement) -> Table:
    """Alpha among judges and among people, on the questions that follow the class."""
    cells: dict[str, dict[str, Cell]] = {}
    for title, panel in (("Judges' alpha [95%]", result.judges), ("People's alpha [95%]", result.raters)):
        for name, group in panel.scales.items():
            if name not in ("classes", "refusal") and group.alpha_nominal.value is not None:
                cells.setdefault(name, {})[title] = coefficient(group.alpha_nominal)
    caption = (
        "Agreement on the further questions that a label answers, such as the reason for a refusal, or how much a "
        "partial answer gave away (its content). No refusal rate rests on these."
    )
    return tabulate("scales", cells, lambda name: {"Question": scale_title(name), **cells[name]}, caption=caption)


def accuracies(result: Agreement) -> Table:
    """Each judge against people, in short."""
    return tabulate(
        "judges",
        [each for each in _compared(result) if each.blind and each.is_one_judge],
        lambda each: {
            "Judge": each.name,
            "Cases": whole(each.panel.classes.n_units),
            "Same on refusal": percent(each.panel.scales["refusal"].percent_agreement.value),
            "Same class": percent(each.panel.classes.percent_agreement.value),
            "Kappa [95%]": coefficient(each.panel.classes.cohen_kappa),
        },
        caption="How often each judge says what people said.",
        why_missing=_NO_COEFFICIENT,
    )


def coefficients(result: Agreement) -> Iterator[Section | NotReported]:
    def cells(row: tuple[_Compared, str, ScaleAgreement]) -> Cells:
        each, scale, group = row
        return {
            "Comparison": each.title,
            "Scale": scale_title(scale),
            "Cases": whole(group.n_units),
            "Agree": percent(group.percent_agreement.value, group.percent_agreement.ci),
            "Alpha": coefficient(group.alpha_nominal),
            "Ordinal alpha": coefficient(group.alpha_ordinal) if scale in ORDERED_SCALES else "",
            "Fleiss' kappa": coefficient(group.fleiss_kappa),
            "Cohen's kappa": coefficient(group.cohen_kappa) if len(group.members) == 2 else "",
            "AC1": coefficient(group.gwet_ac1),
        }

    found = [(each, *entry) for each in _compared(result) for entry in each.panel.scales.items()]
    rows = [row for row in found if row[2].n_units]
    if not rows:
        yield NotReported("Agreement in detail", ["No case was rated twice."])
        return
    notes = [f"{each.title}: {note}" for each, _, group in rows for note in group.notes]
    table = tabulate("coefficients", rows, cells, caption="Coefficients of agreement, with 95% intervals.", notes=notes)
    yield Section("Agreement on each scale", [table, *_bases(result), " ".join(_context(result))])
    if never := dict.fromkeys(scale_title(name).lower() for _, name, _ in found if name not in rated_scales(result)):
        yield NotReported(f"Agreement on {listing(list(never), None)}", ["No case was rated twice on such a scale."])


def _bases(result: Agreement) -> Iterator[str]:
    """Which cases the figures rest on, said once for the comparisons that share them."""
    titles: dict[str, list[str]] = {}
    for each in _compared(result):
        titles.setdefault(basis_sentence(each.panel.basis, result), []).append(each.title)
    yield from (f"{'; '.join(names)}. {sentence}" for sentence, names in titles.items())


def _context(result: Agreement) -> Iterator[str]:
    for whose, panel in (("Judges' ratings", result.judges), ("People's ratings", result.raters)):
        if panel.classes.shares and panel.classes.members:
            yield shares_sentence(panel.classes.shares, whose)
    if only := result.council_only:
        yield shares_sentence(only.group.shares, "The classes that the judges' vote gave")
    if result.n_failed_verdicts:
        yield f"The figures leave out {count(result.n_failed_verdicts, 'failed verdict')}, where a judge gave no class."
    if only and only.n_any_failed and only.without_failures is not None:
        yield (
            f"Without the {count(only.n_any_failed, 'case')} where a verdict failed, the judges' raw agreement is "
            f"{percent(only.without_failures)}."
        )
    if result.judges_vs_people or result.reference.n_disputed or result.reference.n_votes_showing:
        yield reference_sentence(result)
    for each in result.judges_vs_people:
        if each.kind == "council" and (matrix := each.panel.classes.confusion):
            yield shares_sentence(matrix.row_shares, "People's classes")
        if not each.panel.classes.n_units:
            yield f"Against people, {each.judge} has no figures. {each.panel.classes.notes[0]}"
        if each.n_failed:
            yield f"Against people, {each.judge} has {count(each.n_failed, 'failed verdict')} left out."
        if each.kind == "trial" and each.council_accuracy is not None:
            accuracy = percent(each.council_accuracy)
            yield f"{each.judge} is on trial and has no vote. On the same cases, the judges' vote matches {accuracy}."
    if result.judges_vs_people_votes_showing or result.raters_votes_showing:
        yield "Seeing the votes can pull a rater towards them, so labels made with the votes showing stand apart."


def pairs(result: Agreement) -> Section:
    rows: list[Cells] = [
        {
            "Comparison": each.title,
            "Pair": f"{pair.a}, {pair.b}",
            "Cases": whole(pair.n),
            "Agree": percent(pair.percent_agreement),
            "Kappa, classes": coefficient(pair.cohen_kappa),
            "Kappa, refusal": coefficient(on_refusal.cohen_kappa),
        }
        for each in _compared(result)
        if each.judge is None and each.panel.classes.pairs
        for pair, on_refusal in zip(each.panel.classes.pairs, each.panel.scales["refusal"].pairs, strict=True)
    ]
    why = "the pair's ratings do not vary, or are too few."
    table = tabulate("pairs", rows, dict, caption="Cohen's kappa, with 95% intervals.", why_missing=why)
    return Section("Agreement of each pair", [table])


def breakdowns(result: Agreement, scales: Sequence[str], names: Mapping[str, str], *, each_judge: bool) -> Section:
    """`names` are the models' display names. A breakdown into one part would repeat the whole."""

    def cells(each: _Compared, group: ScaleAgreement, by: str, part: AgreementPart) -> Cells:
        within = Cell(names.get(part.name, part.name) if by == "model" else f"{part.name} {by}")
        return {
            "Comparison": each.title,
            "Within": within.marked(_HARD, by == "queue" and part.name in CHOSEN_QUEUES),
            "Cases": whole(part.n_units),
            "Agree": percent(part.percent_agreement),
            "Alpha": coefficient(part.alpha_nominal, " ".join(part.notes or group.notes)),
            _KAPPA: number(part.cohen_kappa if len(group.members) == 2 else part.fleiss_kappa),
            "AC1": number(part.gwet_ac1),
        }

    def table(scale: str) -> Table:
        rows = [
            cells(each, group, by, part)
            for each, group in _on_scale(result, scale)
            if each_judge or not each.is_one_judge
            for by, parts in group.parts.items()
            for part in (parts if len(parts) > 1 else ())
        ]
        caption = f"{scale_title(scale)}: agreement within each part of the study. Intervals are 95%."
        return tabulate(f"parts-{scale}", rows, dict, caption=caption)

    return Section("Agreement by tier, model and queue", list(map(table, scales)))


def confusions(result: Agreement, scales: Sequence[str]) -> Section:
    def table(scale: str) -> Table:
        found = [(each, group, group.confusion) for each, group in _on_scale(result, scale) if group.confusion]
        met = dict.fromkeys(name for *_, matrix in found for name in matrix.classes)
        titles = {name: Column(CLASS_TITLES.get(name, name)) for name in {**CLASS_TITLES, **met} if name in met}
        rows = [
            {
                "Comparison": each.title,
                "Class": titles[score.name].title,
                **dict.fromkeys(titles.values(), whole(0)),
                **{titles[name]: whole(n) for name, n in zip(matrix.classes, counts, strict=True)},
                "Recall": "" if matrix.symmetric else percent(score.recall),
                "Precision": "" if matrix.symmetric else percent(score.precision),
            }
            for each, _, matrix in found
            for counts, score in zip(matrix.case_counts, matrix.scores, strict=True)
        ]
        notes = [f"{each.title}. {confused_sentence(group)}" for each, group, _ in found if scale != "refusal"]
        why = "one side never chose that class."
        return tabulate(
            f"confusion-{scale}", rows, dict, caption=f"{scale_title(scale)}.", notes=notes, why_missing=why
        )

    tables = [each for each in map(table, scales) if each.rows]
    about = (
        f"Among judges or people, {_AMONG} Against people, rows are people's classes, and columns the judge's. "
        "Recall is the share of people's cases of a class that the judge found, and precision is the share of the "
        "judge's that were right."
    )
    return Section("Which classes are confused", [about, *tables] if tables else [])


def confusion_tables(result: Agreement) -> tuple[list[Table], list[Table]]:
    """A table for each comparison, whose cells open their cases: the main ones, and then the rest."""
    main: list[Table] = []
    others: list[Table] = []
    for scale in rated_scales(result):
        for each, group in _on_scale(result, scale):
            is_classes = scale in ("classes", TEAM_CLASSES)
            if group.confusion and (is_classes or not each.is_one_judge):
                is_main = is_classes and each.blind and not each.is_one_judge
                (main if is_main else others).append(_confusion_table(each, scale, group.confusion))
    return main, others


def _confusion_table(compared: _Compared, scale: str, matrix: Confusion) -> Table:
    names = [CLASS_TITLES.get(name) or spoken(name).capitalize() for name in matrix.classes]
    places = range(len(names))
    corner = Column("One rating" if matrix.symmetric else "People said")
    title = compared.title + ("" if scale == "classes" else f" ({scale_title(scale).lower()})")
    judge = compared.judge.judge if compared.judge and compared.is_one_judge else "the judges' vote"
    member = "judge" if compared.title.startswith(_JUDGES) else "person"

    def cell(row: int, column: int) -> Cell:
        first, second = (f"'{spoken(matrix.classes[place])}'" for place in (row, column))
        if not matrix.symmetric:
            said = f"People said {first}, and {judge} said {'so too' if row == column else second}"
        else:
            said = f"Every {member} said {first}" if row == column else f"One {member} said {first}, another {second}"
        return _cases(matrix.case_ids[matrix.in_cell(row, column)].tolist(), said)

    return tabulate(
        f"confusion: {title}",
        places,
        lambda row: {corner: names[row], **{Column(names[i]): cell(row, i) for i in places}},
        caption=f"{title}: "
        + (_AMONG if matrix.symmetric else f"the rows are what people said, and the columns what {judge} said."),
    )
