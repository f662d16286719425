from pathlib import Path

import click

from biosec_review.cli.common import db_option
from biosec_review.study.merge import merge_files
from biosec_review.study.practice import Score
from biosec_review.text import count, one_line


@click.command("merge")
@click.argument("files", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option("--keep-stale", is_flag=True, help="Where a text has changed, keep its labels as stale and go on.")
@db_option
def command(files: tuple[Path, ...], keep_stale: bool, db: Path) -> None:
    """Take the labels of packets, their pages or other studies into this study."""
    for merged in merge_files(db, files, keep_stale):
        outcome = "merged" if merged.new_events else "nothing new"
        parts = [count(merged.labels, "label"), f"copied to the new study {db}" if merged.copied else outcome]
        if merged.practice and not merged.labels:
            parts = ["practice only"]
        if merged.changed_text:
            parts.append(f"{count(merged.changed_text, 'case')} with changed text, stale and in need of a new label")
        if merged.older:
            parts.append(f"{merged.older:,} given under an older version of the codebook")
        if merged.foreign:
            parts.append(f"{merged.foreign:,} given under a codebook that is not this study's")
        if merged.unlabelled:
            parts.append(f"{count(merged.unlabelled, 'case')} not labelled and no longer reserved")
        if merged.still_out:
            release = f"`packet --release {merged.packet}` frees them"
            parts.append(f"{count(merged.still_out, 'case')} not labelled and still reserved ({release})")
        click.echo(one_line(f"{merged.file}: {', '.join(parts)}."))
        if merged.practice:
            click.echo(f"  {_practice(merged.practice)}")


def _practice(attempts: list[Score]) -> str:
    if not attempts[0].asked:
        return "Its practice cannot be scored: this copy of the study is older than the page."
    scores = [
        f"{each.right} of {each.asked} right" if each.answered == each.asked else f"stopped after {each.answered}"
        for each in attempts
    ]
    return f"Practice {'passed' if any(each.passed for each in attempts) else 'not passed'}: {', then '.join(scores)}."
