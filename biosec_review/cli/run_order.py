"""Warning, after a command, that the order of a study's runs is a guess."""

from pathlib import Path

from biosec_review.cli.common import say
from biosec_review.operations.run_order import run_order_warning
from biosec_review.text import one_line


def warn_of_run_order(db: Path) -> None:
    if warning := run_order_warning(db):
        say(f"Warning: {one_line(str(warning))}")
