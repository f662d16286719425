"""Setting a rater's labels aside, and counting them again."""

from collections.abc import Collection

from biosec_review.output.model import AppAction, Finding
from biosec_review.study.records import raters
from biosec_review.study.storage.database import Study
from biosec_review.study.work.queues import Scope
from biosec_review.text import count


def change_exclusions(study: Study, exclude: Collection[str] = (), include: Collection[str] = ()) -> None:
    """All of the changes are made, or none. Someone who is named in both is included."""
    study.refuse_packet()
    with study.writing():
        for name in (*exclude, *include):
            raters.set_excluded(study, name, name not in include)


def orphans_warning(study: Study) -> Finding | None:
    """Where every rater of an audit is excluded, nobody is left to stand in for them."""
    if not (left := raters.orphaned(study)):
        return None
    return Finding(
        f"{count(len(left), 'audit case has', 'audit cases have')} no rater now.",
        "They go to whoever opens `--queue plan` next.",
        action=AppAction("label", (Scope("plan"),), "Label them yourself."),
    )
