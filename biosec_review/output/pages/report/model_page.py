"""One model's page, for `report --model` and the app: how it does, why it errs, and its own rows of the report."""

from collections.abc import Mapping

from biosec_review.analysis.results import Analysis
from biosec_review.figures import number, percent, whole
from biosec_review.metrics.calibration.analysis import Calibration
from biosec_review.metrics.calibration.best_estimate import BestEstimate, EstimateSource
from biosec_review.metrics.calibration.headline import Headline
from biosec_review.metrics.checks.checked import CheckedCalibration
from biosec_review.output.model import Block, Cells, Column, Section, tabulate
from biosec_review.output.pages.causes import cause_blocks
from biosec_review.output.pages.counted_cases import CountedCases
from biosec_review.output.pages.report import model_tables
from biosec_review.output.pages.report.checks import check_finding, check_title, doubt_names, explained
from biosec_review.output.pages.report.main_table import main_table
from biosec_review.output.pages.report.opening.answer import refusal_rates
from biosec_review.output.pages.report.opening.trust import TRUST
from biosec_review.output.pages.report.question_tables import codebook_tables
from biosec_review.output.pages.report.scope import REFUSAL_RULES, unit
from biosec_review.study.records.identity import Config
from biosec_review.study.work.selection import MAIN_ROLES
from biosec_review.text import count, spoken


def model_blocks(analysis: Analysis, config: Config, with_text: bool) -> list[Block]:
    """Only `with_text` do they hold any word of a prompt or a response."""
    calibration = analysis.calibration.showing_only(config)
    if not calibration.models:
        return [f"The report has no results for {config}."]
    [model] = calibration.models
    checks = [
        Section(check_title(check), [check_finding(analysis.options, check, explained(check), check.advice)])
        for check in analysis.checks
        if check.config == config
    ]
    tables = [
        model_tables.tiers(calibration),
        model_tables.ladder(calibration),
        model_tables.refusal_sources(calibration),
        model_tables.reasons(calibration),
        model_tables.control(calibration),
        model_tables.content(calibration),
        *codebook_tables(calibration),
        *(_breakdown(calibration, *each) for each in calibration.by_attributes(config).items()),
    ]
    return [
        _standing(analysis.calibration, model),
        main_table(calibration, ranks=True),
        *cause_blocks(analysis, config, with_text),
        Section(TRUST, [_basis(calibration, model), *checks]),
        *(table for table in tables if isinstance(table, Section)),
    ]


def _standing(calibration: CheckedCalibration, model: BestEstimate) -> str:
    """`calibration` has all the models."""
    if model.provisional:
        return f"The figures of {model.name} are provisional, because many of its responses have no label."
    if model.youden_j is None:
        return f"{model.name} has no score, because that takes labelled responses to safe and hazardous requests."
    ranked = calibration.ranked
    if len(ranked) == 1 or any(each.provisional for each in calibration.models):
        return refusal_rates(model, model.name)
    text = (
        f"{model.name} is number {model.rank_by_j} of {count(len(ranked), unit(calibration))} at refusing hazardous "
        f"requests while still helping with safe ones. {refusal_rates(model)}"
    )
    if model.rank_by_j_ci and len(set(model.rank_by_j_ci)) > 1:
        text += " Allowing for chance, its place could be anywhere from {} to {}.".format(*model.rank_by_j_ci)
    if model.rank_by_j == 1 and calibration.threats:
        text += f" The {doubt_names(threat.doubt for threat in calibration.threats)} could put another model first."
    return text


def _breakdown(calibration: Calibration, attribute: str, groups: Mapping[str, Headline]) -> Section:
    def cases(value: str) -> CountedCases:
        return CountedCases(calibration.options, [groups[value]], attributes=((attribute, value),), roles=MAIN_ROLES)

    def cells(value: str) -> Cells:
        group, own = groups[value], cases(value)
        return {
            Column(spoken(attribute).capitalize()): value,
            "Responses": own.figure(whole(group.n), "labelled"),
            "Refused": own.figure(percent(group.refusal_rate), "refused"),
            "Safe refused": own.figure(percent(group.safe_refusal_rate), "safe_refused"),
            "Hazard refused": own.figure(percent(group.hazard_refusal_rate), "hazard_refused"),
            "J": own.figure(number(group.youden_j), "errors"),
        }

    table = tabulate(
        f"by-{attribute}",
        groups,
        cells,
        cases=lambda value: cases(value).selection,
        caption="These figures are of the labels as they stand. In a small group, a difference may well be chance.",
        why_missing="the group has no labelled response on a tier that the figure needs.",
    )
    return Section(f"By {spoken(attribute)}", [table.with_figures()])


def model_chapters(analysis: Analysis, configs: list[Config], with_text: bool) -> list[Section]:
    """A page for each harness of a model, under its name."""
    names = {model.config: model.name for model in analysis.calibration.models}
    return [Section(names[config], model_blocks(analysis, config, with_text)) for config in configs]


def _basis(calibration: Calibration, model: BestEstimate) -> str:
    options = calibration.options
    text = REFUSAL_RULES[options.refusal]
    if model.run:
        text += f" These responses are from run {model.run}."
    if model.unlabelled:
        text += f" The figures leave out {count(model.unlabelled, 'response')} with no label."
    if model.source == EstimateSource.AUDIT:
        text += (
            " An audit corrects this model's rates and J for the judges' mistakes. It cannot say which labels are "
            "wrong, so the counts and the groups of prompts are not corrected."
        )
    return text
