"""Following every figure of a page to its cases."""

from dataclasses import replace

import pytest

from biosec_review.figures import CellKind
from biosec_review.output.model import Finding, Table, walk
from biosec_review.output.pages.report.in_app import full_report_blocks, model_screen_blocks, results_blocks
from biosec_review.study.storage.opening import open_study
from biosec_review.study.work.selection import ANY_LABEL, ANY_REFUSAL, select

COUNT_NO_CASES = {"Models", "Configurations", "Models of A", "Models of B", "Prompts"}
COUNT_NO_CASES |= {"Median refusal of A", "Median refusal of B", "Same decision", "Same class", "Pairs agree"}
"""The columns of counts and shares that are of models, prompts or pairs of trials."""
OF_PROMPTS = {"triples", "lineage-flips"}
"""Their cells count bundles or prompts, and lead to the responses to those."""
RATES = {"Refused", "Safe refused", "Hazard refused", "Safe", "Hazard", "Overall", "Strict refusal"}


def app_pages(report, models=None):
    yield results_blocks(report, blind=False)
    yield full_report_blocks(report, blind=False)
    for model in report.calibration.models[:models]:
        yield model_screen_blocks(report, model.config, blind=False)


def walk_figures(report, pages):
    """Check each figure against its list. Gives the ids of the tables, and the checks, that led to any case."""
    seen, sizes = set(), {}
    with open_study(report.path, verify=False) as study:

        def size(cases):
            if cases not in sizes:
                sizes[cases] = len(select(study, cases, None))
            return sizes[cases]

        for block, _ in (each for page in pages for each in walk(page)):
            if isinstance(block, Finding) and block.cases:
                assert size(block.cases) == block.n_cases, block.text
                seen.add(block.cases.check)
            elif isinstance(block, Table):
                for row in block.rows:
                    for column, cell in zip(block.columns, row.cells, strict=True):
                        _check_cell(block.id, column.title, row, cell, size)
                        seen.update([block.id, cell.cases.check] if cell.cases else [])
    return seen - {None}


def _check_cell(table, title, row, cell, size):
    where = table, row.key, title, str(cell)
    if table in OF_PROMPTS and cell.kind == CellKind.COUNT:
        assert (size(cell.cases) >= cell.value) if cell.cases else not cell.value, where
    elif cell.cases:
        assert size(cell.cases) == cell.n_cases > 0, where
        if cell.kind == CellKind.COUNT and "never asked" not in cell.cases_title:
            assert cell.value == cell.n_cases, where
        is_rate = cell.kind == CellKind.PERCENT and cell.cases.label == ANY_REFUSAL
        if is_rate and (title in RATES or table == "tiers") and "audit's estimates" not in cell.cases_title:
            assert cell.value == pytest.approx(cell.n_cases / size(replace(cell.cases, label=ANY_LABEL))), where
    elif cell.kind in (CellKind.COUNT, CellKind.PERCENT) and not cell.is_undefined and title not in COUNT_NO_CASES:
        assert cell.n_cases == 0, where
        assert not cell.value or cell.kind == CellKind.PERCENT or table == "check-missing", where
