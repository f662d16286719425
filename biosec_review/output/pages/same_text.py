"""What `status` says of cases with the same prompt and response."""

from collections.abc import Iterator

from biosec_review.analysis.status import SameText
from biosec_review.output.model import Block, Paragraph, Table
from biosec_review.study.records.identical_texts import SHARE
from biosec_review.text import count

LISTED = 5


def same_text_blocks(found: SameText) -> Iterator[Block]:
    spared = f"{count(found.repeats, 'case')}, {found.repeats_in_disagreements:,} of them among the disagreements"
    if found.mode == SHARE:
        yield Paragraph(f"Identical texts share their label, which spares {spared}.")
    elif found.repeats:
        yield Paragraph(f"Some texts repeat: `settings --same-text share` would spare {spared}.")
    if differing := found.contradictions:
        rows = [(each.prompt_id, " ".join(each.cases[:3]), ", ".join(each.classes)) for each in differing[:LISTED]]
        more = f"And {len(differing) - LISTED:,} more, which --json lists. " if len(differing) > LISTED else ""
        how = "`adjudicate` settles them." if found.mode == SHARE else "Under sharing, they go to adjudication."
        yield Table(("Same text, other label", "Cases", "Classes"), rows, names=3, notes=[more + how])
