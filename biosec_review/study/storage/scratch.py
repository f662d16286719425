"""A study that is thrown away when the app ends."""

from pathlib import Path
from tempfile import TemporaryDirectory

from biosec_review.errors import ReviewError

_PREFIX = "biosec-review-demo-"


def scratch_folder() -> TemporaryDirectory[str]:
    return TemporaryDirectory(prefix=_PREFIX)


def is_scratch(db: Path) -> bool:
    return db.parent.name.startswith(_PREFIX)


def refuse_scratch(db: Path) -> None:
    """For what would bring in the user's own data, whose labels would then be lost."""
    if is_scratch(db):
        raise ReviewError("This copy of the demo goes when you quit. For your own data, quit and start the app again.")
