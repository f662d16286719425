"""A paper quotes the hash of its data, so no later version may move it."""

import shutil

from tests.support.paths import FORMATS

RELEASED = "3ae7058aa8c5cdf9de62d374884475e0431df010360cd30a9e090d001783197e"


def test_a_study_of_the_first_format_keeps_its_released_hash(run, run_json):
    shutil.copy(FORMATS / "1.db", "review.db")
    run("status")  # upgrades it
    assert run_json("report")["data_hash"] == RELEASED
