"""Where the project and the tests' own files are."""

from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
CASES = ROOT / "tests" / "cases"
FORMATS = ROOT / "tests" / "formats"
