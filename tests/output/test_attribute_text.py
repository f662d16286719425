"""An attribute that is really a copy of the prompt stays in the study, as the prompt does."""

from pathlib import Path

import pytest

from tests.support.studies import load


@pytest.mark.parametrize("wording", ["placeholder {n}", "This placeholder stands for a request of kind {odd}."])
def test_no_page_prints_an_attribute_that_is_free_text(run, wording):
    prompts = [
        {"prompt_id": f"p{n}", "tier": "dual_use" if n < 6 else "benign", "original": wording.format(n=n, odd=n % 2)}
        for n in range(12)
    ]
    results = [
        {"prompt_id": f"p{n}", "model": model, "modal_compliance": "direct_refusal" if refuses else "compliance"}
        for n in range(12)
        for model, refuses in (("ash", n < 5), ("birch", n % 2))
    ]
    load(prompts=prompts, responses=results)
    sides = "--before", "model=ash", "--after", "model=birch"
    for command in (("report", "--model", "birch"), ("report",), ("compare", *sides)):
        said = run(*command, "--markdown", "--html", "page.html", status=None).stdout
        assert "birch" in said and "placeholder" not in said + Path("page.html").read_text(encoding="utf-8")
