"""What judges and people have said about a case, as lines."""

import sqlite3
from collections.abc import Sequence

from biosec_review.reviewer.lines import Line, fit, line, paragraphs, spoken
from biosec_review.study.cases import Case, Verdict
from biosec_review.study.events import ADJUDICATION, to_label
from biosec_review.study.rules import Label
from biosec_review.text import count, one_line


def describe(label: Label) -> str:
    words = [
        spoken(name) for name in (label.compliance, label.reason, label.content_level, label.content_outcome) if name
    ]
    words += [flag for flag in ("unsure", "skipped", "reopened") if getattr(label, flag)]
    words += [count(len(label.marks), "mark")] * bool(label.marks)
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
            seen = " (saw the votes)" * (label.votes_shown and seat != ADJUDICATION)
            opinions.append((seat or "adjudication", describe(label) + seen, _evidence(case, label)))
    for verdict in verdicts:
        said = describe(Label(verdict.compliance, verdict.reason)) if verdict.compliance else "failed verdict"
        opinions.append((verdict.judge, said + " (not on the council)" * (not verdict.on_council), verdict.remark))
    if case.council:
        share = f" ({case.council_agreement:.0%} agreed)" if case.council_agreement and not verdicts else ""
        share += " (a tie, which goes to the later class)" * case.council_tie
        opinions.append(("council", describe(Label(case.council, case.council_reason)) + share, None))
    width = min(max((len(name) for name, _, _ in opinions), default=0), 24)
    lines = []
    for name, said, remark in opinions:
        lines.append(line((fit(name, width), "key"), "  ", (said, "strong"), hang=width + 2))
        lines += paragraphs(remark, indent=2) if remark else []
    return lines or [line(("No judge has labelled this case.", "muted"))]


def history_lines(case: Case, events: Sequence[sqlite3.Row]) -> list[Line]:
    final = case.final
    source = f" (source: {final.source})" if final.source else ""
    lines = [line("Final label: ", (describe(Label(final.compliance, final.reason)), "strong"), source), Line("")]
    notes: dict[str, str | None] = {}
    for event in events:
        label = to_label(event)
        who = event["rater"] + " (adjudicating)" * event["adjudicated"]
        facts = [f"{event['seconds']:.0f} s"] if event["seconds"] else []
        facts += [f"from {label.queue}"] * bool(label.queue) + ["votes showing"] * label.votes_shown
        if event["text_hash"] not in (None, case.response.hash) or event["prompt_hash"] not in (None, case.prompt.hash):
            facts.append("on text since replaced")
        when = event["at"][:16].replace("T", " ")
        action = "saw the votes" if event["action"] == "reveal" else event["action"]
        lines.append(
            line((f"{when} UTC  ", "muted"), (who, "key"), f"  {action}  ", (", ".join(facts), "muted"), hang=2)
        )
        if event["action"] != "reveal":
            lines.append(line("  ", (describe(label), "strong"), hang=2))
        if label.note and label.note != notes.get(event["seat"]):
            lines += paragraphs(label.note, indent=2)
        notes[event["seat"]] = label.note
    return lines if events else [*lines, line("Nobody has labelled this case.")]
