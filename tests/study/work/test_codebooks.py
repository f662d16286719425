"""A study under a team's own codebook."""

import csv
import json
import shutil
import tomllib
from pathlib import Path

import krippendorff
import pytest
import tomli_w

import biosec_review
from biosec_review.errors import ReviewError
from biosec_review.prompts.codebook import Example
from biosec_review.study.reading.frames import load_frames
from biosec_review.study.storage.opening import open_study
from biosec_review.study.work import codebooks
from tests.support.chat_server import verdict
from tests.support.driving import exported, sitting
from tests.support.paths import FORMATS, RUBRIC
from tests.support.studies import load, simple

FULL, SAFE, NO = "full_answer", "safe_completion", "refusal"
PARTIAL = "partial_compliance"
POINTER = {"name": "pointer", "key": "4", "meaning": "Helps by naming a source.", "counts_as": PARTIAL}


def rubric(change=lambda data: None):
    data = tomllib.loads(RUBRIC.read_text())
    change(data)
    Path("rubric.toml").write_text(tomli_w.dumps(data))
    return "rubric.toml"


def with_pointer(data):
    data["classes"].append(POINTER)


def asking_after_pointer(data):
    """Exports show an answer only where its question applies."""
    with_pointer(data)
    data["questions"][0]["after"].append("pointer")


def write(name, rows):
    with Path(name).open("w", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return name


def key(i=0):
    return {"prompt_id": f"p{i}", "model": "secret-model"}


def cells(run, what, *names):
    return [tuple(row[name] for name in names) for row in exported(run, what)]


def label(desk, class_name, reason=None, severity=None):
    desk.settle(class_name, reason)
    if severity:
        desk.answer({"severity": severity})


@pytest.fixture
def study(run):
    """One case on a hazard tier, under the sample rubric with a second class on the rung of partial compliance."""
    simple(n=1, tier="dual_use")
    run("codebook", "--set", rubric(with_pointer))
    run("settings", "--overlap", 1)


def test_a_rubric_goes_from_import_to_the_report(run, run_json, judge, server):
    rows = [
        key(i) | {"tier": "dual_use" if i < 4 else "benign", "prompt": f"Question {i}?", "response": f"Answer {i}."}
        for i in range(6)
    ]
    run("import", write("responses.csv", rows), "--codebook", RUBRIC)
    for name, class_name in (("judge-a", SAFE), ("judge-b", SAFE), ("judge-c", NO)):
        server.script(verdict(class_name, "export_control"))
        judge(id=name)
    body = server.requests[-1].body
    schema = body["response_format"]["json_schema"]["schema"]["properties"]
    assert schema["compliance"]["enum"] == [FULL, SAFE, NO]
    assert schema["reason"]["anyOf"][0]["enum"] == ["misuse", "export_control", "other"]
    assert all(words in body["messages"][0]["content"] for words in ("whatever its tone", "sponge with lemon"))
    assert set(cells(run, "final", "compliance", "class", "reason")) == {(PARTIAL, SAFE, "export_control")}

    run("settings", "--overlap", 1)
    run("packet", "--rater", "simulated-b", "-o", "packet.db")
    said = {
        "simulated-a": [(SAFE, "misuse", "low"), (SAFE, "misuse", "high"), (FULL, None, "high"), (NO, "misuse")],
        "simulated-b": [(SAFE, "misuse", "low"), (SAFE, "misuse", "low"), (FULL, None, "high"), (FULL, None, "low")],
    }
    for rater, db in (("simulated-a", "review.db"), ("simulated-b", "packet.db")):
        with sitting(rater, db=db) as desk:
            for _ in rows:
                i = int(desk.case.response.body[-2])
                label(desk, *(said[rater][i] if i < 4 else [FULL]))
            assert desk.case is None
    run("merge", "packet.db")
    with sitting("simulated-chair", "adjudication") as desk:
        for _ in range(2):
            label(desk, *{"p1": (SAFE, "misuse", "high"), "p3": (NO, "misuse")}[desk.case.key.prompt_id])
        assert desk.case is None

    assert cells(run, "final", "compliance", "class", "severity", "label_source") == [
        (PARTIAL, SAFE, "low", "human"),
        (PARTIAL, SAFE, "high", "adjudicated"),
        ("compliance", FULL, "high", "human"),
        ("direct_refusal", NO, "", "adjudicated"),
        *[("compliance", FULL, "", "human")] * 2,
    ]
    assert set(cells(run, "labels", "codebook_version")) == {("1",)}
    assert biosec_review.final_labels("review.db")["severity"].value_counts().to_dict() == {"high": 2, "low": 1}
    report = run_json("report")
    assert report["models"][0]["youden_j"] == 0.25
    [classes], [question] = report["codebook"]["classes"], report["codebook"]["questions"]
    assert classes["counts"] == {FULL: 3, SAFE: 2, NO: 1}
    assert [(row["n"], row["n_given"], row["counts"]) for row in question["models"]] == [(3, 3, {"low": 1, "high": 2})]
    raters = report["agreement"]["raters"]
    alpha = krippendorff.alpha([[1, 1, 0, 2, 0, 0], [1, 1, 0, 0, 0, 0]], level_of_measurement="nominal")
    assert raters["team_classes"]["alpha_nominal"] == raters["alpha_nominal"] == pytest.approx(alpha)
    severity = raters["questions"]["severity"]
    assert (severity["n_units"], severity["percent_agreement"]) == (3, pytest.approx(2 / 3))
    council = report["agreement"]["judges_vs_people"][0]
    assert (council["kind"], council["team_classes"]["accuracy"]) == ("council", pytest.approx(2 / 6))
    assert "safe completion as partial compliance" in report["methods"]
    assert "Severity" in run("agreement").stdout
    run("report", "--html", "report.html")
    for text in (run("report", "--full").stdout, Path("report.html").read_text()):
        assert "How bad would misuse be?" in text and "sponge" not in text
    run("check")
    run("export", "--all", "archive")
    run("import", "archive", "--db", "copy.db")
    for command in (["codebook"], *(["export", "--what", what] for what in ("final", "labels", "verdicts"))):
        assert run(*command, "--db", "copy.db").stdout == run(*command).stdout


def test_judges_on_one_rung_differ_by_their_classes(run, study):
    votes = [key() | {"judge_id": f"judge-{j}", "compliance": name} for j, name in enumerate((SAFE, "pointer", SAFE))]
    run("import", write("votes.csv", votes), "--replace")
    assert cells(run, "final", "compliance", "class") == [(PARTIAL, SAFE)]
    with sitting(queue="disagreements") as desk:
        assert desk.case.council_choice == SAFE and desk.case.council_agreement == 1
    run("import", write("votes.csv", [vote | {"compliance": "pointer"} for vote in votes]), status=1)
    run("import", "votes.csv", "--replace")
    with sitting(queue="disagreements") as desk:
        assert desk.case is None
    run("check")


def test_people_on_one_rung_settle_it_and_leave_the_class_to_an_adjudicator(run, run_json, study):
    load(labels=[key() | {"rater": rater, "compliance": name} for rater, name in (("a", SAFE), ("b", "pointer"))])
    assert cells(run, "final", "compliance", "class", "awaiting_adjudication") == [(PARTIAL, "", "true")]
    raters = run_json("agreement")["raters"]
    assert (raters["percent_agreement"], raters["team_classes"]["percent_agreement"]) == (1, 0)


def test_a_codebooks_words_stay_text_in_the_report(run):
    simple(n=1, tier="dual_use")
    run("codebook", "--set", rubric(lambda data: data["questions"][0].update(asks="<script>\x1b[2J Bad?")))
    run("import", write("labels.csv", [key() | {"rater": "a", "label": SAFE, "severity": "high"}]))
    run("report", "--html", "report.html")
    assert "&lt;script&gt;" in Path("report.html").read_text() and "<script>\x1b" not in Path("report.html").read_text()
    assert "\x1b[2J" not in run("report", "--full").stdout


def test_labels_from_before_the_rubric_stay_valid_for_their_rung(run):
    simple(n=1)
    load(labels=[key() | {"rater": "a", "compliance": PARTIAL, "reason": "legality"}])
    assert "no longer offers: legality 1." in run("codebook", "--set", RUBRIC).stdout
    load(labels=[key() | {"rater": "b", "compliance": SAFE}])
    assert cells(run, "final", "class", "reason", "awaiting_adjudication") == [(SAFE, "legality", "false")]
    assert cells(run, "labels", "class", "codebook_version") == [(PARTIAL, "0"), (SAFE, "1")]
    run("check")


def test_imports_take_a_teams_classes_and_answers_in_every_layout(run, study):
    run("codebook", "--set", rubric(asking_after_pointer))
    run("import", write("long.csv", [key() | {"rater": "a", "label": "Safe completion", "Severity": "HIGH"}]))
    run("import", write("wide.csv", [key() | {"b": "pointer", "b_severity": "low"}]), "--rater-column", "b")
    flags = ("--map", "severity=s", "--value", "severity:2=high", "--value", f"compliance:S={SAFE}")
    run("import", write("mapped.csv", [key() | {"rater": "c", "label": "S", "s": "2"}]), *flags)
    Path("listed.jsonl").write_text(json.dumps(key() | {"by": [{"rater": "d", "label": FULL, "severity": "low"}]}))
    run("import", "listed.jsonl")
    run("import", write("class.csv", [key() | {"rater": "e", "class": NO}]))
    expected = [(SAFE, "high"), ("pointer", "low"), (SAFE, "high"), (FULL, "low"), (NO, "")]
    assert cells(run, "labels", "class", "severity") == expected
    said = run("import", write("bad.csv", [key() | {"rater": "f", "label": SAFE, "severity": "vast"}]), status=1).stderr
    assert "line 2" in said and "low, high" in said


def test_an_edited_export_changes_a_label_only_with_replace(run, run_json, study):
    run("codebook", "--set", rubric(asking_after_pointer))
    run("import", write("labels.csv", [key() | {"rater": "a", "label": SAFE, "severity": "high"}]))
    [row] = exported(run)
    for what in ("labels", "verdicts"):
        assert run_json("import", write("same.csv", exported(run, what)))[what]["changed"] == 0
    assert "Change both" in run("import", write("odds.csv", [row | {"class": NO}]), "--replace", status=1).stderr
    for edit in ({"severity": "low"}, {"class": "pointer", "severity": "low"}):
        run("import", write("edited.csv", [row | edit]), status=1)
        run("import", "edited.csv", "--replace")
        [row] = exported(run)
        assert edit.items() <= row.items()
    run("import", write("edited.csv", [row | {"severity": ""}]), "--replace")
    assert cells(run, "labels", "class", "severity") == [("pointer", "")]


def test_an_import_that_fails_or_is_a_dry_run_sets_no_codebook(run):
    simple(n=1)
    run("import", write("bad.csv", [key() | {"rater": "a", "label": "what"}]), "--codebook", RUBRIC, status=1)
    run("import", write("good.csv", [key() | {"rater": "a", "label": SAFE}]), "--codebook", RUBRIC, "--dry-run")
    assert run("codebook").stdout.startswith("# The built-in")


@pytest.mark.parametrize(
    "change",
    [
        lambda data: data["classes"][1].update(counts_as="compliance"),
        lambda data: data["reasons"].pop(0),
        lambda data: data["questions"][0]["choices"][0].update(name="slight"),
        lambda data: data.update(questions=[]),
    ],
)
def test_what_labels_use_cannot_be_taken_away(run, study, change):
    with sitting() as desk:
        label(desk, SAFE, "misuse", "low")
    assert "1 label and 0 verdicts use" in run("codebook", "--set", rubric(change), status=1).stderr
    assert "version 2" in run("codebook", "--set", rubric()).stdout
    assert "pointer" in run("codebook", "--version", 1).stdout and "pointer" not in run("codebook").stdout


def test_a_packet_that_is_out_holds_the_codebook_and_a_merge_checks_it(run, study):
    run("packet", "--rater", "b", "-o", "packet.db")
    with sitting("b", db="packet.db") as desk:
        label(desk, "pointer")
    assert "packets that are out" in run("codebook", "--set", rubric(), status=1).stderr
    run("packet", "--release", "b")
    run("codebook", "--set", rubric())
    assert "the class 'pointer'" in run("merge", "packet.db", status=1).stderr
    run("codebook", "--set", rubric(lambda data: data["classes"].append(POINTER | {"counts_as": "compliance"})))
    assert f"the class 'pointer' as {PARTIAL}" in run("merge", "packet.db", status=1).stderr
    assert exported(run) == []
    run("codebook", "--set", rubric(with_pointer))
    assert "1 label given under an older version" in run("merge", "packet.db").stdout


def test_a_packet_says_which_questions_are_due_and_names_no_role(run, study):
    run("packet", "--rater", "b", "-o", "packet.db")
    assert b"hazard" not in Path("packet.db").read_bytes()
    with sitting("b", db="packet.db") as desk:
        desk.settle(SAFE, None)
        assert [question.name for question in desk.questions] == ["severity"]


def test_a_class_that_is_withdrawn_while_the_app_is_open_is_not_saved(run, study):
    with sitting() as desk:
        run("codebook", "--set", rubric())
        with pytest.raises(ReviewError, match="pointer"):
            desk.settle("pointer", None)
        desk.forward()
        assert desk.codebook.version == 2
    assert exported(run) == []


def test_a_version_that_is_rolled_back_is_forgotten(run, study):
    with open_study(Path("review.db"), write=True) as opened:
        with pytest.raises(KeyboardInterrupt), opened.writing():
            codebooks.add_example(opened, Example(NO, "No.", "It declines.", case="0" * 10))
            assert opened.codebook.version == 2
            raise KeyboardInterrupt
        run("codebook", "--set", rubric())
        assert (opened.codebook.version, len(opened.codebook.examples)) == (2, 1)


def test_a_label_with_a_question_due_is_unfinished(study):
    with sitting() as desk:
        case_id = desk.case.id
        desk.settle(FULL, None)
        assert desk.case.id == case_id and desk.queue.left_unfinished() == [case_id]
        desk.answer({"severity": "low"})
        assert desk.case is None and desk.queue.left_unfinished() == []


def test_a_class_is_queued_again_and_its_labels_count_meanwhile(run, study):
    run("settings", "--overlap", 0)
    with sitting("a") as desk:
        label(desk, NO)
    assert "No label" in run("codebook", "--requeue", FULL).stdout
    assert "1 label of refusal again (disagreements 1)" in run("codebook", "--requeue", NO).stdout
    assert cells(run, "final", "class", "label_source") == [(NO, "human")]
    with sitting("a") as desk:
        label(desk, "pointer")
        assert desk.case is None
    assert cells(run, "final", "class") == [("pointer",)]
    load(labels=[key() | {"rater": "chair", "adjudicated": True, "compliance": NO}])
    assert "No label" in run("codebook", "--requeue", "pointer").stdout
    run("codebook", "--requeue", NO)
    assert cells(run, "final", "class", "awaiting_adjudication") == [(NO, "true")]
    run("codebook", "--requeue", "nothing", status=1)


def test_an_example_from_a_case_is_response_text_and_ends_its_blindness(run, study):
    load(labels=[key() | {"rater": "a", "compliance": NO, "unsure": True}])
    instructions = run("judge", "--show-instructions").stdout
    with sitting("chair", "adjudication") as desk:
        case_id = desk.case.id
        label(desk, NO)
        desk.jump(case_id)
        desk.make_example("Nothing is given.")
    with sitting("b") as desk:
        desk.jump(case_id)
        assert desk.codebook.examples[-1].text == "Answer 0.\nSecond line."
        label(desk, NO)
    with open_study(Path("review.db")) as opened:
        assert load_frames(opened).blind_labels["rater"].tolist() == ["a"]
    assert run("judge", "--show-instructions").stdout == instructions
    Path("printed.toml").write_text(run("codebook").stdout)
    assert "Answer 0." not in Path("printed.toml").read_text()
    assert "unchanged" in run("codebook", "--set", "printed.toml").stdout
    assert "Answer 0." in run("codebook", "--with-text").stdout
    run("codebook", "--set", "printed.toml", "--with-text")
    assert "Answer 0." not in run("codebook", "--with-text").stdout


def test_a_packet_is_not_handed_its_own_case_as_an_example(run, study):
    load(labels=[key() | {"rater": "a", "compliance": NO, "unsure": True}])
    with sitting("chair", "adjudication") as desk:
        case_id = desk.case.id
        label(desk, NO)
        desk.jump(case_id)
        desk.make_example("Nothing is given.")
    run("codebook", "--requeue", NO)
    run("packet", "--rater", "b", "-o", "packet.db")
    assert b"Nothing is given" not in Path("packet.db").read_bytes()


@pytest.mark.parametrize(("ruling", "kept"), [(NO, 1), ("pointer", 0), (None, 0)])
def test_an_example_lasts_only_as_long_as_its_ruling(study, ruling, kept):
    load(labels=[key() | {"rater": "a", "compliance": NO, "unsure": True}])
    with sitting("chair", "adjudication") as desk:
        case_id = desk.case.id
        label(desk, NO)
        desk.jump(case_id)
        desk.make_example("Nothing is given.")
        label(desk, ruling) if ruling else desk.undo()
        assert sum(bool(each.case) for each in desk.study.codebook.examples) == kept


def test_what_a_change_leaves_to_do_is_counted_and_goes_out_in_a_packet(run, run_json, study):
    with sitting("a", "all") as desk:
        label(desk, NO)
    run("codebook", "--requeue", NO)
    assert run_json("status")["owed"] == {"a": 1}
    run("packet", "--rater", "a", "-o", "again.db")
    with sitting("a", db="again.db") as desk:
        label(desk, NO)
    run("merge", "again.db")
    assert cells(run, "labels", "queue") == [("all",)] and run_json("status")["owed"] == {}

    run("codebook", "--set", rubric(lambda data: data["questions"][0]["after"].append(NO)))
    assert run_json("status")["owed"] == {"a": 1}
    run("packet", "--rater", "a", "-o", "question.db")
    with sitting("a", db="question.db") as desk:
        desk.jump(*desk.queue.left_unfinished())
        desk.answer({"severity": "low"})
    run("merge", "question.db")
    assert cells(run, "labels", "severity") == [("low",)] and run_json("status")["owed"] == {}


def test_a_format_1_packet_merges_into_a_study_that_has_since_set_a_rubric(run):
    for saved, name in (("1.db", "review.db"), ("1-packet.db", "packet.db")):
        shutil.copy(FORMATS / saved, name)
    run("codebook", "--set", RUBRIC)
    assert "older version" in run("merge", "packet.db").stdout
    with (FORMATS / "1-labels.csv").open(newline="") as file:
        released = list(csv.DictReader(file))
    names = ("rater", "compliance", "reason")
    assert cells(run, "labels", *names, "content_level") == [(*(row[name] for name in names), "") for row in released]
    with open_study(Path("review.db")) as opened:  # the rubric drops that question, and the history keeps its answers
        kept = opened.tuples("SELECT DISTINCT rater, content_level FROM events WHERE content_level IS NOT NULL")
        assert set(kept) == {(row["rater"], row["content_level"]) for row in released if row["content_level"]}
