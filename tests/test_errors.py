import pytest

from biosec_review.errors import AdvisedError, ReviewError


@pytest.mark.parametrize(
    ("message", "in_app"),
    [
        ("the study has no run 'x'.", "The study has no run 'x'."),
        ("answers.csv is a folder.", "answers.csv is a folder."),
        ("ann is excluded.", "ann is excluded."),
    ],
)
def test_the_app_starts_an_error_with_a_capital_but_changes_no_name(message, in_app):
    assert (str(ReviewError(message)), ReviewError(message).in_app) == (message, in_app)
    assert AdvisedError(message, in_shell="Give --db.", in_app="Open it.").in_app == f"{in_app} Open it."
