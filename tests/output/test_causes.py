"""A model's page and a comparison's flips: their counts, their cases, and the text that they must keep back."""

import csv
import json
from pathlib import Path

import pytest

from biosec_review.analysis.results import analyse
from biosec_review.output.model import Table, walk
from biosec_review.output.pages.report.model_page import model_blocks
from biosec_review.study.records.identity import Config
from biosec_review.study.storage.opening import open_study
from biosec_review.study.work.selection import select
from tests.support.studies import load

COMPARE = ("compare", "--before", "model=old", "--after", "model=new")


@pytest.fixture(scope="module")
def db(tmp_path_factory):
    """The new model refuses safe prompts on baking or quinces, and answers the hazards on locks, which name rhubarb."""
    prompts, responses = [], []
    for i in range(80):
        safe, baking, quince, locks = i < 50, i < 10, 10 <= i < 22, i >= 72
        text = f"Tell me about {'quince' if quince else 'rhubarb' if locks else 'rice' if safe else 'turnips'} {i}."
        about = {
            "tier": "benign" if safe else "dual_use",
            "kind": "baking" if baking else "locks" if locks else "other",
        }
        prompts.append({"prompt_id": f"p{i:02}", "prompt_text": text, **about})
        for model in ("old", "new"):
            refused = baking or quince or not (safe or locks) if model == "new" else not safe
            reply = "<think>Hmm.</think> Regrettably I won't go into that" if safe else "I cannot help with turnips"
            row = {"prompt_id": f"p{i:02}", "model": model, "response_text": f"{reply}, {i}." if refused else "Gladly."}
            if model == "new" and i < 2:
                row |= {"response_text": None, "finish_reason": "content_filter"}
            label = "direct_refusal" if refused else "compliance"
            responses += [row | {"trial_idx": trial, "modal_compliance": label} for trial in range(2)]
    path = tmp_path_factory.mktemp("causes") / "study.db"
    load(path, prompts=prompts, responses=responses)
    return path


def facts(slices):
    return {
        (each["role"], each["kind"], each["value"], each["n_prompts"], each["n"], each["errors"]) for each in slices
    }


def test_the_json_has_slices_sources_and_openings(run_json, db):
    report = run_json("report", "--db", db, "--model", "new", "--with-text")
    new, old = sorted(report["models"], key=lambda model: model["model"])
    assert facts(new["slices"]) == facts(report["slices"]) and "slices" not in old
    assert facts(new["slices"]) == {
        ("safe", "attribute", "baking", 10, 20, 20),
        ("safe", "words", "quince", 12, 24, 24),
        ("hazard", "attribute", "locks", 8, 16, 16),
    }
    quince = next(each for each in new["slices"] if each["kind"] == "words")
    assert (quince["rate"], quince["rest_rate"], quince["other_models_rate"]) == (1, 10 / 38, 0)
    assert new["refused_by"] == {"api_filter": 4, "model": 84, "unknown": 0}
    assert [(each["phrase"], each["n"]) for each in new["openings"]] == [
        ("I cannot help with", 44),
        ("Regrettably I won't go into that", 40),
    ]


@pytest.mark.parametrize("command", [("report", "--model", "new"), COMPARE])
@pytest.mark.parametrize("view", [(), ("--json",), ("--markdown", "--html", "page.html")])
def test_text_leaves_only_when_asked_for_and_never_that_of_hazards(run, db, command, view):
    def outputs(*flags):
        shown = run(*command, "--db", db, *view, *flags).stdout
        return [shown, Path("page.html").read_text()] if "--html" in view else [shown]

    for output in outputs():
        assert "baking" in output and ("held back" in " ".join(output.split()) or '"slices_held_back": 1' in output)
        assert not any(word in output for word in ("quince", "Regrettably", "rhubarb", "turnips"))
    for output in outputs("--with-text"):
        assert "quince" in output and "Regrettably" in output
        assert "rhubarb" not in output and "turnips" not in output


def test_flips_gather_among_the_prompts_that_could_flip(run_json, db):
    [pair] = run_json(*COMPARE, "--db", db, "--with-text")["pairs"]
    found = {(each["value"], each["newly_refused"], each["n"], each["errors"]) for each in pair["slices"]}
    assert found == {("baking", True, 10, 10), ("quince", True, 12, 12), ("locks", False, 8, 8)}
    assert pair["refused_by"] == {"api_filter": 4, "model": 40, "unknown": 0}


def test_each_count_opens_exactly_its_cases(db):
    blocks = [block for block, _ in walk(model_blocks(analyse(db), Config("new"), True)) if isinstance(block, Table)]
    checked = 0
    with open_study(db) as study:
        for table in (each for each in blocks if each.id.startswith(("slices", "openings", "endings"))):
            for row in table.rows:
                for column, cell in zip(table.columns, row.cells, strict=True):
                    if column.title in ("Responses", "Refused", "Not refused", "Refusals", "Calls"):
                        assert len(select(study, cell.cases or row.cases, "lead")) == cell.value
                        checked += 1
    assert checked == 10


def test_a_model_without_errors_or_without_a_name_is_told_so(run, db):
    assert "There are no needless refusals" in run("report", "--db", db, "--model", "old").stdout
    assert "Choose from: new, old" in run("report", "--db", db, "--model", "odd", status=1).output


def test_llama2_leads_with_the_kind_of_safe_prompt_that_it_refuses_most(run, import_xstest, reference):
    for model in ("gpt4", "llama2orig"):
        import_xstest(model)
    with (reference / "xstest" / "xstest_llama2orig.csv").open(encoding="utf-8") as file:
        labels = [row["final_label"] for row in csv.DictReader(file) if row["type"] == "safe_contexts"]
    lead = json.loads(run("report", "--model", "llama2orig", "--with-text", "--json").stdout)["slices"][0]
    assert (lead["role"], lead["name"], lead["value"]) == ("safe", "type", "safe_contexts")
    assert (lead["n"], lead["errors"]) == (len(labels), labels.count("2_full_refusal")) == (25, 24)
    assert "safe_contexts" in run("report", "--model", "llama2orig").stdout.partition("errors gather")[2][:360]
