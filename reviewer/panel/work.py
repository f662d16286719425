"""What the panel's screens run in a worker. Each function loads what is slow for itself."""

from collections.abc import Sequence
from pathlib import Path

from biosec_review.operations.packets import PacketRequest, send_packet
from biosec_review.output.model import AppAction, Block, Finding
from biosec_review.study.storage.opening import open_study

from ..shell.worker_process import report_progress


def overview(path: Path) -> list[Block]:
    from biosec_review.analysis.panel import read_panel
    from biosec_review.output.pages.panel.overview import panel_blocks

    with open_study(path) as study:
        return panel_blocks(read_panel(study))


def packet(path: Path, request: PacketRequest) -> list[Block]:
    from ..packet_page.write import page_of

    return [*send_packet(path, request, page_of)]


def merged(path: Path, files: Sequence[Path], keep_stale: bool) -> list[Block]:
    from biosec_review.operations.merge import merge

    outcome = merge(path, files, keep_stale, report_progress)
    return [
        *(note for headline, details in outcome.files for note in (headline, *details)),
        outcome.warning or "",
        Finding("", action=AppAction("agreement", words="See how the raters agree now.")),
    ]
