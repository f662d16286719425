"""A judge's mistakes. Texts, rationales and notes appear only where they are asked for."""

import shlex
from collections.abc import Iterator, Mapping

from biosec_review.analysis.mistakes import ShownMistake
from biosec_review.figures import Cell, Footnote, p_value, percent, points, whole
from biosec_review.metrics.core.estimate import Estimate
from biosec_review.metrics.raters.judge_mistakes import Against, Choice, HeldOutAccuracy, Mistakes, Paired
from biosec_review.output.model import Block, Cells, Finding, Section, Table, tabulate
from biosec_review.study.records.cases import Verdict
from biosec_review.study.records.identity import case_name
from biosec_review.study.work.selection import Selection
from biosec_review.text import count

_ABOUT_REFUSAL = Footnote(" *", "One says refusal, and the other does not.")
_NAMED = 2
"""Cases named for each kind, in the short form."""
_LEFT_OUT = {
    "examples": "are worked examples",
    "same_text": "repeat a text that is counted",
    "no_verdict": "lack this judge's verdict",
}


def mistakes_page(result: Mistakes, cases: Mapping[int, ShownMistake], *, full: bool, with_text: bool) -> Section:
    left_out = "; ".join(f"{n:,} {_LEFT_OUT[name]}" for name, n in result.left_out.items() if n)
    blocks = [_shown(result, cases), _held_out(result), left_out and f"Labelled cases left out: {left_out}."]
    if full or with_text:
        for title, ids in result.groups.items():
            listed = [cases[case_id] for case_id in ids]
            inside: list[Block] = (
                [_texts(result, each) for each in listed] if with_text else [_case_table(listed, result)]
            )
            blocks.append(Section(f"{title} ({len(ids):,})", inside))
    elif cases:
        blocks.append(Finding("", "--full lists the cases, and --open shows them with rationales and notes."))
    return Section(f"Mistakes of {result.judge}", blocks)


def _shown(result: Mistakes, cases: Mapping[int, ShownMistake]) -> Block:
    def cells(row: tuple[str, Cell, list[int]]) -> Cells:
        people, judge, ids = row
        names = list(dict.fromkeys(cases[case_id].case.key.prompt_id for case_id in ids))
        prompts = ", ".join(names[:_NAMED]) + (", …" if len(names) > _NAMED else "")
        return {"people": people, "judge": judge, "prompts": prompts, "cases": whole(len(ids))}

    wrong = sum(len(kind.cases) for kind in result.kinds)
    caption = f"Shown half, to tune on: {count(wrong, 'mistake')} in {count(result.n_shown, 'case')}."
    if against := result.against:
        caption += f" Against {against.judge}: {len(against.fixed):,} fixed, {len(against.broken):,} broken."
    rows = [
        (kind.people, Cell(kind.judge).marked(_ABOUT_REFUSAL, kind.about_refusal), kind.cases) for kind in result.kinds
    ]
    if result.failed:
        rows.append(("any", Cell("failed verdict"), result.failed))
    table = tabulate("mistakes", rows, cells, cases=lambda row: Selection(case_ids=tuple(row[2])), caption=caption)
    return table if rows else caption


def _said(verdict: Verdict | None) -> str:
    return "none" if verdict is None else verdict.choice or "failed"


def _case_table(listed: list[ShownMistake], result: Mistakes) -> Table:
    return tabulate(
        "mistaken-cases",
        listed,
        lambda each: {
            "case": case_name(each.case.id),
            "response": str(each.case.key),
            "people": str(each.people),
            "judge": _said(each.verdict),
            "against": _said(each.other) if result.against else "",
        },
        cases=lambda each: Selection(case_ids=(each.case.id,)),
    )


def _texts(result: Mistakes, listed: ShownMistake) -> Section:
    case, verdict, other = listed
    said = {"Prompt": case.prompt.body, "Response": case.response.body, "People": listed.people}
    said |= {f"Note of {name}": note for name, note in listed.notes.items()}
    for name, each in ((result.judge, verdict), (result.against and result.against.judge, other)):
        if each:
            said[f"Verdict of {name}"] = f"{_said(each)}. {each.remark or ''}"
    paragraphs = [f"{name}: {' '.join(text.split())}" for name, text in said.items() if text]
    return Section(f"Case {case_name(case.id)}: {case.key}", paragraphs)


def _estimate(estimate: Estimate) -> Cell:
    return percent(estimate.value, estimate.ci)


def _held_out(result: Mistakes) -> Block:
    accuracy, against = result.accuracy, result.against
    if not accuracy.n:
        return f"Held-out half: {no_accuracy(accuracy)}"
    judges = {result.judge: accuracy} | ({against.judge: against.accuracy} if against else {})
    return tabulate(
        "held-out",
        judges,
        lambda name: {
            "judge": name,
            "cases": whole(judges[name].n),
            "failed": whole(judges[name].failed),
            "class": _estimate(judges[name].classes),
            "refusal": _estimate(judges[name].refusal),
        },
        caption=f"Held-out half, to quote: accuracy with 95% intervals, over {count(accuracy.n_clusters, 'cluster')}.",
        notes=[*(_tests(against) if against else ()), _chosen(result.choice)],
    )


def no_accuracy(accuracy: HeldOutAccuracy) -> str:
    cause = "every verdict on it failed" if accuracy.failed else "none of its cases has both a label and a verdict"
    return f"no accuracy, since {cause}."


def _tests(against: Against) -> Iterator[str]:
    def test(paired: Paired) -> str:
        if paired.p is None or paired.difference is None:
            return "no case differs, so there is no test"
        counts = f"{paired.fixed:,} fixed, {paired.broken:,} broken"
        return f"{points(paired.difference)} points, {counts}, p {p_value(paired.p)}"

    if not against.classes.n:
        yield "No held-out case has a class from both judges, so there is no paired test."
        return
    yield f"Exact paired test by cluster, on the {count(against.classes.n, 'case')} to which both gave a class:"
    yield f"Class: {test(against.classes)}."
    yield f"Refusal: {test(against.refusal)}."


def _chosen(choice: Choice) -> str:
    queues = ", ".join(f"{name} {n:,}" for name, n in choice.queues.items())
    if set(choice.queues) == {"all"}:
        words = "These cases came from the queue `all`, which is in random order unless it was filtered."
    elif set(choice.queues) <= {"all", "imported"}:
        words = f"How imported labels were chosen is unknown ({queues}), so they may be no random sample."
    else:
        words = f"These cases are no random sample ({queues}), so accuracy on the whole study may differ."
    if choice.split_in_study:
        words += f" The council split on {percent(choice.split)} of them"
        words += f", and on {percent(choice.split_in_study)} of the study."
    if choice.not_blind:
        words += f" {count(choice.not_blind, 'label was', 'labels were')} settled with the votes at hand."
    return words


def trial_blocks(result: Mistakes, seated: str | None) -> list[Block]:
    """What a trial ends with. `seated` names the version of the same judge that is on the council."""
    accuracy = result.accuracy
    command = f"biosec-review mistakes --judge {shlex.quote(result.judge)}"
    command += f" --against {shlex.quote(seated)}" if seated else ""
    if accuracy.n:
        failed = f", {count(accuracy.failed, 'failed verdict')} apart" if accuracy.failed else ""
        words = (
            f"accuracy {_estimate(accuracy.classes)} on the class and {_estimate(accuracy.refusal)} on refusal, in "
            f"{count(accuracy.n, 'case')}{failed}. {_chosen(result.choice)}"
        )
    else:
        words = no_accuracy(accuracy)
    return [f"{result.judge}, on the held-out half: {words}", Finding("", f"Next: `{command}`")]
