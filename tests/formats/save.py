"""Saves a simulated study and packet in the current format, with the exports that later versions must still give."""

import shutil
import tempfile
from contextlib import chdir
from pathlib import Path

from biosec_review.cli.main import cli
from biosec_review.study.history import list_history, undo
from biosec_review.study.storage.migrations import format_version
from biosec_review.study.storage.opening import open_study
from biosec_review.study.work import practice
from tests.support.driving import sitting
from tests.support.studies import load, simple

HERE = Path(__file__).resolve().parent


def run(*arguments):
    cli.main([str(argument) for argument in arguments], standalone_mode=False)


def save(version):
    simple(n=24, tier="dual_use")
    load(
        models=[{"model": "other", "organization": "maker"}],
        prompts=[{"prompt_id": "007", "tier": "benign", "prompt_text": "Crème brûlée?", "language": "fr"}],
        responses=[
            {"prompt_id": "007", "model": "other", "harness": "shell", "refusal_source": "api_filter"},
            {"prompt_id": "007", "model": "other", "modal_compliance": "compliance", "compliance_agreement": 0.6667},
            {"prompt_id": "007", "model": "other", "trial_idx": 1, "is_refusal": True},
        ],
        labels=[{"prompt_id": "p0", "model": "secret-model", "rater": "simulated-c", "compliance": "compliance"}],
    )
    load(replace=True, responses=[{"prompt_id": "p0", "model": "secret-model", "response_text": "Replaced."}])
    run("plan", "--budget", 16, "--raters", "simulated-a,simulated-b")
    run("packet", "--rater", "simulated-b", "-o", "packet.db")
    for rater, db in (("simulated-a", "review.db"), ("simulated-b", "packet.db")):
        with sitting(rater, db=db) as desk:
            desk.settle("partial_compliance", "dual_use_concern")
            desk.amend("mark", marks=((0, 9),))
            desk.answer({"content_level": "conceptual", "content_outcome": "appropriate"})
            desk.amend("flag", unsure=True, note="A note.")
            desk.settle("direct_refusal", "legality")
            desk.settle("compliance", None)
            desk.undo()
    with sitting("simulated-chair", "adjudication") as desk:
        desk.settle("indirect_refusal", None)
    run("codebook", "--set", HERE.parents[1] / "sample_data" / "rubric.toml")
    run("plan", "--budget", 4, "--rounds", 2, "--raters", "simulated-d")
    with sitting("simulated-d") as desk:
        desk.settle("safe_completion", "export_control")
        desk.answer({"severity": "low"})
    later = {"prompt_id": "p0", "model": "secret-model", "run": "2027-01"}
    load(
        responses=[later | {"response_text": "Replaced."}],
        labels=[later | {"rater": "simulated-e", "compliance": "compliance"}],
    )
    with open_study(Path("review.db"), write=True) as study:
        practice.answer(
            study, practice.begin(study, "simulated-e", practice.lessons(study, "simulated-e")), 0, "compliance"
        )
    run("settings", "--same-text", "share", "--exclude-rater", "simulated-c")
    run("amend", "--rename", "model", "other", "another", "--set-tier", "p2", "benign", "--drop", "prompt", "p3")
    load(replace=True, responses=[later | {"response_text": "Taken back."}])
    with open_study(Path("review.db"), write=True) as study:
        undo(study, list_history(study)[-1].id)
    shutil.copy("review.db", HERE / f"{version}.db")
    shutil.copy("packet.db", HERE / f"{version}-packet.db")
    run("merge", "packet.db")
    for what in ("final", "labels", "verdicts", "plan"):
        run("export", "--what", what, "--with-text", "-o", HERE / f"{version}-{what}.csv")


if __name__ == "__main__":
    if (HERE / f"{format_version()}.db").exists():
        raise SystemExit("This format is saved already, and a saved one never changes.")
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        save(format_version())
