"""The preview and the import, as a worker process runs them. Each loads the importer for itself."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from biosec_review.importer.preview.choices import ImportChoices
from biosec_review.output.model import Block, Section

from ..shell.worker_process import report_progress

if TYPE_CHECKING:
    from biosec_review.importer.preview.contents import TableContents
    from biosec_review.importer.preview.dry_run import ImportPreview


def preview(
    db: Path, choices: ImportChoices, tables: "Sequence[TableContents] | None"
) -> "tuple[ImportPreview, list[Block]]":
    from biosec_review.importer.preview.dry_run import preview_import
    from biosec_review.operations.bring_in.files import summary_data
    from biosec_review.output.pages.start.import_preview import preview_blocks

    found = preview_import(db, choices, tables, report_progress)
    return found, list(preview_blocks(found, summary_data(found.summary) if found.summary else None, db))


def carry_out(db: Path, choices: ImportChoices) -> list[Block]:
    from biosec_review.importer.preview.dry_run import options_of
    from biosec_review.operations.bring_in.files import run_import
    from biosec_review.operations.run_order import run_order_warning
    from biosec_review.output.pages.start.import_preview import brought, notices

    data = run_import(db, choices.paths, options_of(choices, db, report_progress))
    command = Section("The same import as a command", [choices.command(db)])
    return [brought(data, "brought"), run_order_warning(db) or "", *notices(data, db), command]
