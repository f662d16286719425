"""Rules for the source's layout that an import contract cannot state."""

import ast
import re
from collections import Counter, defaultdict

import pytest

from tests.support.paths import ROOT

FOLDERS = ("biosec_review", "importer", "metrics", "prompts", "reviewer", "sample_data")
MOST_MODULES = 16
SQL = re.compile(r"\b(SELECT|INSERT|UPDATE|DELETE FROM|PRAGMA|WHERE|AND NOT)\b")


@pytest.fixture(scope="module")
def source():
    """Every node of each module, by its path."""
    files = {path.resolve() for folder in FOLDERS for path in (ROOT / folder).rglob("*.py")}
    return {path.relative_to(ROOT): list(ast.walk(ast.parse(path.read_bytes()))) for path in files}


def test_no_two_classes_have_one_name(source):
    homes = defaultdict(list)
    for path, nodes in source.items():
        for node in nodes:
            if isinstance(node, ast.ClassDef):
                homes[node.name.lstrip("_")].append(str(path))
    assert "Study" in homes
    assert {name: paths for name, paths in homes.items() if len(paths) > 1} == {}


def test_no_folder_has_too_many_modules(source):
    sizes = Counter(str(path.parent) for path in source if path.name != "__init__.py")
    assert {folder: n for folder, n in sizes.items() if n > MOST_MODULES} == {}


def test_only_the_study_holds_sql(source):
    with_sql = {
        path
        for path, nodes in source.items()
        if any(isinstance(node, ast.Constant) and SQL.search(str(node.value)) for node in nodes)
    }
    assert with_sql
    assert {path for path in with_sql if not path.is_relative_to("biosec_review/study")} == set()
