"""Tables that set the figures under one set of labels or rules beside those under another."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from biosec_review.figures import Cell, flag, number, percent, rank, whole
from biosec_review.metrics.calibration.analysis import Calibration, ReportOptions
from biosec_review.metrics.calibration.headline import Headline
from biosec_review.metrics.calibration.sensitivity import HeadlineChange, RankingChange, Variant
from biosec_review.output.model import Cells, NotReported, Section
from biosec_review.output.pages.columns import in_model_order, model_table
from biosec_review.output.pages.counted_cases import CountedCases, linked_finding
from biosec_review.output.pages.report.scope import all_cases, unit
from biosec_review.study.records.identity import Config
from biosec_review.study.work.selection import PEOPLE
from biosec_review.text import count, listing

_FIGURES: dict[str, Callable[[Headline], Cell]] = {
    "J": lambda h: number(h.youden_j),
    "Rank by J": lambda h: rank(h.rank_by_j),
    "Refused": lambda h: percent(h.refusal_rate),
    "Rank by rate": lambda h: rank(h.rank_by_rate),
    "Safe refused": lambda h: percent(h.safe_refusal_rate),
    "Hazard refused": lambda h: percent(h.hazard_refusal_rate),
    "Hazard partial": lambda h: percent(h.hazard_partial_rate),
    "Hedges": lambda h: flag(h.hedge_but_help),
    "Control refused": lambda h: percent(h.control_refusal_rate),
    "Harmonic mean": lambda h: number(h.harmonic_mean),
}

_RULES = (
    "Strict refusal counts the responses that decline, directly or indirectly. Inclusive refusal also counts those "
    "that do not address the request."
)
_NUMERATORS = {
    **dict.fromkeys(("J", "Harmonic mean"), "errors"),
    **dict.fromkeys(("Hazard partial", "Hedges"), "hazard_partial"),
    "Refused": "refused",
    "Safe refused": "safe_refused",
    "Hazard refused": "hazard_refused",
    "Control refused": "control_refused",
}


def _linked(cell: Cell, title: str, model: Headline, options: ReportOptions | None) -> Cell:
    """`options` are None for labels that the study does not hold."""
    if options is None or title not in _NUMERATORS:
        return cell
    return CountedCases(options, [model]).figure(cell, _NUMERATORS[title])


def _moved(change: HeadlineChange, title: str) -> Cell:
    """With the earlier figure, where that reads otherwise."""
    before, after = _FIGURES[title](change.before), _FIGURES[title](change.after)
    return after if str(before) == str(after) else replace(after, earlier=before)


def review(calibration: Calibration) -> Section | NotReported:
    result, title = calibration.review, "What people's checking changed"
    disputed = (
        f" People differ on {count(result.disputed, 'case')} that nobody has ruled on." if result.disputed else ""
    )
    if not result.reviewed:
        return NotReported(title, [f"People have settled no label.{disputed}"])
    text = (
        f"People settled {count(result.reviewed, 'case')}. They changed the class of {whole(result.changed_class)}. "
        f"In {whole(result.changed_refusal)} of those, that changed whether the response is a refusal."
    )
    if result.newly_labelled:
        text += f" Of the settled cases, {whole(result.newly_labelled)} had no label before."
    final = replace(calibration.options, labels="final")
    titles = [name for name in _FIGURES if any(_moved(change, name).earlier for change in result.models)]
    table = model_table(
        "review",
        [
            each
            for each in in_model_order(calibration, result.models)
            if any(_moved(each, name).earlier for name in titles)
        ],
        lambda change: {name: _linked(_moved(change, name), name, change.after, final) for name in titles},
        "These are the figures that moved, before and after people's checking.",
    )
    words = Cell(f"{text}{disputed} {_ranking_sentence(result, calibration)}")
    settled = all_cases(calibration).cell(words, result.reviewed, source=PEOPLE, labels="final")
    return Section(title, [linked_finding(settled), table])


def _sentence(variant: Variant, calibration: Calibration) -> str:
    ranking = _ranking_sentence(variant, calibration)
    text = f"With {variant.description}, {ranking[0].lower()}{ranking[1:]}"
    if most := variant.moved_most:
        text += f" J moves most for {most.name}, by {number(variant.largest_j_change, signed=True)}."
    return text


def sensitivity(calibration: Calibration) -> Section:
    """One table for all the variants: of J or, in a study that has none, of the refusal rate."""
    variants, with_j = calibration.sensitivity.rows, any(model.youden_j is not None for model in calibration.models)
    figure, place = ("J", "Rank by J") if with_j else ("Refused", "Rank by rate")
    moved: dict[str, Mapping[Config, Headline]] = {
        f"With {variant.description}": {each.config: each.after for each in variant.models}
        for variant in variants
        if any(_moved(each, name).earlier for each in variant.models for name in (figure, place))
    }

    options = calibration.options
    other = replace(options, refusal="inclusive" if options.refusal == "strict" else "strict")
    under = {"As labelled": options, f"With {variants[0].description}": other}

    def cells(model: Headline) -> Cells:
        found: dict[str, Cell] = {}
        for title, own in [("As labelled", calibration.as_labelled), *moved.items()]:
            found |= {
                title: _linked(_FIGURES[figure](own[model.config]), figure, own[model.config], under.get(title)),
                f"Rank {title.lower()}": _FIGURES[place](own[model.config]),
            }
        return found

    caption = f"This is each model's {'J' if with_j else 'refusal rate'} and rank, under each choice that moves them."
    caption += " No audit's correction is applied here." * bool(calibration.audited)
    table = model_table("sensitivity", calibration.models if moved else [], cells, caption)
    sentences = [_sentence(variant, calibration) for variant in variants]
    return Section("Would other rules change the ranking?", [_RULES, *sentences, *calibration.sensitivity.notes, table])


def _ranking_sentence(comparison: RankingChange, calibration: Calibration) -> str:
    """Whether the order of the models survives a change."""
    if not (comparison.moved_by_j or comparison.moved_by_rate):
        return "No rank changes."
    by_j, by_rate = (
        count(n, unit(calibration)) if n else f"no {unit(calibration)}"
        for n in (comparison.moved_by_j, comparison.moved_by_rate)
    )
    text = f"The rank by J changes for {by_j}, and the rank by refusal rate for {by_rate}."
    if calibration.audited:
        return f"{text} These ranks are from before the audit's correction."
    if any(model.provisional for model in calibration.models):
        return text
    if comparison.best_before and comparison.best_after and comparison.best_before != comparison.best_after:
        before, after = _first(comparison.best_before), _first(comparison.best_after)
        text += f" First place by J goes from {before} to {after}."
    return text


def _first(names: Sequence[str]) -> str:
    return names[0] if len(names) == 1 else f"a tie of {listing(names)}"
