import re
import runpy
import subprocess
import sys

from biosec_review.cli.main import cli
from tests.support.paths import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def test_generated_pages_are_current():
    for name, text in runpy.run_path(str(ROOT / "docs" / "generate.py"))["pages"]().items():
        assert (ROOT / "docs" / "reference" / name).read_text(encoding="utf-8") == text, "run `python docs/generate.py`"


def test_help_gives_every_command_a_stage(run):
    listed = re.findall(r"^  ([a-z]+)  ", run("--help").stdout, re.MULTILINE)
    assert sorted(listed) == cli.list_commands(None)


def anchors(page):
    """As GitHub makes them from headings."""
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_links_lead_to_a_file_and_its_heading():
    broken = []
    for page in [*PAGES, ROOT / "CHANGELOG.md"]:
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name} links to {path}#{anchor}")
    assert broken == []


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text(encoding="utf-8")
    assert [page for page in PAGES[1:] if f"({page.relative_to(ROOT)})" not in readme] == []


def test_the_app_and_the_quick_commands_load_no_slow_library(run, demo_study):
    code = (
        "import sys; from biosec_review.cli.main import cli; import biosec_review.reviewer.app\n"
        "for command in ('status', 'export -o final.csv', '--help'):\n"
        "    cli.main(command.split(), standalone_mode=False)\n"
        "print('loaded:', sorted({'pandas', 'scipy', 'statsmodels', 'sqlite_utils', 'matplotlib'} & set(sys.modules)))"
    )
    assert (
        "loaded: []" in subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    )
