"""An import, and what is said of it."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from biosec_review.analysis.status import raised_checks
from biosec_review.importer.files import ImportOptions, import_files
from biosec_review.importer.report import ImportSummary
from biosec_review.study.storage.opening import open_study


def summary_data(summary: ImportSummary) -> dict[str, Any]:
    """As `import --json` gives it, before any check has run."""
    counters = {name: dict(getattr(summary, name)) for name in ("unknown_reasons", "unknown_finish_reasons")}
    return asdict(summary) | counters | {"checks": {}}


def run_import(db: Path, paths: Sequence[str], options: ImportOptions) -> dict[str, Any]:
    data = summary_data(import_files(db, paths, options))
    if not options.dry_run:
        with open_study(db, verify=False) as study:
            data["checks"] = raised_checks(study)
    return data
