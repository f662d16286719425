"""Writing the codebook out, taking another, and asking for a class's labels again."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from biosec_review.prompts.codebook import Codebook
from biosec_review.study.storage.database import Study
from biosec_review.study.storage.filesystem import content_lock
from biosec_review.study.storage.opening import open_study
from biosec_review.study.work import codebooks
from biosec_review.text import count, one_line


def codebook_toml(book: Codebook, with_text: bool = False) -> tuple[str, int]:
    """Also gives how many examples were left out because they hold a response's text."""
    from biosec_review.prompts.codebook_file import to_toml

    shown = tuple(example for example in book.examples if with_text or not example.case)
    title = f"Version {book.version} of the study's codebook" if book.version else "The built-in codebook"
    return f"# {title}.\n{to_toml(replace(book, examples=shown))}", len(book.examples) - len(shown)


def change_codebook(db: Path, file: Path | None, requeue: Sequence[str] = (), drop_examples: bool = False) -> list[str]:
    """Gives what changed, in sentences."""
    from biosec_review.importer.codebook import read_codebook  # pydantic takes 0.2 s to load

    book = read_codebook(file) if file else None
    with open_study(db, write=True) as study, content_lock(study.path), study.writing():
        lines = codebooks.adopt(study, book, drop_examples=drop_examples).sentences() if book else []
        lines += [_requeue(study, name) for name in requeue]
        if owed := codebooks.owed(study):
            lines.append(codebooks.owed_sentence(owed))
    return lines


def _requeue(study: Study, name: str) -> str:
    queues = codebooks.requeue(study, name)
    if not queues:
        if on_rung := [each for each, rung in study.codebook.rungs.items() if rung == name != each]:
            return f"No label names {name} itself. Your classes on that rung: {', '.join(on_rung)}."
        return f"No label of {name} is left to queue again."
    where = ", ".join(f"{queue or 'all'} {n:,}" for queue, n in queues.most_common())
    return one_line(f"Queued {count(queues.total(), 'label')} of {name} again ({where}). Each counts until replaced.")
