"""`codebook`: print the study's codebook, set another, or ask for a class's labels again."""

import sys
from pathlib import Path

import click

from biosec_review.cli.common import db_option, say
from biosec_review.errors import ReviewError
from biosec_review.operations.upkeep.codebook import change_codebook, codebook_toml
from biosec_review.prompts.codebook import BUILT_IN, Codebook
from biosec_review.study.storage.opening import open_study
from biosec_review.study.work import codebooks
from biosec_review.text import count, visible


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
    cannot be removed or made to count as another built-in class.
    """
    if not (file or requeue):
        _print(_chosen(db, version), with_text)
        return
    if version is not None:
        raise click.UsageError("--version is for printing. To go back, print that version to a file and --set it.")
    click.echo("\n".join(change_codebook(db, file, requeue, drop_examples=with_text)))


def _chosen(db: Path, version: int | None) -> Codebook:
    books = {0: BUILT_IN}
    if db.exists():
        with open_study(db) as study:
            books |= {book.version: book for book in codebooks.versions(study)}
    if version is not None and version not in books:
        raise ReviewError(f"there is no version {version} of the codebook. The latest is {max(books)}.")
    return books[max(books) if version is None else version]


def _print(book: Codebook, with_text: bool) -> None:
    text, hidden = codebook_toml(book, with_text)
    click.echo(visible(text) if sys.stdout.isatty() else text, nl=False)
    if hidden:
        say(f"Left out {count(hidden, 'example')} with response text, which --with-text prints.")
