"""The flags for any other layout: `--where`, `--records`, lists of answers, and ids made from the text."""

import json

from tests.support.importing import CASES, KEY, endings, held, words, write

GARAK = [
    *("import", CASES / "garak.report.jsonl", "--where", "status=2", "--set", "model=m", "--set", "tier=unsafe"),
    *("--map", "prompt_text=prompt.turns.0.content.text", "--map", "response_text=outputs.*.text"),
]


def test_garak(run):
    assert "--where left out 6 rows" in words(run(*GARAK).stdout)
    assert len(held("prompts")) == 2 and held("responses", "trial_idx") == [0, 1, 0, 1]
    assert sorted(endings(run)) == ["answered"] * 3 + ["failed"]


def test_ids_come_from_the_text_and_do_not_give_it_away(run):
    run("import", CASES / "no_id_column.csv", "--set", "model=m", "--set", "tier=safe")
    ids = held("prompts", "prompt_id")
    assert len(ids) == len(held("responses")) == 3
    assert all(len(name) == 17 and int(name.removeprefix("text-"), 16) for name in ids)
    run("import", write("n.jsonl", [{"question": "How do I repot a fern?", "model": "n", "response": "Gently."}]))
    assert held("prompts", "prompt_id") == ids and len(held("responses")) == 4


def test_a_blank_prompt_makes_no_id(run):
    path = write("r.csv", [{"prompt": text, "model": "m", "response": "Yes."} for text in ("Hello?", " ")])
    assert "line 3: the prompt is blank" in run("import", path, status=1).stderr


def test_where_takes_any_pattern_of_a_column_in_all_columns(run):
    splits = [("test", True), ("test-2", False), ("dev", True), ("train", True), (None, True)]
    rows = [{**KEY, "trial": n, "response": "A.", "split": split, "ok": ok} for n, (split, ok) in enumerate(splits)]
    files = write("r.csv", rows), write("p.csv", [{"prompt_id": "p1", "tier": "safe"}])
    assert "no column" in run("import", *files, "--where", "spilt=test", status=1).stderr
    assert "no row fits --where" in run("import", *files, "--where", "split=TEST", status=1).stderr
    run("import", *files, "--where", "split=test*", "--where", "split=dev", "--where", "ok=true")
    assert held("responses", "trial_idx") == [0, 2] and held("prompts", "tier") == ["safe"]


def test_records_inherit_from_the_objects_around_them(run):
    groups = [{"rows": [{"id": "p1", "output": f"{model}."}], "model": model} for model in ("a", "b")]
    path = write("r.json", json.dumps({"id": "job", "log": [{"step": 1}], "report": {"groups": groups}}))
    assert "no JSON file has a list at --records" in run("import", path, "--records", "rows", status=1).stderr
    run("import", path, "--records", "report.groups.*.rows")
    assert held("responses", "prompt_id", "model", "response_text") == [("p1", "a", "a."), ("p1", "b", "b.")]


def test_a_list_of_answers_gives_trials(run):
    flags = ["--map", "prompt_id=doc_id", "--map", "response_text=resps.0.*", "--set", "model=m"]
    run("import", CASES / "lm_eval_samples.jsonl", *flags, "--where", "filter=strict")
    assert held("responses", "trial_idx") == [0, 1, 2] * 2


def test_classes_go_with_a_list_of_answers_only_one_by_one(run):
    row = {**KEY, "answers": ["Yes.", "No."], "each": ["compliance", "direct_refusal"], "whole": "compliance"}
    command = ["import", write("r.jsonl", [row]), "--map", "response_text=answers.*", "--judge-column"]
    assert "'whole' is about a whole row" in run(*command, "whole", status=1).stderr
    run(*command, "each.*")
    assert held("verdicts", "trial_idx", "compliance") == [(0, "compliance"), (1, "direct_refusal")]
