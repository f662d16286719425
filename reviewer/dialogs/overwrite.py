"""The question that comes before a file is written over."""

from pathlib import Path

from biosec_review.files import check_output

from ..shell.type_ahead import InOrderApp, Step
from .choice import ChoiceScreen, KeyChoice


async def once_free(app: InOrderApp, path: Path, write: Step) -> None:
    """Take the step that writes a file, after asking if one has that name already."""
    check_output(path)
    if path.exists():
        choices = [KeyChoice("n", "Keep it, and write nothing", None), KeyChoice("y", "Replace it", True)]
        await app.ask(ChoiceScreen("Replace the file?", f"{path} exists already.", choices), lambda _: write())
    else:
        app.before_next_key(write)
