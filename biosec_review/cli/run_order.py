"""Telling the user when the order of a study's runs is a guess."""

from pathlib import Path

from biosec_review.cli.common import say
from biosec_review.study.records.catalog import run_order_warning
from biosec_review.study.storage.opening import open_study


def warn_of_run_order(db: Path) -> None:
    with open_study(db, verify=False) as study:
        if warning := run_order_warning(study):
            say(f"Warning: {warning}")
