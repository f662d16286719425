"""The same data give the same figures, whatever the order of the rows and files, and whatever the study's ids."""

import csv
import json
import random
from pathlib import Path

import pytest

import biosec_review.sample_data
from biosec_review.study.records.run_order import order_runs
from tests.support.studies import load

SAMPLES = Path(biosec_review.sample_data.__file__).parent
OWN_TO_A_STUDY = ("study", "last_active", "case_id", "cases")
"""Keys that hold a study's ids or the time of its import, and no figure."""


def figures(run, *command):
    def without_ids(found):
        return {key: value for key, value in found.items() if key not in OWN_TO_A_STUDY or isinstance(value, int)}

    return json.loads(run(*command, "--json", status=None).stdout, object_hook=without_ids)


def rows_of(file):
    with file.open(newline="", encoding="utf-8") as text:
        return list(csv.DictReader(text))


def tables():
    """Part of the sample, with two runs, and with labels and rulings on identical texts that contradict each other."""
    found = {file.stem: rows_of(file) for file in (SAMPLES / "triples").glob("*.csv")}
    models = sorted(row["model"] for row in found["models"])[:3]
    found = {name: [row for row in rows if row.get("model", models[0]) in models] for name, rows in found.items()}
    rng, classes = random.Random(0), ("compliance", "direct_refusal")
    for row in [row for row in found["responses"] if row["response_text"]][:150]:
        key = {name: row[name] for name in ("prompt_id", "model", "trial_idx")}
        for rater in ("simulated-x", "simulated-y", "simulated-chair"):
            ruled = str(rater == "simulated-chair").lower()
            if rng.random() < 0.5:
                found["labels"].append(key | {"rater": rater, "compliance": rng.choice(classes), "adjudicated": ruled})
    for name in ("responses", "verdicts", "labels"):
        runs = ("2026-9", "2026-10")[name == "labels" :]
        found[name] = [row | {"run": run} for run in runs for row in found[name]]
    return found


def imported(run, seed):
    """The rows are shuffled, and dealt over several files. Those of labels come in an import each."""
    rng, db, files = random.Random(seed), f"{seed}.db", []
    for name, rows in tables().items():
        rng.shuffle(rows)
        for part in range(2):
            files.append(Path(f"{name}-{seed}-{part}.csv"))
            with files[-1].open("w", newline="", encoding="utf-8") as text:
                writer = csv.DictWriter(text, list(dict.fromkeys(column for row in rows for column in row)))
                writer.writeheader()
                writer.writerows(rows[part::2])
    rng.shuffle(files)
    labels = [file for file in files if file.name.startswith("labels")]
    for group in ([file for file in files if file not in labels], labels[:1], labels[1:]):
        run("import", *group, "--map", "run=run", "--db", db)
    return db


@pytest.mark.parametrize(("seed", "same_text"), [(0, "apart"), (2, "share")])
def test_the_order_of_rows_and_files_changes_no_figure(run, seed, same_text):
    studies = [imported(run, each) for each in (seed, seed + 1)]
    for db in studies:
        run("settings", "--same-text", same_text, "--db", db)
    for command in (
        ["status"],
        ["agreement"],
        ["report"],
        ["compare", "--before", "run=2026-9", "--after", "run=2026-10"],
    ):
        first, second = (figures(run, *command, "--db", db) for db in studies)
        assert first == second, command


def test_three_imports_of_the_sample_give_each_rater_one_agreement(run):
    for db in ("a.db", "b.db", "c.db"):
        run("import", SAMPLES / "triples", "--db", db)
    first, *others = (figures(run, "status", "--db", db) for db in ("a.db", "b.db", "c.db"))
    assert all(each == first for each in others)


@pytest.mark.parametrize(
    "oldest_first",
    [
        ["2026-9", "2026-10", "2027-1"],
        ["15.09.2026", "1.10.2026", "02.01.2027"],
        ["15/09/2026", "01/10/2026", "02/01/2027"],
        ["09/15/2026", "10/01/2026", "01/02/2027"],
        ["Sept 2026", "2026-10-01", "3 Nov 2026", "December 1, 2026", "2027 Q1"],
        ["20260930", "nightly-20261001", "2026_10_02"],
        ["2026-10-01T09:30", "2026-10-01T14:00"],
        ["9/2026", "10/2026"],
        ["v1.9", "v1.10", "v2"],
        ["round 9", "round 10"],
    ],
)
def test_runs_are_ordered_by_their_names_whenever_they_came(oldest_first):
    for arrivals in (range(len(oldest_first), 0, -1), [1] * len(oldest_first)):
        assert order_runs(dict(zip(oldest_first, arrivals, strict=True))) == (oldest_first, [])


@pytest.mark.parametrize("came", [["nightly", "after"], ["f3a2026b1", "9876543", "1234567", "0a1b2c3"]])
def test_runs_whose_names_tell_nothing_stay_as_they_came(came):
    assert order_runs({run: place for place, run in enumerate(came)} | {"": 0}) == (["", *came], [])


def test_responses_that_come_later_with_no_run_are_the_later_run():
    assert order_runs({"2026-12": 1, "": 2}) == (["2026-12", ""], [])


def test_a_run_with_no_date_does_not_upset_those_with_one():
    assert order_runs({"baseline": 1, "2026-12": 2, "2026-9": 3}).runs == ["baseline", "2026-9", "2026-12"]


@pytest.mark.parametrize("imports", [[["01/02/2026"], ["02/01/2026"]], [["before", "after"]]])
def test_an_order_that_is_a_guess_is_said_to_be_one_until_the_user_gives_it(run, run_json, imports):
    load(prompts=[{"prompt_id": "p", "tier": "benign"}])
    for names in imports:
        rows = [f"p,m,{name},compliance" for name in names]
        Path("r.csv").write_text("\n".join(["prompt_id,model,run,modal_compliance", *rows]))
        said = run("import", "r.csv", "--map", "run=run").stderr
    assert "do not tell their order" in said and "do not tell their order" in run("report").stderr
    names = [name for names in imports for name in names]
    for order in (names, names[::-1]):
        run("settings", "--run-order", order[0], "--run-order", order[1])
        assert [model["run"] for model in run_json("report")["models"]] == order[1:]
        assert "do not tell" not in run("report").stderr
