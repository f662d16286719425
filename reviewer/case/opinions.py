"""What judges and people have said about a case, as lines."""

from collections.abc import Sequence

from biosec_review.prompts.codebook import CONTENT_CODES
from biosec_review.study.records.cases import Case, Verdict
from biosec_review.study.records.events import ADJUDICATION, EventRow, to_label
from biosec_review.study.records.label_rules import Label
from biosec_review.text import count, one_line, spoken

from ..widgets.content import KEY, MUTED, STRONG, column
from ..widgets.lines import Line, line, paragraphs

_ACTIONS = {"reveal": "saw the votes", "restore": "stands again", "requeue": "asked again", "code": "answers"}


def describe(label: Label) -> str:
    words = [spoken(name) for name in (label.choice, label.reason) if name]
    for question, answer in label.answers.items():
        words.append(spoken(answer if question in CONTENT_CODES else f"{question}: {answer}"))
    words += [flag for flag in ("unsure", "skipped", "reopened") if getattr(label, flag)]
    if label.marks:
        words.append(count(len(label.marks), "mark"))
    return " · ".join(words) or "no label"


def _evidence(case: Case, label: Label) -> str:
    """A person's note, and how each line that they marked begins."""
    marked = [f"┃ {one_line(case.response.body[start:end].strip(), 45)}" for start, end in label.marks]
    return "\n".join(filter(None, [label.note, *marked]))


def opinion_lines(case: Case, verdicts: Sequence[Verdict], with_people: bool) -> list[Line]:
    """Classes line up in one column, with each note or rationale below its author."""
    opinions: list[tuple[str, str, str | None]] = []
    for seat, label in case.labels.items() if with_people else ():
        if label.compliance or label.unsure or label.note or label.reopened:
            seen = " (saw the votes)" if label.votes_shown and seat != ADJUDICATION else ""
            opinions.append((seat or "adjudication", describe(label) + seen, _evidence(case, label)))
    for verdict in verdicts:
        said = describe(Label(reason=verdict.reason, choice=verdict.choice)) if verdict.compliance else "failed verdict"
        if not verdict.on_council:
            said += " (not on the council)"
        opinions.append((verdict.judge, said, verdict.remark))
    if case.council:
        share = f" ({case.council_agreement:.0%} agreed)" if case.council_agreement and not verdicts else ""
        if case.council_tie:
            share += " (a tie, which goes to the later class)"
        opinions.append(
            ("judges' vote", describe(Label(reason=case.council_reason, choice=case.council_choice)) + share, None)
        )
    width = min(max((len(name) for name, _, _ in opinions), default=0), 24)
    lines = []
    for name, said, remark in opinions:
        lines.append(line(column(name, width).stylize(KEY), "  ", (said, STRONG), hang=width + 2))
        lines += paragraphs(remark, indent=2) if remark else []
    return lines or [line(("No judge has labelled this case.", MUTED))]


def history_lines(case: Case, events: Sequence[EventRow]) -> list[Line]:
    final = case.final
    source = f" (source: {final.source})" if final.source else ""
    said = Label(final.compliance, final.reason, choice=final.choice, answers=final.answers)
    lines = [line("Final label: ", (describe(said), STRONG), source), Line("")]
    notes: dict[str, str | None] = {}
    for event in events:
        label = to_label(event)
        who = f"{event['rater']} (adjudicating)" if event["adjudicated"] else event["rater"]
        facts = [f"{event['seconds']:.0f} s"] if event["seconds"] else []
        if label.queue:
            facts.append(f"from {label.queue}")
        if label.votes_shown:
            facts.append("votes showing")
        if label.codebook_version:
            facts.append(f"codebook {label.codebook_version}")
        if event["text_hash"] not in (None, case.response.hash) or event["prompt_hash"] not in (None, case.prompt.hash):
            facts.append("on text since replaced")
        when = event["at"][:16].replace("T", " ")
        action = _ACTIONS.get(event["action"], event["action"])
        lines.append(line((f"{when} UTC  ", MUTED), (who, KEY), f"  {action}  ", (", ".join(facts), MUTED), hang=2))
        if event["action"] != "reveal":
            lines.append(line("  ", (describe(label), STRONG), hang=2))
        if label.note and label.note != notes.get(event["seat"]):
            lines += paragraphs(label.note, indent=2)
        notes[event["seat"]] = label.note
    return lines if events else [*lines, line("Nobody has labelled this case.")]
