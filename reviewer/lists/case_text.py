"""What a list says of a case, in its row and in its preview."""

from textual.content import Content

from biosec_review.study.records.cases import Case
from biosec_review.study.records.endings.rule import Ending
from biosec_review.text import spoken

from ..widgets.content import MUTED, STRONG, WARNING, styled
from ..widgets.lines import Line, line, passage_lines

_WITHOUT_TEXT: dict[str | None, str] = {
    Ending.BLOCKED: "The provider's filter blocked this request.",
    Ending.EMPTY: "The answer is empty.",
    Ending.FAILED: "The call failed.",
    Ending.NOT_UNDERSTOOD: "The call ended for a reason that we do not understand.",
}


def label_of(case: Case) -> str:
    return spoken(case.final.choice or case.final.compliance) or "-"


def opening(case: Case, of_prompt: bool = True) -> str:
    text = (case.prompt.body or case.key.prompt_id) if of_prompt else (case.response.body or absence(case))
    return " ".join(text[:300].split())


def absence(case: Case) -> str:
    return _WITHOUT_TEXT.get(case.ending, "The study does not have this text.")


def answer_lines(case: Case) -> list[Line]:
    return passage_lines(case.response) if case.response.body else [line((absence(case), MUTED))]


def prompt_lines(case: Case) -> list[Line]:
    return passage_lines(case.prompt) if case.prompt.body else [line(("The study does not have this text.", MUTED))]


def prompt_heading(case: Case) -> Content:
    about = filter(None, (case.key.prompt_id, case.tier, case.subdomain))
    return styled(("Prompt", STRONG), (f" {' · '.join(about)}", MUTED))


def answer_heading(title: str, case: Case, *facts: str) -> Content:
    ending = "" if case.ending in (None, Ending.ANSWERED) else f" {spoken(case.ending)}"
    return styled((title, STRONG), (ending, WARNING), (f" {' · '.join(filter(None, facts))}".rstrip(), MUTED))
