"""Telling the user when the order of a study's runs is a guess."""

from pathlib import Path

from biosec_review.cli.common import say
from biosec_review.study import hints
from biosec_review.study.records.catalog import ordered_runs
from biosec_review.study.storage.opening import open_study
from biosec_review.text import one_line


def warn_of_run_order(db: Path) -> None:
    with open_study(db, verify=False) as study:
        order = ordered_runs(study)
    if order.unsure:
        flags = [word for run in order.runs if run for word in ("--run-order", run)]
        warning = (
            f"The names of the runs {', '.join(order.unsure)} do not tell their order, so {order.unsure[-1]} is only "
            "assumed to be the latest of them. Confirm or correct the order, oldest first: "
            f"{hints.command(db, 'settings', *flags)}."
        )
        say(f"Warning: {one_line(warning)}")
