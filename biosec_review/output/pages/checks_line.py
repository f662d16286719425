"""The checks in one line, for `status` and `import`."""

from collections.abc import Mapping

from biosec_review.metrics.checks.thresholds import TITLES
from biosec_review.text import count


def checks_line(models: Mapping[str, int]) -> str:
    """`models` says in how many each check found something."""
    found = ", ".join(f"{TITLES[check]} ({count(n, 'model')})" for check, n in models.items())
    return f"Checks: {found}. `biosec-review report` explains."
