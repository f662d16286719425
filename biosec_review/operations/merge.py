"""Merging packets, their pages' labels files and other copies of the study."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from biosec_review.operations.run_order import run_order_warning
from biosec_review.output.model import Finding
from biosec_review.output.pages.panel.merged import FileOutcome, file_outcome
from biosec_review.study.exchange.merge import merge_files
from biosec_review.study.intake.publish import Progress


class MergeOutcome(NamedTuple):
    files: list[FileOutcome]
    warning: Finding | None


def merge(db: Path, files: Sequence[Path], keep_stale: bool, progress: Progress) -> MergeOutcome:
    """Merge all the files or none."""
    results = merge_files(db, files, keep_stale, progress)
    has_new_responses = any(merged.carried.new["response"] for merged in results)
    return MergeOutcome(
        [file_outcome(merged, db) for merged in results], run_order_warning(db) if has_new_responses else None
    )
