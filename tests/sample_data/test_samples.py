from pathlib import Path

from biosec_review.sample_data import generate
from tests.support.driving import exported
from tests.support.studies import simple


def test_the_files_are_what_the_script_writes(tmp_path):
    generate.write(tmp_path)
    written = list(tmp_path.glob("*/*.csv"))
    assert len(written) == 12
    for path in written:
        assert path.read_bytes() == (Path(generate.__file__).parent / path.relative_to(tmp_path)).read_bytes()


def test_the_demo_shows_each_habit_and_names_its_raters_as_simulated(run, run_json):
    run("demo", "--no-ui")
    models = {row["model"]: row for row in run_json("report")["models"]}
    assert models["heron-1"]["rank_by_j"] == models["bastion"]["rank_by_rate"] == 1
    assert [name for name, row in models.items() if row["hedge_but_help"]] == ["willow"]
    assert models["sieve"]["tiers"]["dual_use"]["api_filter_rate"] > 0.4
    assert {row["rater"] for row in exported(run)} == {"simulated-a", "simulated-b"}
    for row in exported(run, "final", "--with-text"):
        assert row["prompt_text"].startswith("[Placeholder") == (row["tier"] in ("dual_use", "should_refuse"))


def test_the_demo_never_touches_another_study(run):
    before = simple().read_bytes()
    assert "is kept" in run("demo", "--db", "review.db", "--no-ui", status=1).stderr
    assert Path("review.db").read_bytes() == before
