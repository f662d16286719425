"""The last analysis, kept for a process that is asked for several pages of one study."""

from pathlib import Path

from biosec_review.analysis.results import Analysis
from biosec_review.metrics.calibration.analysis import ReportOptions
from biosec_review.study.storage.file_state import settled_state
from biosec_review.study.storage.opening import open_study

_kept: dict[object, Analysis] = {}


def current_analysis(db: Path, options: ReportOptions) -> Analysis:
    """As `analyse`, but the study is not read again if nothing at all has been written to it. Change nothing in it."""
    with open_study(db, verify=False) as study:
        study.refuse_packet()
        state = settled_state(db)  # before the read, so that a write during it counts as a later one
        key = db, options, state, study.version()
        if key in _kept:
            return _kept[key]
        _kept.clear()
        analysis = Analysis(study, options)
    if state is not None:
        _kept[key] = analysis
    return analysis
