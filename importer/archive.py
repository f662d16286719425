"""Rebuilding a study from the folder that `export --all` wrote."""

import codecs
import dataclasses
import hashlib
import json
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from biosec_review.errors import InputError
from biosec_review.prompts.codebook import Codebook
from biosec_review.study import codebooks, contents
from biosec_review.study.database import Settings, Study
from biosec_review.study.identity import Config
from biosec_review.study.intake import Rows, Summary, intake
from biosec_review.study.intake.publish import Progress
from biosec_review.study.opening import creating, open_study

_SINCE_VERSION_2 = ("packet_checks", "practice", "excluded_raters")


def is_archive(path: Path) -> bool:
    manifest = path / contents.MANIFEST
    if not manifest.is_file():
        return False
    with manifest.open("rb") as file:
        return b"biosec_review_archive" in file.read(200)


def restore(
    db: Path, folder: Path, *, replace: bool = False, dry_run: bool = False, progress: Progress = lambda *_: None
) -> Summary:
    """A new study becomes the archived one, whole. An existing study takes its data and labels, and keeps its plans.

    It keeps its codebook too, if it has set one.
    """
    manifest = _manifest(folder)
    if db.exists():
        with open_study(db, write=True) as study:
            return _load(study, folder, manifest, replace, dry_run, progress)
    with creating(db, secret=manifest["secret"], identity=manifest["uuid"], keep=not dry_run) as study:
        study.configure(**manifest["settings"])
        summary = _load(study, folder, manifest, replace, dry_run, progress)
        contents.restore_arrangements(study, {name: _records(folder, name) for name in manifest["files"]})
    return summary


def _load(study: Study, folder: Path, manifest: Any, replace: bool, dry_run: bool, progress: Progress) -> Summary:
    for name in manifest["files"]:  # a changed record must not reach the intake
        progress(f"verifying {name}", 0, 0)
        _verify(folder / f"{name}.jsonl", manifest["files"][name])
    with intake(study, replace=replace, tier_roles=manifest["tier_roles"], progress=progress) as incoming:
        incoming.expect(manifest["configs"])
        books = [] if study.codebook.version else manifest["codebooks"]
        if books:
            incoming.read_by(books[-1][0])

        def store_codebooks() -> None:
            for book, created in books:
                codebooks.store(study, book, created)

        for kind in contents.KINDS:
            records, done = _records(folder, kind), 0
            while batch := list(islice(records, 1000)):
                incoming.add(Rows.of(kind, str(folder / f"{kind}.jsonl"), batch, first_line=done + 1))
                done += len(batch)
                progress(f"reading {kind}", done, manifest["files"][kind]["records"])
        return incoming.check() if dry_run else incoming.commit(store_codebooks if books else None)


def _manifest(folder: Path) -> Any:
    path = folder / contents.MANIFEST
    try:
        manifest = json.loads(path.read_bytes())
        if manifest["biosec_review_archive"] > contents.ARCHIVE_VERSION:
            raise InputError([f"{path}: written by a newer biosec-review. Upgrade to import it."])
        files = {
            name: {key: manifest["files"][name][key] for key in ("records", "sha256")}
            for name in (*contents.KINDS, *contents.ARRANGEMENTS)
            if manifest["biosec_review_archive"] > 1 or name not in _SINCE_VERSION_2
        }
        more = {"files": files, "codebooks": [_codebook(path, each) for each in manifest.get("codebooks", [])]}
        more["configs"] = [Config(*each) for each in manifest.get("configs", [])]
        more["settings"] = {name: manifest[name] for name in Settings._fields if name in manifest}
        return {name: manifest[name] for name in ("uuid", "secret", "tier_roles")} | more
    except (ValueError, LookupError, TypeError) as error:
        raise InputError([f"{path}, line 1: it is not as `export --all` wrote it. Export again."]) from error


def _codebook(path: Path, record: Any) -> tuple[Codebook, str]:
    """One version, and when it was made."""
    from .codebook import codebook_from  # pydantic takes 0.2 s to load

    book = codebook_from(record["body"], f"{path}, codebook")
    return dataclasses.replace(book, version=int(record["version"])), str(record["created"])


def _lines(path: Path) -> Iterator[bytes]:
    """Line endings, blank lines and a byte-order mark may have changed on the way, and do not count."""
    with path.open("rb") as file:
        yield from filter(None, (line.removeprefix(codecs.BOM_UTF8).strip() for line in file))


def _verify(path: Path, expected: dict[str, Any]) -> None:
    if not path.is_file():
        raise InputError([f"{path}: the file is missing from the archive."])
    digest, found = hashlib.sha256(), 0
    for line in _lines(path):
        digest.update(line)
        found += 1
    if found != expected["records"]:
        raise InputError([f"{path}, line {found}: it has {found:,} records, not the {expected['records']:,} written."])
    if digest.hexdigest() != expected["sha256"]:
        raise InputError([f"{path}: it was changed or damaged after `export --all` wrote it. Export again."])


def _records(folder: Path, name: str) -> Iterator[contents.Record]:
    return map(json.loads, _lines(folder / f"{name}.jsonl"))
