"""How long do an audit's rounds and its results take, beside the import of the same study?

    python -m benchmarks.audit_speed [--scale 1]

A scale of 1 is the paper's 13,395 responses, and 75 is a million.
"""

import csv
import tempfile
from pathlib import Path

import click

from benchmarks.data import MODELS, write_study
from benchmarks.measure import OURS, process

ROUNDS = 5


def label_drawn_cases(db: Path) -> None:
    """A simulated rater sides with the council."""
    sheet, answers = db.with_name("plan.csv"), db.with_name("labels.csv")
    process(*OURS, "export", "--what", "plan", "-o", sheet, "--db", db)
    with sheet.open(encoding="utf-8-sig") as drawn, answers.open("w", newline="") as labels:
        writer = csv.DictWriter(labels, ["prompt_id", "model", "trial_idx", "rater", "compliance"], "", "ignore")
        writer.writeheader()
        for row in csv.DictReader(drawn):
            writer.writerow(row | {"compliance": "direct_refusal" if "/ refusal" in row["stratum"] else "compliance"})
    process(*OURS, "import", answers, "--db", db)


@click.command(help=__doc__)
@click.option("--scale", type=click.FloatRange(min=0.1), default=1, show_default=True)
def main(scale: float) -> None:
    with tempfile.TemporaryDirectory() as name:
        db = Path(name) / "study.db"

        def measure(what: str, *arguments: object) -> None:
            cost = process(*OURS, *arguments, "--db", db)
            click.echo(f"{what:8} {cost.seconds:6.1f} s {cost.megabytes:6.0f} MB")

        measure("import", "import", *write_study(db.parent, scale))
        first = ("--budget", 90 * MODELS, "--rounds", ROUNDS, "--raters", "rater-a")
        for number in range(1, ROUNDS + 1):
            measure(f"round {number}", "plan", *(first if number == 1 else ["--next"]))
            label_drawn_cases(db)
        measure("status", "status")
        measure("report", "report", "--json")


if __name__ == "__main__":
    main()
