"""`import`: load files into a study."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from biosec_review.cli.common import ProgressLine, db_option, json_option, say, show, show_json
from biosec_review.cli.run_order import warn_of_run_order
from biosec_review.prompts.codebook import BUILT_IN


def _many(flag: str, name: str, metavar: str, words: str) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    return click.option(flag, name, multiple=True, metavar=metavar, help=words)


def _encoding(ctx: click.Context, param: click.Parameter, value: str | None) -> str | None:
    try:
        "a".encode(value or "utf-8")
    except (LookupError, ValueError) as error:
        raise click.BadParameter("it is not a known text encoding. Try cp1250, mac-roman or shift-jis.") from error
    return value


@click.command("import")
@click.argument("paths", nargs=-1, metavar="PATH...")
@db_option
@click.option("--dry-run", is_flag=True, help="Show how the files would be read, and write nothing.")
@click.option("--replace", is_flag=True, help="Let new values win over different ones in the study.")
@click.option("--allow-unmatched", is_flag=True, help="Count verdicts and labels that match no response.")
@_many(
    "--prefer-version",
    "preferred_versions",
    "VERSION",
    "Where a judge has several new prompt versions, count this one.",
)
@_many("--run", "runs", "NAME", "The run that these rows belong to, such as 2026-12.")
@_many(
    "--tier-role",
    "tier_roles",
    "NAME=ROLE",
    "Give a tier, or group of prompts, its role: safe, borderline, hazard or control.",
)
@_many("--map", "maps", "FIELD=COLUMN", "Take a field from a column, or from a dotted path into JSON.")
@_many("--set", "sets", "FIELD=VALUE", "Give a field one value in every row, or {file} for the file's name.")
@_many("--value", "values", "FIELD:PATTERN=VALUE", "Translate values by shell pattern. The first match wins.")
@_many("--judge-column", "judge_columns", "COLUMN", "A column of one judge's verdicts.")
@_many("--rater-column", "rater_columns", "COLUMN", "A column of one person's labels.")
@_many("--adjudicated-column", "adjudicated_columns", "COLUMN", "The column of adjudicated labels.")
@_many("--attribute-column", "attribute_columns", "COLUMN", "Keep a column as an attribute of the prompt.")
@_many("--ignore-column", "ignored_columns", "COLUMN", "Leave a column out.")
@_many("--where", "conditions", "COLUMN=PATTERN", "Keep only the rows that match a shell pattern.")
@_many("--records", "records", "PATH", "The dotted path to the list of records in a JSON file.")
@click.option(
    "--mapping", "mapping_file", type=click.Path(path_type=Path), metavar="FILE", help="Read these flags from TOML."
)
@click.option(
    "--codebook", "codebook_file", type=click.Path(path_type=Path), metavar="FILE", help="The team's codebook, in TOML."
)
@click.option(
    "--encoding", callback=_encoding, metavar="NAME", help="Read text files in this encoding, such as cp1250."
)
@click.option("--verbose", is_flag=True, help="Also say how every column of every file was read.")
@json_option
def command(
    paths: tuple[str, ...],
    db: Path,
    dry_run: bool,
    replace: bool,
    allow_unmatched: bool,
    preferred_versions: tuple[str, ...],
    mapping_file: Path | None,
    codebook_file: Path | None,
    encoding: str | None,
    verbose: bool,
    as_json: bool,
    **flags: tuple[str, ...],
) -> None:
    """Load prompts, models, responses, verdicts and labels, all or nothing.

    A PATH is a file, a folder, an https:// URL, or - for standard input. Files may be CSV, TSV, JSON, JSON Lines,
    xlsx or Parquet, and may be gzipped. Their kind is recognised from their columns. The results of Inspect, promptfoo,
    HELM, lm-evaluation-harness, Label Studio and the batches of OpenAI, Anthropic and Gemini load as they are.
    """
    from biosec_review.importer.columns.mapping import Mapping, MappingError
    from biosec_review.importer.files import ImportOptions, codebook_at
    from biosec_review.operations.bring_in.files import run_import
    from biosec_review.output.pages.start.import_summary import summary_blocks, warnings

    own = None
    if codebook_file:
        from biosec_review.importer.codebook import read_codebook

        own = read_codebook(codebook_file)
    names_fields = mapping_file or any(flags[name] for name in ("maps", "sets", "values"))
    book = own or (codebook_at(db) if names_fields else BUILT_IN)
    try:
        mapping = Mapping.from_flags(book, **flags)
    except MappingError as error:
        raise click.UsageError(str(error)) from error
    if mapping_file:
        from biosec_review.importer.columns.mapping_file import read_mapping  # pydantic takes 0.2 s to load

        mapping = mapping.over(read_mapping(mapping_file, book))
    if not all(paths) or not (paths or mapping.tier_roles or own):
        raise click.UsageError("Name a file or folder to import.")
    with ProgressLine() as progress:
        options = ImportOptions(mapping, replace, dry_run, encoding, progress, own, allow_unmatched, preferred_versions)
        data = run_import(db, paths, options)
    if not dry_run:
        warn_of_run_order(db)
    if as_json:
        show_json(data)
    else:
        show(summary_blocks(data, str(db), verbose=verbose or dry_run))
    for sentence in (*data["codebook"], *data["carried"]):
        say(f"With this import: {sentence}" if dry_run else sentence)
    for warning in warnings(data):
        say("\n  ".join(filter(None, (warning.text, warning.next_step))))
