"""What an import would make of some files, with the choices so far."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from biosec_review.errors import InputError, ReviewError
from biosec_review.prompts.codebook import TIER_ROLES
from biosec_review.study.intake.publish import Progress
from biosec_review.study.records import catalog
from biosec_review.study.storage.opening import open_study

from .. import archive
from ..columns import vocabulary
from ..columns.mapping import Mapping
from ..files import ImportOptions, codebook_at, import_files
from ..report import FileReport, ImportSummary
from ..values import spelling
from . import guesses
from .choices import ADJUDICATED, ATTRIBUTE, CLASS, CLASS_USES, IGNORED, JUDGE, RATER, TIER, ImportChoices
from .contents import TableContents, read_contents

_TITLES = {"judge": JUDGE, "rater": RATER, "adjudicator": ADJUDICATED, "attribute": ATTRIBUTE}


class TierCount(NamedTuple):
    role: str
    rows: int


@dataclass
class ImportPreview:
    choices: ImportChoices
    tables: Sequence[TableContents]
    uses: dict[str, str]
    """Of every column."""
    values: dict[str, Counter[str]]
    """For the tier and for the classes, the values that are none of our names."""
    tiers: dict[str, TierCount]
    fields: Sequence[str]
    classes: Sequence[str]
    summary: ImportSummary | None
    problems: Sequence[str]
    is_new_study: bool


def options_of(choices: ImportChoices, db: Path, progress: Progress, dry_run: bool = False) -> ImportOptions:
    mapping = Mapping.from_flags(codebook_at(db), **choices.flags())
    encoding = choices.encoding or None
    return ImportOptions(mapping, choices.replace, dry_run, encoding, progress, None, choices.allow_unmatched)


def preview_import(
    db: Path, choices: ImportChoices, tables: Sequence[TableContents] | None, progress: Progress
) -> ImportPreview:
    """`tables` are those of the last preview. Without them, the files are read and their columns guessed at."""
    book, placed = codebook_at(db), _placed_tiers(db)
    if tables is None:
        paths = [path for path in choices.paths if not (Path(path).is_dir() and archive.is_archive(Path(path)))]
        tables = read_contents(paths, Mapping(codebook=book), choices.encoding, progress)
        if not choices.uses:
            guesses.guess_columns(choices, tables, book)
    uses = _uses(choices, tables, [table.unaided for table in tables])
    guesses.guess_models(choices, tables, uses)
    read = tables if choices.models else guesses.worth_guessing(tables)
    written = _values(read, uses, [TIER])
    tiers = Counter({value: n for value, n in written.items() if spelling.tier(value) not in placed})
    classes = _values(read, uses, [CLASS, *CLASS_USES])
    for value in [value for value in classes if spelling.find_class(value, book) or spelling.is_nothing(value)]:
        del classes[value]
    guesses.guess_values(choices, tiers, classes, book)

    summary, problems = None, []
    rows: Counter[str] = Counter()
    for value, n in written.items():
        rows[spelling.tier(choices.meanings.get((TIER, value)) or value) or value] += n
    if constant := spelling.tier(choices.constants.get(TIER, "")):
        rows = Counter({constant: 0})
    guesses.guess_roles(choices, rows, placed)
    try:
        summary = import_files(db, choices.paths, options_of(choices, db, progress, dry_run=True))
        uses = _uses(choices, tables, summary.files)
    except ReviewError as error:
        problems = error.problems if isinstance(error, InputError) else [str(error)]
    counts = {tier: TierCount(choices.roles.get(tier) or placed.get(tier, ""), n) for tier, n in rows.items()}
    fields = vocabulary.FIELDS + vocabulary.own_fields(book)
    unknown = {TIER: tiers, CLASS: classes}
    return ImportPreview(
        choices, tables, uses, unknown, counts, fields, list(book.rungs), summary, problems, not db.exists()
    )


def _placed_tiers(db: Path) -> dict[str, str]:
    roles = {tier: str(role) for tier, role in TIER_ROLES.items()}
    if not db.exists():
        return roles
    with open_study(db, verify=False) as study:
        return roles | catalog.tier_roles(study)


def _uses(choices: ImportChoices, tables: Sequence[TableContents], reports: Sequence[FileReport]) -> dict[str, str]:
    uses = {column: IGNORED for table in tables for column in table.first_rows}
    for title, column in (each for report in reports for each in report.taken.items()):
        word, _, rest = title.partition(" ")
        use = _TITLES.get(word, word) if rest and not rest.startswith("(in ") else word
        is_replaced = use in choices.uses.values() and use not in (*CLASS_USES, ATTRIBUTE)
        if column in uses and uses[column] in (IGNORED, ATTRIBUTE) and not is_replaced:
            uses[column] = use
    return uses | choices.uses


def _values(tables: Sequence[TableContents], uses: dict[str, str], wanted: Collection[str]) -> Counter[str]:
    found: Counter[str] = Counter()
    for table in tables:
        for column, values in table.values.items():
            if uses[column] in wanted:
                found += values
    return Counter(dict(sorted(found.items())))
