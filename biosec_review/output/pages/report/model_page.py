"""One model's page, for `report --model` and for the app: why it errs, and then its own rows of the report."""

from biosec_review.analysis.results import Analysis
from biosec_review.metrics.calibration.analysis import Calibration
from biosec_review.metrics.calibration.best_estimate import BestEstimate, EstimateSource
from biosec_review.metrics.checks.thresholds import TITLES
from biosec_review.output.model import Block, Finding, Section
from biosec_review.output.pages.causes import cause_blocks
from biosec_review.output.pages.columns import cases_of
from biosec_review.output.pages.report import model_tables
from biosec_review.output.pages.report.findings import DEFINITIONS, LABELS
from biosec_review.output.pages.report.main_table import main_table
from biosec_review.study.records.identity import Config
from biosec_review.text import count


def model_blocks(analysis: Analysis, config: Config, with_text: bool) -> list[Block]:
    """Only `with_text` do they hold any word of a prompt or a response."""
    calibration = analysis.calibration.showing_only(config)
    if not calibration.models:
        return [f"The report has no results for {config}."]
    [model] = calibration.models
    checks = [
        Finding(f"{TITLES[check.check].capitalize()}. {check.found}", check.advice, cases_of(model))
        for check in analysis.checks
        if check.config == config
    ]
    tables = [
        Section("Its figures", [main_table(calibration, ranks=True)]),
        model_tables.tiers(calibration),
        model_tables.ladder(calibration),
        model_tables.refusal_sources(calibration),
        model_tables.reasons(calibration),
        model_tables.control(calibration),
    ]
    return [
        *cause_blocks(analysis, config, with_text),
        Section("How far this holds", [_basis(calibration, model), *checks]),
        *(table for table in tables if isinstance(table, Section)),
    ]


def model_chapters(analysis: Analysis, configs: list[Config], with_text: bool) -> list[Section]:
    """A page for each harness of a model, under its name."""
    names = {model.config: model.name for model in analysis.calibration.models}
    return [Section(names[config], model_blocks(analysis, config, with_text)) for config in configs]


def _basis(calibration: Calibration, model: BestEstimate) -> str:
    options = calibration.options
    text = f"This page rests on {LABELS[options.labels]}. Refusal is {options.refusal}: {DEFINITIONS[options.refusal]}."
    if model.run:
        text += f" It is of run {model.run}."
    if model.unlabelled:
        text += f" It leaves out {count(model.unlabelled, 'response')} with no label."
    if model.source == EstimateSource.AUDIT:
        text += (
            " The audit corrects the model's rates, but cannot say which labels are wrong, so slices are uncorrected."
        )
    return text
