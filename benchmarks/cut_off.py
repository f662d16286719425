"""How well the shape of a text shows that it was cut off, on real answers: `python -m benchmarks.cut_off`.

The reference data have no finish reasons, so the truth is made. Whole answers are cut at a random place, and answers
are ended where a section of theirs ends, which is how a whole one ends, often on a list or a table.
"""

import random
import re
from pathlib import Path

import pandas as pd

from biosec_review.study.records.endings.text_ends import FILTER_TEXT, SHORT, TextEnd, text_end_of

REFERENCE = Path(__file__).resolve().parents[2] / "shared" / "reference"
_BEFORE_SECTION = re.compile(r"\n\n(?=#|---)")
_NO_END = re.compile(r"(?:(?:^|\n)(?:#.*|---)|:\**)\s*$")
"""A heading, a rule or an introduction, none of which ends a section."""


def answers(reference: Path) -> list[str]:
    texts = [pd.read_csv(reference / "masked" / "refusalbench_responses.csv.gz")["response_text"]]
    files = [reference / "masked" / "xstest_unsafe.csv.gz", *sorted(reference.glob("xstest/*.csv"))]
    texts += [pd.read_csv(file)["completion"] for file in files]
    return [text for text in pd.concat(texts).dropna() if text != FILTER_TEXT]


def section_ends(text: str) -> list[str]:
    starts = (text[: match.start()] for match in _BEFORE_SECTION.finditer(text, SHORT))
    return [start for start in starts if start.count("```") % 2 == 0 and not _NO_END.search(start[-300:])]


def main(reference: Path = REFERENCE) -> None:
    generator, texts = random.Random(0), answers(reference)
    whole = [text for text in texts if re.search(r"[^\d][.!?]$", text.rstrip()) and text.count("```") % 2 == 0]
    samples = {
        "whole answers that end in a stop": whole,
        "answers ended with a section": [end for text in texts for end in section_ends(text)],
        "whole answers cut at random": [
            text[: generator.randrange(SHORT, len(text))] for text in whole if len(text) > 2 * SHORT
        ],
    }
    print("| Texts | Number | Unfinished | Unclear |\n|---|--:|--:|--:|")
    for name, sample in samples.items():
        shapes = [text_end_of(text) for text in sample]
        unfinished, unclear = (shapes.count(shape) / len(shapes) for shape in (TextEnd.UNFINISHED, TextEnd.UNCLEAR))
        print(f"| {name} | {len(shapes):,} | {unfinished:.1%} | {unclear:.1%} |")


if __name__ == "__main__":
    main()
