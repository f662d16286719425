"""Reading the codebook, saving it to a file, taking another, and asking for a class's labels again."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from biosec_review.files import replacing
from biosec_review.operations.upkeep.codebook import change_codebook, codebook_toml
from biosec_review.prompts.codebook import Codebook, names
from biosec_review.text import count, spoken

from ..dialogs.choice import ChoiceScreen, KeyChoice
from ..dialogs.form import Form, PathSuggester, TextField
from ..dialogs.form_values import file_in, path_in
from ..dialogs.overwrite import once_free
from ..dialogs.pick import PickScreen
from ..labelling.help import HelpScreen

if TYPE_CHECKING:
    from ..app import ReviewApp

_TITLE = "The change of codebook"


async def codebook(app: "ReviewApp") -> None:
    book = app.study.codebook
    which = f"version {book.version} of its own codebook" if book.version else "the built-in codebook"
    choices = [
        KeyChoice("r", "Read it", _read),
        KeyChoice("s", "Save it as a TOML file, to edit", _save),
        KeyChoice("t", "Take a TOML file as its next version", _take),
        KeyChoice("a", "Ask people again for their labels of a class", _requeue),
    ]
    await app.ask(ChoiceScreen("Codebook", f"The study uses {which}.", choices), lambda chosen: chosen(app))


async def _read(app: "ReviewApp") -> None:
    await app.push_screen(HelpScreen(app.study.codebook, {}))


def _file_field() -> dict[str, TextField]:
    return {"file": TextField("codebook.toml", suggester=PathSuggester())}


async def _save(app: "ReviewApp") -> None:
    async def save(file: Path) -> None:
        work = partial(_write, app.study.codebook, file)
        await once_free(app, file, partial(app.start_job, "Saving the codebook", work, watch=False))

    purpose = "Examples that were made from cases are left out, since they hold responses' text."
    await app.ask(Form("Save the codebook", _file_field(), partial(path_in, name="file"), purpose), save)


def _write(book: Codebook, file: Path) -> list[str]:
    text, hidden = codebook_toml(book)
    with replacing(file) as scratch:
        scratch.write_text(text, encoding="utf-8")
    return [f"The codebook is saved in {file}" + (f", without {count(hidden, 'example')}." if hidden else ".")]


async def _take(app: "ReviewApp") -> None:
    purpose = "What labels or verdicts use cannot be removed, or moved to another rung."
    form = Form("Take a codebook", _file_field(), partial(file_in, name="file"), purpose)
    await app.ask(form, lambda file: app.start_job(_TITLE, partial(change_codebook, app.path, file)))


async def _requeue(app: "ReviewApp") -> None:
    classes = {name: spoken(name) for name in names(app.study.codebook.classes)}
    question = "Which class's labels should people give again? Each counts until it is replaced."
    await app.ask(
        PickScreen(question, classes),
        lambda name: app.start_job(_TITLE, partial(change_codebook, app.path, None, [name])),
    )
