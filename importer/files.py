"""Importing files into a study, all or nothing."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import SpooledTemporaryFile

from biosec_review.errors import InputError, ReviewError
from biosec_review.prompts.codebook import BUILT_IN, Codebook
from biosec_review.study.intake import Intake, Rows, intake
from biosec_review.study.intake.judge_versions import order_versions
from biosec_review.study.intake.labels import export_outcomes
from biosec_review.study.intake.publish import Progress
from biosec_review.study.intake.unmatched import refuse_unmatched
from biosec_review.study.records import catalog, raters
from biosec_review.study.records.spellings import Spellings, id_key
from biosec_review.study.storage.database import Study
from biosec_review.study.storage.opening import creating, open_study
from biosec_review.study.work import codebooks
from biosec_review.text import count, one_line

from . import archive
from .columns.mapping import Mapping
from .columns.nested import find_column, list_columns
from .columns.placer import Placer
from .detect import is_data_file, read_tables
from .fields.lookalikes import Lookalikes
from .fields.records import Converter
from .fields.where import Where
from .formats.sources import Source, files_in, is_url, opened
from .formats.table import Chunk, SourceTable, Unplaced
from .limits import CHUNK_BYTES
from .matching.attributes import attribute_rows
from .matching.collisions import Collisions, for_other_ids, for_tasks
from .matching.matcher import MatchedFile, Matcher
from .matching.names import KnownNames
from .report import FileReport, ImportSummary, Skipped
from .tools.tool import MappedReading
from .values.spelling import storable


@dataclass(frozen=True)
class ImportOptions:
    mapping: Mapping = field(default_factory=Mapping)
    replace: bool = False
    dry_run: bool = False
    encoding: str | None = None
    progress: Progress = lambda *_: None
    codebook: Codebook | None = None
    """It becomes the study's, together with the rows."""
    allow_unmatched: bool = False
    """Verdicts and labels that match no response make one, with no text."""
    preferred_versions: tuple[str, ...] = ()


_DEFAULTS = ImportOptions()


def import_files(db: Path, paths: Sequence[str | Path], options: ImportOptions = _DEFAULTS) -> ImportSummary:
    """Load files, folders, `-` (standard input) and https URLs into the study at `db`, which is created if need be.

    Raises `ReviewError`, and then the study is as it was.
    """
    for path in map(Path, paths):
        if path.is_dir() and archive.is_archive(path):
            if len(paths) > 1 or options.mapping != Mapping() or options.codebook:
                raise ReviewError(f"{path} holds a whole exported study. Import it alone, with no mapping flags.")
            restored, carried = archive.restore(
                db, path, replace=options.replace, dry_run=options.dry_run, progress=options.progress
            )
            said, changed = list(carried.sentences()), carried.changes_study
            return ImportSummary(**vars(restored), carried=said, carried_anything=changed, dry_run=options.dry_run)
    if db.exists() or not paths:
        with open_study(db, write=True) as study:
            return load_files(study, paths, options)
    if not db.parent.is_dir():
        raise ReviewError(f"cannot create {db}: the folder {db.parent} does not exist.")
    with creating(db, keep=not options.dry_run) as study:
        return load_files(study, paths, options)


def codebook_at(db: Path) -> Codebook:
    """The one by which an import into this study would read its flags."""
    if not db.exists():
        return BUILT_IN
    with open_study(db, write=True) as study:
        return study.codebook


def load_files(study: Study, paths: Sequence[str | Path], options: ImportOptions = _DEFAULTS) -> ImportSummary:
    """`import_files`, for a study that is already open."""
    names = KnownNames(study)
    tier_roles = {names.spelling("tier", tier): role for tier, role in options.mapping.tier_roles.items()}
    with (
        intake(study, replace=options.replace, tier_roles=tier_roles, progress=options.progress) as incoming,
        SpooledTemporaryFile(CHUNK_BYTES, dir=str(study.path.parent)) as spool,  # a temporary folder may be shared
    ):
        change = codebooks.propose(study, options.codebook) if options.codebook else None
        book = change.codebook if change else study.codebook
        incoming.read_by(book)
        matcher = Matcher(study, names, spool, keep_order=options.replace)
        loader = _Loader(study, incoming, replace(options, mapping=replace(options.mapping, codebook=book)), matcher)

        def adopt() -> None:
            if change:
                codebooks.adopt(study, book)
            for rater in loader.excluded:
                raters.set_excluded(study, rater, True)

        try:
            for path in dict.fromkeys(map(str, paths)):
                loader.load_path(path)
            loader.finish()
            loader.check_flags()
            if not options.allow_unmatched and not incoming.problems.found:  # a bad file may hold their responses
                refuse_unmatched(incoming.names)
            preferred = [names.spelling("prompt_version", version) for version in options.preferred_versions]
            versions = list(order_versions(incoming.names, preferred))
            incoming.check()
        except InputError as error:
            raise InputError(loader.explained(error.problems)) from None
        outcomes = export_outcomes(study)
        summary = incoming.check() if options.dry_run else incoming.commit(adopt if change or loader.excluded else None)
    return ImportSummary(
        **vars(summary),
        **outcomes,
        files=loader.reports,
        skipped=loader.skipped,
        lookalikes=loader.lookalikes.found(),
        ids_like_text=loader.lookalikes.like_text(),
        tier_roles=tier_roles,
        respelled_texts=incoming.respelled_texts,
        judge_versions=versions,
        dry_run=options.dry_run,
        codebook=change.sentences() if change else [],
    )


@dataclass
class _Load:
    """A table on its way in."""

    table: SourceTable
    converter: Converter
    where: Where
    report: FileReport
    matched: MatchedFile
    overridden: int = 0

    def finish(self) -> None:
        self.report.notes += self.table.notes + self.where.notes()
        if self.report.rows or not self.where.dropped:
            self.report.notes += self.converter.finish()
        if self.overridden:
            self.report.notes.append(
                f"Its text of {count(self.overridden, 'prompt')} won over that of an earlier file."
            )


class _Loader:
    """Feeds files to an intake. It goes on after a bad file, so that one run shows the problems of all."""

    def __init__(self, study: Study, incoming: Intake, options: ImportOptions, matcher: Matcher) -> None:
        self.study, self.incoming, self.options = study, incoming, options
        self.mapping = mapping = options.mapping
        self.problems = incoming.problems
        self.reports: list[FileReport] = []
        self.skipped: list[Skipped] = []
        self.lookalikes = Lookalikes(study)
        self._unused = mapping.mentioned
        self.logs: list[str] = []
        """The Inspect logs whose prompts go by their samples' own ids."""
        self.numbered: list[str] = []
        """The other tools' files of which that is true."""
        self.excluded: list[str] = []
        """Raters who are new to the study, and were excluded in the one that exported their labels."""
        self._collisions = Collisions(options.replace)
        self._matcher = matcher
        self._loads: dict[MatchedFile, _Load] = {}
        self._unfinished: list[_Load] = []
        self._found_records = False
        self._reading = MappedReading.of(self.problems, mapping, options.encoding, list(catalog.models(study)))

    def load_path(self, path: str) -> None:
        if path == "-" or is_url(path) or not Path(path).is_dir():
            self._load_file(path, in_folder=False)
            return
        before, skipped = len(self.reports) + len(self.problems.found), len(self.skipped)
        for file in files_in(Path(path)):
            if is_data_file(file):
                self._load_file(str(file), in_folder=True)
            else:
                self.skipped.append(Skipped(storable(str(file)), "it is not a data file"))
        if before == len(self.reports) + len(self.problems.found):
            causes = "".join(f"\n  {each.name}: {each.cause}." for each in self.skipped[skipped : skipped + 10])
            self.problems.add(f"{path}: the folder holds nothing that can be imported.{causes}")

    def check_flags(self) -> None:
        """A flag that no file has a use for is a slip, and going on without it could misread them."""
        if self.mapping.records and not self._found_records:
            self.problems.add(f"no JSON file has a list at --records {self.mapping.records}.")
        if self.problems.found or not self.reports:
            return
        loads = list(self._loads.values())
        if any(load.where.patterns for load in loads) and not any(load.where.kept for load in loads):
            self.problems.add("no row fits --where. Its patterns are those of a shell, in which case counts.")
        for flag in self._unused.values():
            if len(loads) == 1:
                self.problems.add(f"{self.reports[0].name}: no column fits {flag}. {list_columns(loads[0].table)}")
            else:
                self.problems.add(f"no column of any file fits {flag}.")
        if self.problems.found:
            return
        kinds = ", ".join(dict.fromkeys(kind for report in self.reports for kind in report.kinds))
        for flag, given in (("--map", self.mapping.columns), ("--set", self.mapping.constants)):
            for name, value in given.items():
                is_used = any(name in report.taken or name in report.constants for report in self.reports)
                if not is_used and (flag, name) != ("--set", "run"):  # prompts are shared by all runs
                    self.problems.add(f"{flag} {name}={value} has no use in what was read ({kinds}). Leave it out.")

    def _load_file(self, path: str, in_folder: bool) -> None:
        """A workbook may have sheets of no use to us, as a folder may have files. One at least must be placed."""
        unplaced: list[Unplaced] = []
        before = len(self.reports)
        with self._reported():
            try:
                with opened(path, self.options.progress) as source:
                    for table in read_tables(source, self._reading):
                        try:
                            self._load_table(source, table, in_folder)
                        except Unplaced as error:
                            unplaced.append(error)
            except Unplaced as error:
                unplaced.append(error)
        if in_folder or len(self.reports) > before:
            self.skipped += [Skipped(error.name, error.cause) for error in unplaced]
        else:
            for refusal in unplaced:
                self.problems.add(str(refusal))

    def _load_table(self, source: Source, table: SourceTable, in_folder: bool) -> None:
        self._found_records = self._found_records or table.is_asked_for
        placement = Placer(table, self.mapping.for_file(source.name), in_folder).place()
        if table.tool and not placement.ids_from_text and "prompt_id" not in self.mapping.columns:
            (self.logs if table.task else self.numbered).append(table.name)
        self._unused = {name: flag for name, flag in self._unused.items() if not find_column(table.columns, name)}
        converter = Converter(table, placement, self.mapping, self.problems, self.study)
        only_judgements = {"responses", "prompts", "models"}.isdisjoint(placement.kinds)
        matched = MatchedFile(
            table.name, only_judgements, has_ids=not placement.ids_from_text, has_labels="labels" in placement.kinds
        )
        load = _Load(table, converter, Where(table, self.mapping), FileReport.of(table, placement), matched)
        self._loads[matched] = load
        self.reports.append(load.report)
        for chunk in table.read():
            self._add(load, chunk)
            self.options.progress(f"reading {Path(source.name).name}", source.file.tell(), source.size)
        if table.late:
            self._unfinished.append(load)
        else:
            load.finish()
        if excluded := converter.judgements.excluded:
            known = Spellings([*raters.known(self.study), *self.excluded], id_key)
            for rater in sorted(name for name in excluded if name and not known.meant(name)):
                self.excluded.append(rater)
                load.report.notes.append(f"{one_line(rater, 60)} is excluded, as in the study that this came from.")

    def _add(self, load: _Load, chunk: Chunk) -> None:
        chunk = load.where.kept_of(chunk)
        load.report.rows += len(chunk.lines)
        for written in load.converter.convert(chunk) if chunk.lines else ():
            rows = self._matcher.see(load.matched, written)
            load.overridden += self._collisions.check(load.table, rows)
            if not self._matcher.holds(load.matched, rows):
                self._take(load.matched, rows)

    def _take(self, file: MatchedFile, rows: Rows) -> None:
        if self.options.dry_run:
            self._loads[file].report.sample(rows)
        self.lookalikes.add(rows)
        self.incoming.add(rows)

    def finish(self) -> None:
        """Add the rows that had to wait for the other files."""
        for load in self._unfinished:
            with self._reported():
                for chunk in load.table.late or ():
                    self._add(load, chunk)
                load.finish()
        self._matcher.release(self._take, self._reported)
        for file, load in self._loads.items():
            load.report.notes += file.notes()
        spare = [
            (load.converter.spare_columns, file.ids.get("prompt_id", {}), load.report)
            for file, load in self._loads.items()
        ]
        for rows in attribute_rows(spare, self.incoming.names):
            self.incoming.add(rows)

    def explained(self, problems: list[str]) -> list[str]:
        """The problems, with the advice that only a view of all the files can give."""
        for file, load in self._loads.items():
            own = [problem for problem in problems if problem.startswith(f"{file.name}, ")]
            if own and file.has_ids and (moved := self._matcher.texts.renumbered(file.name)):
                problems = for_other_ids(problems, load.report, moved, "prompt_id" in self.mapping.columns)
            if own and own[-1] in problems and (notes := list(file.respellings.notes())):
                problems[problems.index(own[-1])] += "".join(f"\n  {note}" for note in notes)
        return for_tasks(problems, self.logs, self.numbered)

    @contextmanager
    def _reported(self) -> Iterator[None]:
        try:
            yield
        except InputError:
            raise
        except ReviewError as error:
            self.problems.add(str(error))
