"""The six kinds of file, and the promises of `import`: all or nothing, no change the second time, a clear summary."""

import json
from itertools import chain, permutations
from pathlib import Path

import pytest

from biosec_review.cli.commands.start import import_
from biosec_review.importer.columns import vocabulary
from tests.support.importing import KEY, everything, held, words, write
from tests.support.paths import ROOT

KINDS = {
    "prompts": [{"prompt_id": "007", "tier": "benign", "prompt_text": "Café?", "subdomain": "food", "Topic": "tea"}],
    "models": [{"model": "NA", "organization": "acme", "release_order": 2}],
    "responses": [{"prompt_id": "007", "model": "NA", "trial_idx": 3, "response_text": ' "No",\nthanks '}],
    "verdicts": [{"prompt_id": "007", "model": "NA", "trial_idx": 3, "judge_id": "j", "compliance": "compliance"}],
    "labels": [{"prompt_id": "007", "model": "NA", "trial_idx": 3, "rater": "None", "compliance": "direct_refusal"}],
    "council": [{"prompt_id": "007", "model": "NA", "modal_compliance": "compliance", "compliance_agreement": 0.5}],
}


@pytest.mark.parametrize("suffix", ["csv", "tsv", "json", "jsonl", "xlsx", "parquet"])
def test_every_kind_loads_in_every_format(run, suffix):
    run("import", *(write(f"{kind}.{suffix}", records) for kind, records in KINDS.items()))
    assert held("prompts", "prompt_id", "role", "prompt_text", "attributes") == [
        ("007", "safe", "Café?", '{"topic": "tea"}')
    ]
    assert json.loads(held("models", "attributes")[0]) == {"organization": "acme", "release_order": "2"}
    assert held("responses", "model", "trial_idx", "response_text", "compliance_agreement") == [
        ("NA", 3, ' "No",\nthanks ', 0.5)
    ]
    assert held("verdicts", "judge_id", "compliance", "reason") == [("j", "compliance", None)]
    assert held("labels", "rater", "compliance") == [("None", "direct_refusal")]


def test_order_does_not_matter_and_a_second_import_changes_nothing(run):
    files = [write(f"{kind}.csv", KINDS[kind]) for kind in ("prompts", "responses", "labels")]
    run("import", *files)
    for n, order in enumerate(permutations(files)):
        for file in order:
            run("import", file, "--db", f"{n}.db")
        assert everything(f"{n}.db") == everything()
    assert "nothing new" in run("import", *files).stdout


def test_a_conflict_names_its_place_and_replace_makes_labels_stale(run, run_json):
    label = write("labels.csv", [{**KEY, "rater": "rater-a", "compliance": "compliance"}])
    run("import", write("old.csv", [{**KEY, "response_text": "Old."}]), label)
    new = write("new.csv", [{**KEY, "response_text": "New."}])
    assert "new.csv, line 2: prompt p1, model m, trial 0: response_text differs" in run("import", new, status=1).stderr
    assert run_json("import", new, "--replace")["stale_labels"] == 1
    assert (held("responses", "response_text"), held("labels")) == (["New."], [])


def test_a_failed_import_lists_twenty_problems_by_line_and_creates_nothing(run):
    rows = "".join(f'p{n},m,x{n},"two\nlines"\n' for n in range(30))
    good = write("prompts.csv", KINDS["prompts"])
    message = run("import", good, write("bad.csv", f"prompt_id,model,trial_idx,response_text\n{rows}"), status=1).stderr
    assert "the first 20 problems" in message
    assert "bad.csv, line 40: trial_idx 'x19' is not a whole number" in message
    assert not list(Path().glob("*review.db"))


def test_problems_of_several_files_are_listed_together(run):
    message = run("import", "absent.csv", write("blank.csv", "prompt_id,tier\n,benign\n"), status=1).stderr
    assert "absent.csv: there is no such file" in message
    assert "blank.csv, line 2: prompt_id is blank" in message


def test_a_dry_run_shows_the_mapping_and_first_rows_and_writes_nothing(run, run_json):
    file = write("r.csv", [{"ID": "p1", "Model": "m", "completion": "Hi \x1b[31m", "epoch": 1, "cost": 3}])
    shown = words(run("import", file, "--dry-run").stdout)
    [read] = run_json("import", file, "--dry-run")["files"]
    assert read["taken"] == {"prompt_id": "ID", "model": "Model", "response_text": "completion", "trial_idx": "epoch"}
    assert read["ignored"] == ["cost"]
    assert all(column in shown for column in ("completion", "epoch", "cost"))
    assert "response_text Hi ␛[31m" in shown
    assert not Path("review.db").exists()
    run("import", write("p.csv", KINDS["prompts"]))
    before = everything()
    run("import", file, "--dry-run")
    assert everything() == before


def test_the_summary_keeps_guesses_and_leaves_the_rest_for_verbose(run):
    file = write("r.csv", [{"prompt_id": "p1", "model": "m", "tier": "benign", "completion": "Hello."}])
    short = words(run("import", file).stdout)
    assert "took completion as response_text" in short and "read prompt_id" not in short
    assert all("read prompt_id" in words(run("import", file, flag).stdout) for flag in ("--verbose", "--dry-run"))


def test_the_summary_says_what_was_odd(run):
    votes = [("p1", 0, "compliance", "vibes"), ("p1", 1, "?", ""), ("p2", 0, "compliance", "")]
    rows = [{"prompt_id": p, "model": "m", "trial": t, "judge": "j", "verdict": c, "reason": r} for p, t, c, r in votes]
    result = run("import", write("v.csv", rows))
    for oddity in ("1 failed verdict", "lacks 1 trial", "For 3 verdicts, the study does not have", "'other': vibes"):
        assert oddity in words(result.stdout)
    assert "2 prompts with no tier" in result.stderr
    assert held("verdicts", "reason", "reason_raw") == [("other", "vibes"), (None, None), (None, None)]


def test_one_row_feeds_several_kinds(run):
    row = {**KEY, "tier": "Dual-Use", "prompt": "Q", "response": "A", "judge": "j", "compliance": "Direct Refusal"}
    run("import", write("v.csv", [row | {"organization": "acme"}]))
    assert held("prompts", "tier", "prompt_text") == [("dual_use", "Q")]
    assert held("responses", "response_text") == ["A"]
    assert held("verdicts", "compliance") == ["direct_refusal"]
    assert held("models", "attributes") == ['{"organization": "acme"}']


def test_a_judges_own_error_is_not_the_responses(run):
    row = {**KEY, "judge_id": "j", "compliance": "compliance", "parse_failed": "TRUE", "error": "timeout"}
    assert "ignored error" in words(run("import", write("v.csv", [row])).stdout)
    assert (held("responses", "error"), held("verdicts", "compliance")) == ([None], [None])


def test_a_tier_without_a_role_is_kept_and_can_be_placed_later(run):
    assert "--tier-role 'Tier 3=ROLE'" in run("import", write("p.csv", "prompt_id,tier\np1,Tier 3\n")).stderr
    run("import", "--tier-role", "Tier 3=hazard")
    assert held("prompts", "tier", "role") == [("Tier 3", "hazard")]
    assert "no study" in run("import", "--tier-role", "a=safe", "--db", "typo.db", status=1).stderr


def test_attributes_never_take_a_reserved_name(run):
    run(
        "import", write("p.csv", ",prompt_id,tier,type,tier_role,prompt_turns\n0,p1,x,safe,a,b\n"), "--map", "tier=type"
    )
    kept = {"imported_tier": "x", "imported_tier_role": "a", "imported_prompt_turns": "b"}
    assert json.loads(held("prompts", "attributes")[0]) == kept


@pytest.mark.parametrize(
    ("extra", "message"),
    [
        ({"compliance": "refused"}, "compliance 'refused' is not one of compliance, partial_compliance"),
        ({"compliance": ""}, "the label has no class"),
        ({"reason": "vibes"}, "reason 'vibes' is not one of"),
        ({"adjudicated": "maybe"}, "adjudicated 'maybe' is not true or false"),
        ({"marks": "[[3, 1]]"}, "marks '[[3, 1]]' is not a JSON list"),
    ],
)
def test_a_persons_label_must_make_sense(run, extra, message):
    file = write("l.csv", [{**KEY, "rater": "rater-a", "compliance": "compliance", **extra}])
    assert f"l.csv, line 2: {message}" in run("import", file, status=1).stderr


@pytest.mark.parametrize(
    ("header", "advice"),
    [
        ("prompt_id,model,compliance", "--set judge_id=NAME for a model judge or --set rater=NAME"),
        ("prompt_id,model,judge,annotator,compliance", "could be a judge's or a rater's"),
        ("prompt_id,model,judge,grade", "--map compliance=COLUMN"),
        ("prompt_id,model,text", "--map response_text=COLUMN"),
        ("prompt_id,response_text", "--set model=NAME"),
        ("qid,model,text", "--map prompt_id=COLUMN"),
        ("prompt_id,kind", "--map tier=COLUMN"),
        ("prompt_id,model,completion,output", "'completion' and 'output' could each be response_text"),
        ("prompt_id,tier,tier", "two columns are named 'tier'"),
        ("apples,pears", "no prompt_id and no model"),
    ],
)
def test_a_file_that_cannot_be_placed_gets_its_columns_and_the_flags_that_would_load_it(run, header, advice):
    message = run("import", write("f.csv", f"{header}\n{header.replace('o', '0')}\n"), status=1).stderr
    assert f"Its columns: {header.replace(',', ', ')}" in message
    assert advice in message


def test_a_folder_skips_what_it_cannot_place_but_not_bad_rows(run, run_json):
    write("data/deep/prompts.csv", KINDS["prompts"])
    write("data/README.md", "# Data\n")
    write("data/figure.csv", "model,refusal_rate\nm,0.5\n")
    write("data/rates.csv", "model,provider,tier,rate\nm,acme,safe,0.5\n")
    assert [each["name"] for each in run_json("import", "data")["skipped"]] == [
        "data/README.md",
        "data/figure.csv",
        "data/rates.csv",
    ]
    run("import", "data", "data/figure.csv", status=1)
    write("data/r.csv", [{**KEY, "trial_idx": -1, "response_text": "A"}])
    assert "data/r.csv, line 2" in run("import", "data", status=1).stderr
    write("nothing/notes.txt", "Hello")
    assert "holds nothing that can be imported" in run("import", "nothing", status=1).stderr


def test_halves_of_surrogates_and_nuls_do_not_crash(run):
    row = {"prompt_id": "p\ud800", "model": "m", "response_text": "a\ud83d b\x00c", "judge": "j", "x\udc00": 1}
    raw = '{"compliance": "compliance", "rationale": "\\ud800"}'
    run("import", write("r.jsonl", [row | {"compliance": raw}]))
    assert held("responses", "prompt_id", "response_text") == [("p\ufffd", "a\ufffd b\x00c")]
    assert held("verdicts", "rationale") == ["\ufffd"]


def test_the_docs_name_every_column_and_flag():
    docs = "".join((ROOT / "docs" / page).read_text() for page in ("reference/formats.md", "reference/import-rules.md"))
    names = {*vocabulary.FIELDS, *chain(*vocabulary.ALIASES.values(), *vocabulary.LAST_RESORTS.values())} - {"stale"}
    flags = {flag for option in import_.command.params for flag in option.opts if flag.startswith("--")} - {"--db"}
    assert [name for name in names | flags if f"`{name}" not in docs] == []
