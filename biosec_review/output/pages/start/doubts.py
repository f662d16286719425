"""What each check found, in a sentence. `status`, `import` and Home list them, and the report gives the detail."""

from collections.abc import Mapping

from biosec_review.figures import whole
from biosec_review.output.model import Finding, Table, tabulate

FOUND = {
    "cut_off": "Some answers were cut off before their end",
    "slow_blocks": "Some filter blocks were so slow that they may be no refusals",
    "ties": "The judges' vote was tied on cases that could move a figure",
    "unequal_review": "People reviewed some models much more than others",
    "stale": "Some labels or verdicts are about text that was replaced",
    "missing": "Many responses are missing or have no label",
    "not_understood": "Some calls ended for a reason that we do not know",
    "rater": "A rater's work looks careless",
    "audit": "The audit found errors of the judges that move a figure",
}
REASON = "Reason to doubt the figures"


def doubts_table(models: Mapping[str, int]) -> Table:
    """`models` says in how many each check found something."""
    return tabulate(
        "checks",
        models,
        lambda check: {REASON: FOUND[check], "Models": whole(models[check])},
        notes=[Finding("", "`biosec-review report` names the models, and says how far their figures could move.")],
    )
