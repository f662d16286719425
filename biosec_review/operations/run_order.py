"""Telling the user when the order of a study's runs is a guess."""

from pathlib import Path

from biosec_review.output.model import AppAction, Finding
from biosec_review.study import hints
from biosec_review.study.records.catalog import ordered_runs
from biosec_review.study.storage.opening import open_study


def run_order_warning(db: Path) -> Finding | None:
    with open_study(db, verify=False) as study:
        order = ordered_runs(study)
    if not order.unsure:
        return None
    flags = [word for run in order.runs if run for word in ("--run-order", run)]
    return Finding(
        f"The names of the runs {', '.join(order.unsure)} do not tell their order, so {order.unsure[-1]} is only "
        "assumed to be the latest of them.",
        f"Confirm or correct the order, oldest first: {hints.command(db, 'settings', *flags)}.",
        action=AppAction("settings", words="Confirm or correct the order."),
    )
