"""Tests share helpers through fixtures and tests/support, so that each file stands alone."""

import ast

from tests.support.paths import ROOT


def imported(path):
    """The full name of all that a file imports. A relative import starts with a dot."""
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{'.' * node.level}{node.module or ''}.{alias.name}" for alias in node.names)


def test_no_test_imports_another_or_a_benchmark():
    found = {(str(path), name) for path in (ROOT / "tests").rglob("*.py") for name in imported(path)}
    ours = {(path, name) for path, name in found if name.split(".")[0] in ("", "tests", "benchmarks")}
    assert ours
    assert {(path, name) for path, name in ours if not name.startswith("tests.support.")} == set()
