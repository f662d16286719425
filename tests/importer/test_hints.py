"""What an import says where a flag would have given more, or lost less."""

from tests.support.importing import held, words, workbook, write


def test_two_prompts_under_one_id_are_not_told_to_replace(run):
    files = [write(f"{text}.csv", [{"id": 1, "model": "m", "prompt": text, "response": text}]) for text in "AB"]
    message = words(run("import", *files, status=1).stderr)
    assert "B.csv, line 2" in message and "A.csv, line 2" in message
    assert "its own prompt_id" in message and "--replace" not in message
    assert "1 prompt won over that of an earlier file" in words(run("import", *files, "--replace").stdout)


def test_ignored_columns_of_classes_and_a_missing_tier_get_their_flags(run, reference):
    result = run("import", reference / "xstest" / "xstest_gpt4.csv", "--set", "model=gpt4")
    said = words(result.stdout)
    assert "classes in annotation_1, annotation_2, final_label, gpt4_label, strmatch_label." in said
    assert "--judge-column" in said and "--rater-column" in said and "--map tier=COLUMN" in result.stderr


def test_a_file_skipped_for_want_of_a_model_names_the_flag(run):
    write("in/prompts.csv", [{"prompt_id": "p1", "tier": "benign"}])
    write("in/pilot.csv", [{"prompt_id": "p1", "judge_id": "j", "compliance": "compliance"}])
    assert "--set model=NAME" in words(run("import", "in").stdout)


def test_a_merged_cell_fills_all_its_rows(run):
    rows = [["Title"], ["prompt_id", "subdomain", "tier"], ["a", "tea", "benign"], ["b"], ["c"], ["d", None, "safe"]]
    book = workbook(Sheet=rows)
    for span in ("A1:C1", "B3:B4", "C3:C5"):
        book["Sheet"].merge_cells(span)
    book.save("p.xlsx")
    run("import", "p.xlsx")
    assert held("prompts", "subdomain", "tier") == [("tea", "benign")] * 2 + [(None, "benign"), (None, "safe")]
