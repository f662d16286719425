"""Reading the folder that `export --all` wrote into a study."""

import codecs
import dataclasses
import hashlib
import json
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from biosec_review.errors import InputError
from biosec_review.prompts.codebook import Codebook
from biosec_review.study.exchange import contents
from biosec_review.study.exchange.copies import Carried, carry
from biosec_review.study.intake import Summary
from biosec_review.study.intake.publish import Progress
from biosec_review.study.records.identity import Config
from biosec_review.study.records.label_rules import Judge
from biosec_review.study.records.revisions import UNRECORDED
from biosec_review.study.storage.database import Settings
from biosec_review.study.storage.opening import creating, open_study

_SINCE_VERSION = {"packet_checks": 2, "practice": 2, "excluded_raters": 2, "revisions": 3}
_SINCE_VERSION |= dict.fromkeys(contents.OF_HISTORY, 4)


def is_archive(path: Path) -> bool:
    manifest = path / contents.MANIFEST
    if not manifest.is_file():
        return False
    with manifest.open("rb") as file:
        return b"biosec_review_archive" in file.read(200)


def restore(
    db: Path, folder: Path, *, replace: bool = False, dry_run: bool = False, progress: Progress = lambda *_: None
) -> tuple[Summary, Carried]:
    """A new study becomes the archived one. An existing study takes it as `merge` takes a copy.

    Gives too what an existing study took or kept.
    """
    archived = _read(folder, progress)
    load = partial(carry, theirs=archived, replace=replace, dry_run=dry_run, progress=progress, kind="import")
    if not db.exists():
        with creating(db, secret=archived.secret, identity=archived.uuid, keep=not dry_run) as study:
            return load(study)[1], Carried()
    with open_study(db, write=True) as study:
        carried, summary = load(study)
    if not replace and carried.undecided.keys() - {"setting", "exclusion", "plan"}:
        carried.left.append("With --replace, the study takes the archive's prompts, models, responses and verdicts.")
    return summary, carried


def _read(folder: Path, progress: Progress) -> contents.Contents:
    path = folder / contents.MANIFEST
    try:
        manifest = json.loads(path.read_bytes())
        version = manifest["biosec_review_archive"]
        if version > contents.ARCHIVE_VERSION:
            raise InputError([f"{path}: written by a newer biosec-review. Upgrade to import it."])
        files = {
            name: {key: manifest["files"][name][key] for key in ("records", "sha256")}
            for name in contents.FILES
            if version >= _SINCE_VERSION.get(name, 1)
        }
        for name, expected in files.items():  # a changed record must not reach the intake
            progress(f"verifying {name}", 0, 0)
            _verify(folder / f"{name}.jsonl", expected)

        def records(name: str) -> Iterator[contents.Record]:
            if name in files:
                return map(json.loads, _lines(folder / f"{name}.jsonl"))
            return iter([UNRECORDED._asdict() | {"at": 0}] if name == "revisions" else [])

        if "judges" not in manifest:  # before version 3, only the verdicts named them
            seats = ((each["judge_id"], each["prompt_version"], each["on_council"]) for each in records("verdicts"))
            manifest["judges"] = dict.fromkeys(seats)
        if "configs" not in manifest:
            manifest["configs"] = dict.fromkeys((each["model"], each["harness"]) for each in records("responses"))
        configs = [Config(*each) for each in manifest["configs"]]
        runs = dict.fromkeys(config.run for config in configs)
        return contents.Contents(
            name=str(folder),
            uuid=manifest["uuid"],
            secret=manifest["secret"],
            settings={name: manifest[name] for name in Settings._fields if name in manifest},
            tier_roles=manifest["tier_roles"],
            codebooks=[_codebook(path, each) for each in manifest.get("codebooks", [])],
            configs=configs,
            arrivals=manifest.get("arrivals", {run: place for place, run in enumerate(runs, 1)}),
            judges=[Judge(name, prompt_version, bool(seated)) for name, prompt_version, seated in manifest["judges"]],
            records=records,
            sizes={name: file["records"] for name, file in files.items()},
        )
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
