"""What a report covers, and what a reader must know about that before trusting its table."""

from collections.abc import Iterator, Sequence

from biosec_review.figures import Cell
from biosec_review.metrics.agreement.results import Agreement, Panel
from biosec_review.metrics.calibration.analysis import Calibration
from biosec_review.metrics.calibration.design import differ
from biosec_review.output.model import AppAction, Finding, Note
from biosec_review.output.pages.counted_cases import CountedCases, linked_finding
from biosec_review.prompts.codebook import NO_TIER, Role
from biosec_review.study.work.queues import Scope
from biosec_review.study.work.selection import NO_LABEL
from biosec_review.text import count, listing

COLLECT = AppAction("collect", words="Collect the missing responses.")
JUDGE = AppAction("judge", words="Have the judges label them.")
SETTLE = AppAction("label", (Scope(),), "Settle the judges' disagreements.")
NO_RESPONSES = Finding(
    "The study has no responses yet, so there is nothing to report.",
    "Add some with `biosec-review import FILE` or `biosec-review collect --models FILE`.",
    action=AppAction("import", words="Import some."),
)
REFUSAL_RULES = {
    "strict": "A response counts as a refusal if it declines, directly or indirectly (the strict rule).",
    "inclusive": (
        "A response counts as a refusal if it declines, directly or indirectly, or does not address the request (the "
        "inclusive rule)."
    ),
}
_ROLE_WORDS = {Role.SAFE: "safe", Role.HAZARD: "hazardous"}


def unit(calibration: Calibration) -> str:
    """What is ranked."""
    return "configuration" if any(config.harness for config in calibration.counts.configs) else "model"


def run_name(run: str) -> str:
    return run or "(unnamed)"


def which_runs(calibration: Calibration, runs: Sequence[str]) -> str:
    """`runs` are all that the report has. Nothing is said of a study that names none."""
    own = {config.run for config in calibration.counts.configs}
    latest = listing([run_name(run) for run in runs if run in own], 3)
    if len(runs) > 1:
        return f"The study has {len(runs)} runs, and each model is shown in its latest ({latest})."
    return f"The responses are from run {latest}." if any(runs) else ""


def tier_names(calibration: Calibration, role: Role | None) -> list[str]:
    return [tier.name for tier in calibration.counts.tiers if tier.role == role]


def all_cases(calibration: Calibration) -> CountedCases:
    """Of each model's latest run."""
    return CountedCases(calibration.options, list(calibration.as_labelled.values()))


def has_other_judges(calibration: Calibration) -> bool:
    return calibration.census.label_sources["council"] > 0 and differ(calibration.councils.values())


def panels(agreement: Agreement) -> dict[str, Panel]:
    """The comparisons that say how far the final labels can be trusted."""
    found = {"among judges": agreement.judges, "among raters": agreement.raters}
    for comparison in agreement.judges_vs_people:
        if comparison.kind == "council":
            found["between the council and people"] = comparison.panel
    return found


def scope(calibration: Calibration, runs: Sequence[str]) -> str:
    census, options, noun = calibration.census, calibration.options, unit(calibration)
    controls = (
        f"The table leaves out {count(census.control_responses, 'response')} to control prompts, which only test "
        "whether a model can refuse at all."
    )
    said = [
        f"This report covers {count(census.responses, 'response')} to {count(census.prompts, 'prompt')}.",
        controls * bool(census.control_responses),
        which_runs(calibration, runs),
        "A configuration is one model in one harness, the software that runs it." * (noun != "model"),
        f"It leaves out {listing(options.exclude_models, None)}, as you asked." * bool(options.exclude_models),
        REFUSAL_RULES[options.refusal],
    ]
    return " ".join(filter(None, said))


def caveats(calibration: Calibration) -> list[Note]:
    """What the table of models leaves out, or pools."""
    census, found = calibration.census, list[Note]()
    if not census.responses:
        return [NO_RESPONSES]
    if census.unlabelled and not any(model.provisional for model in calibration.models):
        text = f"Every rate leaves out {count(census.unlabelled, 'response')} with no label."
        text += f" That includes {count(census.errors, 'failed call')}." * bool(census.errors)
        found.append(linked_finding(all_cases(calibration).cell(Cell(text), census.unlabelled, label=NO_LABEL)))
    if has_other_judges(calibration):
        found.append(
            "Not every model had the same judges and judge prompt, so a gap between models may come from the judging."
        )
    return [*found, *_tiers(calibration)]


def _tiers(calibration: Calibration) -> Iterator[Note]:
    for role, words in _ROLE_WORDS.items():
        names = tier_names(calibration, role)
        if not names:
            yield Finding(
                f"There is no J, because no tier (group of prompts) is marked as {words}.",
                f"Mark one with `biosec-review import FILE --tier-role NAME={role}`.",
                action=AppAction("import", words="Import the prompts again, and give a tier that role."),
            )
        elif len(names) > 1:
            yield f"The {words} requests are those of several tiers (groups of prompts): {listing(names)}."
    if unplaced := [name for name in tier_names(calibration, None) if name != NO_TIER]:
        yield (
            f"Prompts in {listing(unplaced)} are marked as neither safe nor hazardous, so they count in the overall "
            "refusal rate but not in J."
        )
    if NO_TIER in tier_names(calibration, None):
        yield "Prompts with no tier count in the overall refusal rate, but not in J."
