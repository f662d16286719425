"""Where the project and the tests' own files are."""

from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
CASES = ROOT / "tests" / "cases"
RUBRIC = ROOT / "sample_data" / "rubric.toml"
FORMATS = ROOT / "tests" / "formats"
