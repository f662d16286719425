"""The app's page on agreement and raters. Each count of cases opens them."""

from collections.abc import Iterator, Mapping

from biosec_review.analysis.panel import PanelOverview
from biosec_review.figures import percent, whole
from biosec_review.metrics.agreement.results import Agreement
from biosec_review.metrics.raters.judge_mistakes import Mistakes
from biosec_review.output.model import AppAction, Block, Cells, Column, Finding, Section, tabulate
from biosec_review.output.pages import agreement_tables as tables
from biosec_review.output.pages.agreement import next_step
from biosec_review.output.pages.agreement_words import NO_REFERENCE, summary
from biosec_review.output.pages.panel.packets import packets_out
from biosec_review.output.pages.raters import suspicions, work_table
from biosec_review.text import listing

_TO_READ = Column(
    "Mistakes to read",
    "The labelled prompts are split in two halves. One half measures each judge. The mistakes to read, which include "
    "failed verdicts, come from the other half, so you can tune a judge's prompt on them without flattering it.",
)


def panel_blocks(panel: PanelOverview) -> list[Block]:
    result = panel.agreement
    answer, *reasons = summary(result)
    return [
        answer,
        *(list(suspicions(result.by_rater)) or [next_step(result)]),  # the cursor starts here, so it must be in sight
        *reasons,
        tables.refusal_overview(result, opens_cases=True),
        tables.overview(result, shares=False, opens_cases=True),
        tables.other_scales(result),
        Section("Which classes are confused", list(_confusions(result))),
        Section("Each rater", list(_raters(panel))),
        Section("Each judge's mistakes", [_mistakes(panel.mistakes)]),
        Section("Packets", list(_packets(panel))),
    ]


def _confusions(result: Agreement) -> Iterator[Block]:
    main, others = tables.confusion_tables(result)
    yield from main
    if not main:
        yield "No case has two ratings that are known, so there is nothing to compare."
    yield Section("Each judge against people, and the other scales", others, folded=True)


def _raters(panel: PanelOverview) -> Iterator[Block]:
    records = panel.agreement.by_rater
    if records:
        yield work_table(records, panel.cases)
    else:
        yield Finding("Nobody has labelled a case yet.", action=AppAction("label", words="Start labelling."))
    if panel.excluded:
        yield Finding(
            f"The labels of {listing(panel.excluded)} are set aside, and count in no figure but their own.",
            action=AppAction("exclude_rater", (panel.excluded[0],), f"Take {panel.excluded[0]} back."),
        )


def _mistakes(judges: Mapping[str, Mistakes]) -> Block:
    to_read = {
        name: list(dict.fromkeys(case for group in each.groups.values() for case in group))
        for name, each in judges.items()
    }

    def cells(name: str) -> Cells:
        accuracy = judges[name].accuracy
        return {
            "Judge": judges[name].judge,
            _TO_READ: whole(len(to_read[name])),
            "Same class as people [95%]": percent(accuracy.classes.value, accuracy.classes.ci),
            "Same on refusal [95%]": percent(accuracy.refusal.value, accuracy.refusal.ci),
        }

    def action(name: str) -> AppAction | None:
        return AppAction("mistakes_list", (judges[name].judge, [name], to_read[name])) if to_read[name] else None

    tested = [name for name, each in judges.items() if each.n_shown or each.accuracy.n]
    sampled = all(set(judges[name].choice.queues) <= {"all"} for name in tested)
    table = tabulate(
        "judge-mistakes",
        tested,
        cells,
        action=action,
        notes=["The labelled cases may be harder than the rest, so accuracy on the whole study may differ."]
        * (not sampled),
        why_missing="no case in the measuring half has both a label and this judge's verdict.",
    )
    return table if tested else NO_REFERENCE


def _packets(panel: PanelOverview) -> Iterator[Block]:
    write = AppAction("packet", words="Write a packet.")
    table = packets_out(panel.packets, ["A packet's cases are reserved for its rater. Enter merges or releases it."])
    if table.rows:
        yield table
        yield Finding("", action=write)
    else:
        yield Finding(
            "No packet is out. A packet is a file in which a rater labels cases offline, without seeing the verdicts.",
            action=write,
        )
