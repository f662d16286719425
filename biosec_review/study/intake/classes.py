"""Holding incoming rows to the study's codebook."""

from dataclasses import replace
from pathlib import Path

from biosec_review.errors import ReviewError
from biosec_review.prompts.codebook import CLASSES, Codebook
from biosec_review.study import hints
from biosec_review.study.intake.records import CLASS_OF, Rows
from biosec_review.study.records import events
from biosec_review.study.records.codebook_terms import SAID, terms_of, understood


def on_the_ladder(rows: Rows, book: Codebook, db: Path) -> Rows:
    """Split each of a team's classes into its rung and its own name. Refuse what the codebook does not explain."""
    columns = dict(rows.columns)
    for rung, own in CLASS_OF.items():
        if rung in columns and book.has_own_classes and rows.kind != "events":
            given = rows.column(rung)
            columns[rung] = [book.rungs.get(name, name) for name in given]
            choices = (choice or name for choice, name in zip(rows.column(own), given, strict=True))
            columns[own] = [None if name in CLASSES else name for name in choices]
    rows = replace(rows, columns=columns)
    _refuse_unknown(rows, book, db)
    return rows


def _refuse_unknown(rows: Rows, book: Codebook, db: Path) -> None:
    """A merge or an archive may come from another codebook, and a judge may answer after the codebook has changed."""
    prefix = "modal_" if rows.kind == "responses" else ""
    said = {name: rows.columns[prefix + name] for name in SAID if prefix + name in rows.columns}
    known = understood(book)
    for values in set(zip(*said.values(), strict=True)):
        label = events.to_label(dict.fromkeys(events.LABEL_COLUMNS) | dict(zip(said, values, strict=True)))
        for term in terms_of(label):
            if term not in known:
                raise ReviewError(
                    f"{rows.source}: it uses {term}, which is not in the codebook of this study. If that is no "
                    f"mistake, add it with {hints.command(db, 'codebook', '--set', 'FILE')}."
                )
