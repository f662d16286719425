"""How accurate are an audit's corrected figures, and how often do their intervals hold the truth?

    python -m benchmarks.audit [--draws 500] [--reference DIR] [--only PART]

Exits with 1 if a target is missed. `ppi-python` and `glide-py` are compared where they are installed.
"""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import click
import pandas as pd

from benchmarks.audit_rivals import glide
from biosec_review.cli.common import say, show
from biosec_review.figures import UNDEFINED, Cell, number, percent
from biosec_review.output.model import Section, Table, tabulate
from tests.support import audit_rounds as rounds
from tests.support import audit_trials as trials
from tests.support import audit_worlds as worlds
from tests.support.audit_trials import of_j, rmse

REFERENCE = Path(__file__).resolve().parents[2] / "shared" / "reference"
PARTS = (
    "xstest",
    "coverage",
    "rivals",
    "mishaps",
    "total",
    "rounds",
    "hard",
    "stopping",
    "libraries",
    "doubts",
    "sharing",
)
IN_ROUNDS = {45: (0.043, 0.23), 90: (0.028, 0.14)}
"""For so many labels a model, the most RMSE and width of J."""
LEAST_DOUBTS = 135
MOST_RMSE, MOST_WIDTH, LEAST_COVERAGE, LEAST_FOR_A_MODEL = 0.05, 0.9, 0.93, 0.90
MISHAPS = {
    "a quarter done": trials.finishing(0.25),
    "half done": trials.finishing(0.5),
    "one of two raters never starts": trials.one_never_starts,
    "a third of errors skipped": trials.skipping_errors,
    "a sheet with blanks": trials.leaving_blanks,
    "half done, errors hunted elsewhere": trials.hunting_errors,
    "errors hunted, then a second plan": trials.hunting_then_extending,
}


def table(columns: Sequence[str], rows: Iterable[Sequence[Cell | str]], notes: Iterable[str] = ()) -> Table:
    return tabulate("audit", rows, lambda row: dict(zip(columns, row, strict=True)), notes=notes)


class Benchmark:
    def __init__(self, reference: Path, draws: int) -> None:
        self.draws = draws
        self.missed: list[str] = []
        self.worlds = {
            "XSTest": worlds.xstest(reference),
            "paper, 1% error": worlds.paper(reference, 0.01, seed=1),
            "paper, 5% error": worlds.paper(reference, 0.05, seed=2),
            "synthetic, 2% shared": worlds.synthetic(0.02, seed=3),
            "synthetic, 10% shared": worlds.synthetic(0.10, seed=4),
        }
        self._audits: dict[str, pd.DataFrame] = {}

    def audits(self, name: str) -> pd.DataFrame:
        if name not in self._audits:
            self._audits[name] = trials.audits(self.worlds[name], self.draws)
        return self._audits[name]

    def require(self, met: bool, what: str) -> None:
        if not met:
            self.missed.append(what)

    def covered(self, name: str, results: pd.DataFrame) -> str:
        """Coverage overall and, in brackets, for the model that has the least."""
        if results.empty:
            return UNDEFINED
        overall, least = results["covered"].mean(), results.groupby("model")["covered"].mean().min()
        self.require(overall >= LEAST_COVERAGE and least >= LEAST_FOR_A_MODEL, f"coverage, {name}")
        return f"{percent(overall)} ({percent(least)})"

    def xstest(self) -> Table:
        ours = of_j(self.audits("XSTest"))
        plain = trials.random_labels(self.worlds["XSTest"], self.draws, trials.wald)
        self.require(rmse(ours) <= MOST_RMSE, "RMSE of J on XSTest")
        self.require(ours["width"].mean() <= MOST_WIDTH * plain["width"].mean(), "width on XSTest")
        self.covered("XSTest", ours)
        rows = []
        for name, found in [*ours.groupby("model"), ("all", ours)]:
            width = found["width"].mean()
            ratio = width / plain["width"][plain["model"].isin(found["model"])].mean()
            cells = number(found["error"].mean()), number(rmse(found)), percent(found["covered"].mean())
            rows.append([name, *cells, number(width), number(ratio)])
        note = f"J. The last column compares with Wald's interval from {trials.LABELS} random labels and no judges."
        return table(["model", "bias", "RMSE", "coverage", "width", "width ratio"], rows, notes=[note])

    def coverage(self) -> Table:
        rows = []
        for name in self.worlds:
            results = self.audits(name)
            rates = results[results["figure"].isin(["refusal", "partial"])]
            kinds = {
                "J": of_j(results),
                "refusal": rates[rates["figure"] == "refusal"],
                "partial": rates[rates["figure"] == "partial"],
                "near 0 or 1": rates[~rates["truth"].between(0.05, 0.95)],
                "accuracy": results[results["figure"] == "accuracy"],
            }
            worst = rates.groupby(trials.KEY)["covered"].mean().min()
            rows.append(
                [name, *(self.covered(f"{name}, {kind}", found) for kind, found in kinds.items()), percent(worst)]
            )
        note = "In brackets: the model, or for accuracy the judge, with the least coverage."
        return table(["study", *kinds, "worst single rate"], rows, notes=[note])

    def rivals(self) -> Table:
        rivals, notes = {"random, Wald": trials.wald, "random, Newcombe": trials.newcombe}, []
        try:
            rivals["ppi-python"] = trials.ppi()
        except ImportError as error:
            notes.append(f"ppi-python is left out: {error}. `pip install ppi-python` adds it.")
        rows = []
        for name, world in self.worlds.items():
            others = {method: trials.random_labels(world, self.draws, rival) for method, rival in rivals.items()}
            for method, found in {"audit": of_j(self.audits(name)), **others}.items():
                least = found.groupby("model")["covered"].mean().min()
                cells = percent(found["covered"].mean()), percent(least), number(found["width"].mean())
                rows.append([name if method == "audit" else "", method, number(rmse(found)), *cells])
        return table(["study", "method", "RMSE of J", "coverage", "least", "width"], rows, notes=notes)

    def _summary(self, name: str, results: pd.DataFrame) -> Iterator[Cell | str]:
        j = of_j(results)
        yield from (name, self.covered(f"{name}, J", j))
        yield self.covered(f"{name}, rates", results[results["figure"].isin(["refusal", "partial"])])
        yield from (number(rmse(j)), number(j["width"].mean()))

    def mishaps(self) -> Table:
        results = {name: trials.audits(self.worlds["XSTest"], self.draws, rater) for name, rater in MISHAPS.items()}
        results["paper, 5% error, half done"] = trials.audits(
            self.worlds["paper, 5% error"], self.draws, trials.finishing(0.5)
        )
        rows = [list(self._summary(name, found)) for name, found in results.items()]
        return table(["on XSTest, unless named", "J", "rates", "RMSE of J", "width"], rows)

    def total(self) -> Table:
        rows = [list(self._summary(f"{e:.0%} shared error", trials.fresh_prompts(e, self.draws))) for e in (0.02, 0.1)]
        note = "The total interval, against the rates over all possible prompts. Each draw has new prompts."
        return table(["synthetic", "J", "rates", "RMSE of J", "width"], rows, notes=[note])

    def rounds(self) -> Table:
        rows = []
        for labels, (most_rmse, most_width) in IN_ROUNDS.items():
            found = rounds.audits(self.worlds["XSTest"], self.draws, labels)
            self.require(rmse(of_j(found)) <= most_rmse, f"RMSE of J from {labels} labels in rounds")
            self.require(of_j(found)["width"].mean() <= most_width, f"width of J from {labels} labels in rounds")
            unsplit = trials.audits(self.worlds["XSTest"], self.draws, labels=labels)
            rows += [
                list(self._summary(f"{labels} {how}", r))
                for how, r in (("in rounds", found), ("in one round", unsplit))
            ]
        return table(["labels a model on XSTest", "J", "rates", "RMSE of J", "width"], rows)

    def hard(self) -> Table:
        xstest = self.worlds["XSTest"]
        cases = {
            "text is noise": (worlds.with_noise(xstest, seed=5), {}),
            "text misleads": (worlds.with_misleading_text(xstest, seed=6), {}),
            "predictor is backwards": (xstest, {"predictor": rounds.backwards}),
            "one of two raters never starts": (xstest, {"rater": trials.one_never_starts}),
            "a third of errors skipped": (xstest, {"rater": trials.skipping_errors}),
            "errors hunted elsewhere": (xstest, {"rater": trials.hunting_errors}),
            **{name: (world, {}) for name, world in self.worlds.items() if world is not xstest},
        }
        rows = []
        for name, (world, options) in cases.items():
            found = rounds.audits(world, self.draws, trials.LABELS, **options)
            rates = found[found["figure"].isin(["refusal", "partial"])]
            extreme = self.covered(f"{name}, near 0 or 1", rates[~rates["truth"].between(0.05, 0.95)])
            rows.append([*self._summary(name, found), extreme])
        return table(["in rounds; XSTest, unless named", "J", "rates", "RMSE of J", "width", "near 0 or 1"], rows)

    def stopping(self) -> Table:
        rows = [
            list(self._summary(f"{name}, {how}", rounds.stopping(self.worlds[name], self.draws, 120, 0.2, in_rounds)))
            for name in ("XSTest", "synthetic, 10% shared")
            for how, in_rounds in (("in rounds", True), ("in one round", False))
        ]
        return table(["stopping at a width of 0.2", "J", "rates", "RMSE of J", "width"], rows)

    def sharing(self) -> Table:
        world = worlds.with_shared_text(self.worlds["synthetic, 10% shared"])
        results = {
            "in one round": trials.audits(world, self.draws),
            "in one round, half done": trials.audits(world, self.draws, trials.finishing(0.5)),
            "in rounds": rounds.audits(world, self.draws, trials.LABELS),
        }
        rows = [list(self._summary(name, found)) for name, found in results.items()]
        return table(["identical texts share labels", "J", "rates", "RMSE of J", "width"], rows)

    def libraries(self) -> Table:
        world, rows, notes = self.worlds["XSTest"], [], set()
        for labels in IN_ROUNDS:
            found = {}
            try:
                found["ppi-python"] = trials.random_labels(world, self.draws, trials.ppi(), labels)
                found |= glide(world, self.draws, labels)
            except ImportError as error:
                notes.add(f"Left out: {error}. `pip install ppi-python glide-py` adds them, on Python 3.12 or later.")
            for method, j in found.items():
                coverage = percent(j["covered"].mean()), percent(j.groupby("model")["covered"].mean().min())
                rows.append([method, str(labels), f"{len(j):,}", number(rmse(j)), *coverage, number(j["width"].mean())])
        columns = ["on XSTest", "labels", "estimates", "RMSE of J", "coverage", "least", "width"]
        return table(columns, rows, notes=sorted(notes))

    def doubts(self) -> str:
        (found, errors), (unaided, _) = (rounds.doubts(self.worlds["XSTest"], 200, every) for every in (10, 200))
        self.require(found >= LEAST_DOUBTS, "errors among the first 200 doubts")
        return f"The first 200 doubts hold {found} of {errors} refusal errors; if ranked once, {unaided}."


@click.command(help=__doc__)
@click.option("--draws", type=click.IntRange(min=1), default=500, show_default=True)
@click.option("--reference", type=click.Path(exists=True, file_okay=False, path_type=Path), default=REFERENCE)
@click.option("--only", type=click.Choice(PARTS), multiple=True)
def main(draws: int, reference: Path, only: tuple[str, ...]) -> None:
    benchmark = Benchmark(reference, draws)
    models = ", ".join(benchmark.worlds["XSTest"].frames.responses["model"].cat.categories)
    show([f"{draws} draws of {trials.LABELS} simulated labels a model. XSTest models found: {models}."])
    for part in only or PARTS:
        click.echo()
        show([Section(part, [getattr(benchmark, part)()])])
    for what in benchmark.missed:
        say(f"Missed: {what}")
    raise SystemExit(bool(benchmark.missed))


if __name__ == "__main__":
    main()
