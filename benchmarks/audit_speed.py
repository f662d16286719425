"""How long does a round of an audit take, beside the import of the same study?

    python -m benchmarks.audit_speed [--scale 1]

A scale of 1 is the paper's 13,395 responses, and 75 is a million.
"""

import csv
import tempfile
from pathlib import Path

import click

from benchmarks.data import MODELS, write_study
from benchmarks.measure import OURS, process


@click.command(help=__doc__)
@click.option("--scale", type=click.FloatRange(min=0.1), default=1, show_default=True)
def main(scale: float) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        db, sheet = ("--db", folder / "study.db"), folder / "plan.csv"
        costs = {"import": process(*OURS, "import", *write_study(folder, scale), *db)}
        costs["round 1"] = process(*OURS, "plan", "--budget", 90 * MODELS, "--rounds", 5, "--raters", "rater-a", *db)
        process(*OURS, "export", "--what", "plan", "-o", sheet, *db)
        with sheet.open(encoding="utf-8-sig") as drawn, (folder / "labels.csv").open("w", newline="") as labels:
            writer = csv.DictWriter(labels, ["prompt_id", "model", "trial_idx", "rater", "compliance"], "", "ignore")
            writer.writeheader()
            for row in csv.DictReader(drawn):
                writer.writerow(
                    row | {"compliance": "direct_refusal" if "/ refusal" in row["stratum"] else "compliance"}
                )
        process(*OURS, "import", folder / "labels.csv", *db)
        for number in range(2, 6):
            costs[f"round {number}"] = process(*OURS, "plan", "--next", *db)
    for what, cost in costs.items():
        click.echo(f"{what:8} {cost.seconds:6.1f} s {cost.megabytes:6.0f} MB")


if __name__ == "__main__":
    main()
