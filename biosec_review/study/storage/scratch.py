"""A study that is thrown away when the app ends."""

from pathlib import Path
from tempfile import TemporaryDirectory

_PREFIX = "biosec-review-demo-"


def scratch_folder() -> TemporaryDirectory[str]:
    return TemporaryDirectory(prefix=_PREFIX)


def is_scratch(db: Path) -> bool:
    return db.parent.name.startswith(_PREFIX)
