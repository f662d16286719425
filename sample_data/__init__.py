"""Harmless synthetic studies. `generate.py` writes their files."""

from pathlib import Path

from biosec_review.errors import ReviewError
from biosec_review.importer.files import load_files
from biosec_review.study.storage.opening import creating, open_study

SAMPLES = ("triples", "agents")


def build(db: Path, sample: str) -> None:
    """The secret is fixed, so that the cases always come in the same order."""
    if db.exists():
        raise ReviewError(f"{db} already exists and is not this sample, so it is kept. Choose another --db.")
    with creating(db, secret=f"sample {sample}") as study:
        load_files(study, [str(path) for path in sorted((Path(__file__).parent / sample).glob("*.csv"))])


def is_sample(db: Path, sample: str) -> bool:
    if not db.exists():
        return False
    with open_study(db) as study:
        return study.secret == f"sample {sample}"
