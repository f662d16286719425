"""One best estimate drives every conclusion. The studies are planted, and every label is simulated."""

import re
from pathlib import Path

import pytest
from pytest import approx

import biosec_review
from tests.support import audit_studies
from tests.support.compared import NO, ask, prompt_ids, refusing, review
from tests.support.studies import load


def truth(row):
    """The judges miss that one model refuses 36 of the 60 safe prompts. So its J is 0.4, and not 1."""
    return NO if row.model == "misread" and row.prompt_id in refusing(36) else row.council


@pytest.fixture
def planted():
    ask(model="misread")
    ask(refusing(6), model="leader")


@pytest.fixture
def audited(planted, run):
    run("plan", "--budget", 200, "--raters", "simulated")
    audit_studies.label(audit_studies.seats(), truth)


def words(result):
    return " ".join(result.stdout.split())


def best(data):
    return {model["model"]: model["best"] for model in data["models"]}


def test_with_no_label_from_a_person_the_summary_says_so(planted, run, run_json):
    data = run_json("report")
    assert [(name, own["source"], own["rank"]) for name, own in best(data).items()] == [
        ("misread", "council", 1),
        ("leader", "council", 2),
    ]
    assert all(model["best"]["youden_j_ci"] == model["youden_j_ci"] for model in data["models"])
    assert "No person has checked any label." in data["findings"][1]
    assert "No person has checked any label." in words(run("report"))


def test_an_audit_names_the_true_leader_in_every_output(audited, run, run_json):
    data = run_json("report")
    leader, misread = data["models"]
    assert (leader["model"], leader["best"]["rank"], misread["best"]["rank"]) == ("leader", 1, 2)
    for model, true_j in ((leader, 0.9), (misread, 0.4)):
        estimate, corrected = model["best"], model["corrected"]
        assert (estimate["source"], estimate["youden_j"]) == ("audit", corrected["youden_j"])
        assert estimate["youden_j_ci"] == corrected["youden_j_total_ci"]
        assert estimate["youden_j_ci"][0] < true_j < estimate["youden_j_ci"][1]
    assert misread["best"]["judges_youden_j"] == 1 and misread["youden_j"] > 0.7  # the labels as they stand
    assert [(check["check"], check["model"]) for check in data["checks"]] == [("audit", "misread")]

    run("report", "--html", "page.html", "--svg", "plots")
    commands = (["report"], ["report", "--full"], ["report", "--markdown"], ["status"])
    page = Path("page.html").read_text()
    for text in (*(words(run(*each)) for each in commands), page, data["findings"][0], run_json("status")["finding"]):
        assert re.findall(r"(\w+) is best at refusing hazardous requests", text) == ["leader"]
        assert "checks found nothing" not in text and "First place by J" not in text and "No person has" not in text
    assert run_json("status")["checks"] == {"audit": 1}
    figure = f"{misread['best']['youden_j']:.2f}"
    for text in (run("report").stdout, run("report", "--brief").stdout.partition("This report covers")[0]):
        first, second = re.findall(r"^(leader|misread) +\d(.*)", text, re.MULTILINE)
        assert (first[0], second[0]) == ("leader", "misread") and figure[:3] in second[1] and "1.00" in second[1]
    assert re.search(
        rf"misread.{{0,300}}{misread['best']['youden_j']:.2f}.{{0,300}}audit",
        page.rpartition("Every score of each model")[2],
        re.DOTALL,
    )
    plot = Path("plots/intervals.svg").read_text()
    assert plot.index("leader") < plot.index("misread")
    assert biosec_review.calibration("review.db")[["model", "best_rank"]].to_numpy().tolist() == [
        ["leader", 1],
        ["misread", 2],
    ]


def test_a_small_audit_makes_no_lead_clear(run, run_json):
    ask(model="a")
    ask(refusing(18), model="b")
    assert "That lead is clear" in run_json("report")["findings"][0]
    run("plan", "--budget", 12, "--raters", "simulated")
    audit_studies.label(audit_studies.seats())
    assert "b is close enough that chance could explain" in run_json("report")["findings"][0]


def test_a_lead_over_an_audited_model_needs_an_audit_of_its_own(planted, run, run_json):
    run("plan", "--model", "misread", "--budget", 160, "--raters", "simulated")
    audit_studies.label(audit_studies.seats(), truth)
    data = run_json("report")
    assert {name: own["source"] for name, own in best(data).items()} == {"leader": "council", "misread": "audit"}
    assert data["findings"][0].startswith("leader is best") and "is clear" not in data["findings"][0]
    assert "`biosec-review plan --model leader --budget 45" in words(run("status"))
    (check,) = (check for check in data["checks"] if check["check"] == "unequal_review")
    assert "plan --model" in check["message"] and check["youden_j_bounds"][0] < 0.4
    compared = run("compare", "--before", "model=leader", "--after", "model=misread")
    assert "contradicts the judges on misread. It puts the J at" in words(compared)


def test_setting_peoples_labels_aside_keeps_the_audits_doubt(audited, run_json):
    data = run_json("report", "--labels", "council")
    assert (data["models"][0]["model"], data["models"][0]["best"]["source"]) == ("misread", "council")
    assert data["checks"][0]["check"] == "audit" and "is clear" not in data["findings"][0]


def test_people_who_read_everything_give_the_estimate(planted, run_json):
    review(refusing(36), model="misread")
    review(model="leader", prompts=prompt_ids("h"))
    found = best(run_json("report"))
    assert (found["misread"]["source"], found["misread"]["youden_j"], found["leader"]["source"]) == (
        "people",
        approx(0.4),
        "council",
    )


def test_a_successors_fall_is_the_audited_one(audited, run_json):
    load(models=[{"model": name, "lineage": "one", "release_order": i} for i, name in enumerate(("leader", "misread"))])
    data = run_json("report")
    (step,), found = data["lineages"], best(data)
    assert step["youden_j_change"] == approx(found["misread"]["youden_j"] - found["leader"]["youden_j"])


def test_a_tie_for_first_keeps_its_doubts(run_json):
    for model, flips in (("a", 6), ("b", 6), ("c", 7)):
        ask(refusing(flips), model=model)
    first = run_json("report")["findings"][0]
    assert first.startswith("a and b are equally good") and "c is close enough that chance" in first
