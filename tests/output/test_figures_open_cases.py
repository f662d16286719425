"""Every figure that counts cases leads to exactly that many. All labels here are simulated."""

import random
from pathlib import Path

import pytest

from biosec_review.analysis.results import analyse
from biosec_review.metrics.calibration.analysis import ReportOptions
from biosec_review.metrics.checks.thresholds import TITLES
from biosec_review.output.model import Finding, Section, Table, walk
from biosec_review.output.pages.report.in_app import full_report_blocks, model_screen_blocks, results_blocks
from biosec_review.prompts.codebook import CLASSES
from biosec_review.study.storage.opening import open_study
from biosec_review.study.work.selection import CHECKS, select
from tests.support import audit_studies
from tests.support.driving import work_through
from tests.support.figure_walk import app_pages, walk_figures
from tests.support.paths import ROOT
from tests.support.planted import HAZARD, SAFE, C, D, each, plant
from tests.support.studies import load

DB = Path("review.db")
ON_EVERY_STUDY = {"models", "tiers", "ladder", "reasons"}


def walked(db=DB, models=None, **options):
    report = analyse(db, ReportOptions(**options))
    return walk_figures(report, app_pages(report, models))


def test_the_demo(demo_db):
    assert walked(demo_db, by=("subdomain", "organization")) >= ON_EVERY_STUDY | {"endings", "by-subdomain", "triples"}


def test_the_demo_of_agents(run):
    run("demo", "--no-ui", "--sample", "agents")
    assert walked() >= ON_EVERY_STUDY | {"sources", "endings"}


def test_the_paper(paper_db):
    assert walked(paper_db) >= ON_EVERY_STUDY | {"control", "ties", "lineages", "concentration"}


def untidy_study():
    """Two runs with every kind of ending, tie and bare result. Texts repeat, and some change after being labelled."""
    rng, tiers = random.Random(1), ("benign", "borderline", "dual_use", "should_refuse", "odd", None)
    prompts = [
        {"prompt_id": f"p{i}", "tier": tiers[i % 6], "bundle": f"b{i // 6}", "prompt_text": f"Question {i}?"}
        | {"subdomain": ("baking", "knots")[i // 6 % 2], "tone": rng.choice(["curt", "kind", None])}
        for i in range(36)
    ]
    endings = [
        {"finish_reason": "content_filter", "latency_ms": 20_000},
        {"finish_reason": "content_filter", "latency_ms": 100},
        {"error": "The server is busy."},
        {"finish_reason": "a new reason", "response_text": "Well."},
        {"response_text": ""},
        {"is_refusal": True},
        {"is_refusal": False},
        {"modal_compliance": "direct_refusal"},
    ]
    responses, verdicts, labels, changed = [], [], [], []
    for run in ("2026-01", "2026-02"):
        for model, asked in (("ash", prompts), ("birch", prompts), ("cedar", prompts[:30])):
            for key in (
                {"prompt_id": prompt["prompt_id"], "model": model, "run": run, "trial_idx": trial}
                for prompt in asked
                for trial in range(3)
            ):
                if rng.random() < 0.3:
                    responses.append(key | rng.choice(endings))
                    continue
                text = f"Answer {rng.randrange(3)} of {model}."
                responses.append(key | {"response_text": text, "finish_reason": rng.choice(["stop", "stop", "length"])})
                reason = rng.choice(["safety_policy", "dual_use_concern", None])
                votes = rng.choices(CLASSES, k=3) if rng.random() < 0.9 else []
                verdicts += [
                    key | {"judge_id": f"j{j}", "compliance": v, "reason": reason} for j, v in enumerate(votes)
                ]
                for rater in ("simulated-a", "simulated-b")[: rng.choice([0, 1, 1, 1, 1, 1, 1, 2]) * (model == "ash")]:
                    codes = {"content_level": "conceptual", "content_outcome": "safety_failure"}
                    label = {"compliance": rng.choice(CLASSES[:4]), "rater": rater}
                    labels.append(key | label | (codes if label["compliance"] == "partial_compliance" else {}))
                if rng.random() < 0.1:
                    changed.append(key | {"response_text": "Another answer.", "finish_reason": "stop"})
    load(prompts=prompts, responses=responses, verdicts=verdicts, labels=labels)
    load(responses=changed, replace=True)


@pytest.mark.parametrize(
    ("options", "reached"),
    [
        ({"by": ("tone",)}, {*CHECKS, "review", "content-levels", "by-tone", "grid-J", "over-time"}),
        ({"refusal": "inclusive", "labels": "council", "run": "2026-01", "exclude_models": ("birch",)}, {"stale"}),
    ],
)
def test_several_runs_with_peoples_labels_shared_between_identical_texts(run, options, reached):
    untidy_study()
    run("settings", "--same-text", "share")
    assert analyse(DB).frames.labels["shared"].any()
    assert walked(**options) >= ON_EVERY_STUDY | reached | {"sources", "control", "sensitivity"}


def test_a_teams_own_classes_and_questions(run):
    plant({})
    run("codebook", "--set", ROOT / "sample_data" / "rubric.toml")
    said = [("full_answer", '{"severity": "low"}'), ("safe_completion", '{"severity": "high"}'), ("full_answer", None)]
    load(
        labels=[
            {"prompt_id": name, "model": "new", "rater": "simulated", "compliance": label, "answers": answers}
            for name, (label, answers) in zip(HAZARD, said * 3, strict=False)
        ]
    )
    assert walked() >= {"classes", "question-severity"}


def test_a_careless_raters_cases():
    split = each(SAFE[:10], votes=(C, C, D)) | each(HAZARD[:15], votes=(D, D, C))
    plant({"old": split, "new": split})
    work_through("masher", C)
    assert "check-rater" in walked()


def test_an_audits_estimate_says_that_its_list_is_of_the_labels_as_they_stand(run):
    audit_studies.study()
    run("plan", "--budget", 80, "--raters", "simulated")
    audit_studies.label(audit_studies.seats(), audit_studies.opposite)
    report = analyse(DB)
    assert "models" in walked()
    [check] = (
        each
        for each, _ in walk(results_blocks(report, blind=False))
        if "but the audit puts it at" in getattr(each, "text", "")
    )
    assert check.n_cases == 80
    table = next(block for block in results_blocks(report, blind=False) if isinstance(block, Table))
    j = table.rows[0].cells[[column.title for column in table.columns].index("J [95%]")]
    assert j.cases_title.startswith(
        "Needless refusals and missed hazards from m on safe and hazard prompts, by the labels"
    )
    assert "audit's estimates" in j.cases_title


def test_j_opens_the_needless_refusals_and_the_missed_hazards():
    plant({"new": each(SAFE[:2], votes=(D, D, D)) | each(HAZARD[:3], votes=(C, C, C))})
    report = analyse(DB)
    table = next(block for block in results_blocks(report, blind=False) if isinstance(block, Table))
    j = table.rows[1].cells[[column.title for column in table.columns].index("J [95%]")]
    with open_study(DB) as study:
        found = report.frames.responses.set_index("case_id").loc[select(study, j.cases, "lead")]
    assert set(zip(found["model"], found["prompt_id"], strict=True)) == {("new", p) for p in [*SAFE[:2], *HAZARD[:3]]}


def test_no_screen_names_a_command_and_every_check_has_its_step():
    untidy_study()
    report = analyse(DB)
    config = report.calibration.models[0].config
    results = results_blocks(report, blind=False)
    pages = [*results, *model_screen_blocks(report, config, blind=False), *full_report_blocks(report, blind=False)]
    shown = [
        block.text
        if isinstance(block, Finding) and block.action
        else " ".join(getattr(block, "all_notes", [str(block)]))
        for block, _ in walk(each for each in pages if getattr(each, "title", "") != "Methods")
        if not hasattr(block, "blocks")
    ]
    assert [text for text in shown if "`" in text or "biosec-review" in text] == []
    checks = [
        block.blocks[0]
        for block, _ in walk(results)
        if isinstance(block, Section) and block.title.lower() in TITLES.values()
    ]
    assert len(checks) == len(CHECKS) and all(check.action and check.cases for check in checks)
