"""`codebook`: print the study's codebook, set another, or ask for a class's labels again."""

import sys
from dataclasses import replace
from pathlib import Path

import click

from biosec_review.cli.common import db_option, say
from biosec_review.errors import ReviewError
from biosec_review.prompts.codebook import BUILT_IN, Codebook
from biosec_review.study.storage.database import Study
from biosec_review.study.storage.filesystem import content_lock
from biosec_review.study.storage.opening import open_study
from biosec_review.study.work import codebooks
from biosec_review.text import count, one_line, visible


@click.command("codebook")
@click.option("--set", "file", type=click.Path(path_type=Path), metavar="FILE", help="Take this TOML file.")
@click.option("--requeue", metavar="CLASS", multiple=True, help="Ask again for people's labels of this class.")
@click.option("--version", type=click.IntRange(0), metavar="N", help="Print an earlier version.")
@click.option(
    "--with-text",
    is_flag=True,
    help="Print the examples made from cases too. With --set, drop those that the file lacks.",
)
@db_option
def command(file: Path | None, requeue: tuple[str, ...], version: int | None, with_text: bool, db: Path) -> None:
    """Print the study's codebook as TOML, or the built-in one where there is no study.

    A list that a file leaves out stays as built in. Each change is a new version, and what labels or verdicts use
    cannot be removed or moved to another rung.
    """
    if not (file or requeue):
        _print(_chosen(db, version), with_text)
        return
    if version is not None:
        raise click.UsageError("--version is for printing. To go back, print that version to a file and --set it.")
    from biosec_review.importer.codebook import read_codebook  # pydantic takes 0.2 s to load

    book = read_codebook(file) if file else None
    with open_study(db, write=True) as study, content_lock(study.path), study.writing():
        lines = codebooks.adopt(study, book, drop_examples=with_text).sentences() if book else []
        lines += [_requeue(study, name) for name in requeue]
        if owed := codebooks.owed(study):
            lines.append(codebooks.owed_sentence(owed))
    click.echo("\n".join(lines))


def _chosen(db: Path, version: int | None) -> Codebook:
    books = {0: BUILT_IN}
    if db.exists():
        with open_study(db) as study:
            books |= {book.version: book for book in codebooks.versions(study)}
    if version is not None and version not in books:
        raise ReviewError(f"there is no version {version} of the codebook. The latest is {max(books)}.")
    return books[max(books) if version is None else version]


def _print(book: Codebook, with_text: bool) -> None:
    from biosec_review.prompts.codebook_file import to_toml

    shown = tuple(example for example in book.examples if with_text or not example.case)
    title = f"Version {book.version} of the study's codebook" if book.version else "The built-in codebook"
    text = f"# {title}.\n{to_toml(replace(book, examples=shown))}"
    click.echo(visible(text) if sys.stdout.isatty() else text, nl=False)
    if hidden := len(book.examples) - len(shown):
        say(f"Left out {count(hidden, 'example')} with response text, which --with-text prints.")


def _requeue(study: Study, name: str) -> str:
    queues = codebooks.requeue(study, name)
    if not queues:
        if on_rung := [each for each, rung in study.codebook.rungs.items() if rung == name != each]:
            return f"No label names {name} itself. Your classes on that rung: {', '.join(on_rung)}."
        return f"No label of {name} is left to queue again."
    where = ", ".join(f"{queue or 'all'} {n:,}" for queue, n in queues.most_common())
    return one_line(f"Queued {count(queues.total(), 'label')} of {name} again ({where}). Each counts until replaced.")
