"""What the app asks of the analysis, through `in_process`.

The app imports this module only to name a job. So each job imports its own statistics, which are slow to load.
"""

from pathlib import Path

from biosec_review.study.storage.opening import open_study
from biosec_review.study.work.doubts import needs_ranking


def next_round(path: Path, after: int, idle: bool) -> None:
    """Of two apps that ask for the round after the same draw, one draws it and the other does nothing."""
    from biosec_review.analysis.audit import draw_next_round

    draw_next_round(path, after, idle=idle)


def ranking_of_doubts(path: Path) -> None:
    from biosec_review.analysis.audit import rank_doubts

    with open_study(path, write=True) as study:
        if needs_ranking(study):  # another app may have just done it
            rank_doubts(study)
