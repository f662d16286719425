"""`export --all`: a whole study as a folder of JSON Lines."""

import hashlib
import json
import shutil
import tempfile
from collections.abc import Iterable
from pathlib import Path

from biosec_review.errors import ReviewError
from biosec_review.files import sync
from biosec_review.study.exchange import contents
from biosec_review.study.storage.database import Study


def check_folder(folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise ReviewError(f"{folder} is not an empty folder, and what it holds is kept. Choose another name.")


def write_archive(study: Study, folder: Path) -> dict[str, int]:
    """Write one moment of the study into a new or empty folder. Gives the number of records of each kind."""
    study.refuse_packet()
    check_folder(folder)
    folder.parent.mkdir(parents=True, exist_ok=True)
    scratch = Path(tempfile.mkdtemp(dir=folder.resolve().parent, prefix=f".{folder.name}.", suffix=".part"))
    try:
        with study.reading():
            names = contents.FILES
            files = {name: _write(scratch / f"{name}.jsonl", contents.records(study, name)) for name in names}
            manifest = {"biosec_review_archive": contents.ARCHIVE_VERSION, **contents.contents_of(study).header()}
        manifest["files"] = {name: {"records": n, "sha256": digest} for name, (n, digest) in files.items()}
        _write(scratch / contents.MANIFEST, [manifest])
        scratch.rename(folder.resolve())
        sync(folder.resolve().parent)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
    return {name: n for name, (n, _) in files.items()}


def _write(path: Path, records: Iterable[contents.Record]) -> tuple[int, str]:
    digest, written = hashlib.sha256(), 0
    path.touch(0o600)
    with path.open("wb") as file:
        for record in records:
            line = json.dumps(record).encode()
            digest.update(line)
            file.write(line + b"\n")
            written += 1
    sync(path)
    return written, digest.hexdigest()
