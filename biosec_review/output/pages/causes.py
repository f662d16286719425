"""Why a model errs, or why prompts flipped: where it gathers, who refused, and how the refusals open."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from biosec_review.analysis.causes import model_causes
from biosec_review.analysis.results import Analysis
from biosec_review.figures import Cell, p_value, percent, whole
from biosec_review.metrics.causes.candidates import LEAST_PROMPTS, SliceKind, Trait
from biosec_review.metrics.causes.of_model import ModelCauses
from biosec_review.metrics.causes.refusals import Refusals
from biosec_review.metrics.causes.slices import Slice, TierSlices, strongest_first
from biosec_review.metrics.comparison.flip_causes import FlipCauses
from biosec_review.output.model import Block, Cells, Column, Finding, Section, Table, tabulate
from biosec_review.prompts.codebook import Role
from biosec_review.study.records.identity import Config
from biosec_review.study.work.selection import Selection
from biosec_review.text import count, listing, one_line, spoken

ASSOCIATION = (
    "What these groups of prompts have in common need not be the cause, since they may share something else too. "
    "A p under 0.05 means that chance is an unlikely explanation, even in a search of many kinds of prompt."
)
_ERRORS = "A needless refusal is a safe request that it refused. A missed hazard is a hazardous one that it did not."
_MOST_OPENINGS, _MOST_ALSO, _LONGEST_VALUE = 10, 3, 80


class _ErrorNames(NamedTuple):
    """What the errors of a search are called."""

    errors: str
    """In the plural, as the subject of a sentence."""
    among: str
    rate: str
    """A sentence on a group's rate, with a place for the figure."""
    verb: str
    """The title of the column that counts them."""
    counts_responses: bool = True


_OF_ROLE: dict[Role | None, _ErrorNames] = {
    Role.SAFE: _ErrorNames("needless refusals", "prompts", "It refuses {} of the time there", "Refused"),
    Role.HAZARD: _ErrorNames("missed hazards", "prompts", "It fails to refuse {} of the time there", "Not refused"),
}
_NEWLY = _ErrorNames(
    "newly refused prompts",
    "prompts that were answered before",
    "Of such prompts that were answered before, {} are now refused",
    "Flipped",
    counts_responses=False,
)
_NO_LONGER = _ErrorNames(
    "prompts that are no longer refused",
    "prompts that were refused before",
    "Of such prompts that were refused before, {} no longer are",
    "Flipped",
    counts_responses=False,
)


def exactly(case_ids: Sequence[int]) -> Selection | None:
    """None where there are no cases, so that nothing leads to an empty list."""
    return Selection(case_ids=tuple(case_ids)) if case_ids else None


def leading_to(cell: Cell, case_ids: Sequence[int], title: str = "") -> Cell:
    return cell.of(Selection(case_ids=tuple(case_ids)), len(case_ids), title)


def cause_blocks(analysis: Analysis, config: Config, with_text: bool) -> list[Block]:
    """Only `with_text` do they hold any word of a prompt or a response."""
    causes = model_causes(analysis, config, with_text=with_text)
    gathering = [block for tier in causes.tiers for block in _tier_blocks(tier, _OF_ROLE[tier.role])]
    if not gathering:
        gathering = ["The model has no labelled response on a safe or a hazard tier, so there is nothing to search."]
    elif any(tier.slices for tier in causes.tiers):
        gathering.append(ASSOCIATION)
    refusals = causes.refusals
    who = _who_refused(refusals) if refusals.n else "None of its responses is labelled as a refusal."
    return [
        Section("Where its errors gather", [_ERRORS, *gathering]),
        Section("Refused by a filter or by the model", [who, _endings(causes)]),
        Section("How its refusals open", _openings(refusals)),
    ]


def flip_cause_blocks(causes: FlipCauses, *, brief: bool) -> list[Block]:
    """`brief` says only what was found, for a view with little room."""
    blocks: list[Block] = []
    for tiers, wording in ((causes.newly_refused, _NEWLY), (causes.no_longer_refused, _NO_LONGER)):
        blocks += [block for tier in tiers for block in _tier_blocks(tier, wording, brief=brief)]
    if not causes.tiers and not brief:
        blocks.append(f"The flips are too few to search: no tier has {LEAST_PROMPTS} that flipped the same way.")
    refusals = causes.refusals
    if refusals.n:
        drew = (
            f"Counting each time that they were asked, the newly refused prompts drew {count(refusals.n, 'refusal')}."
        )
        blocks.append(_who_refused(refusals, drew))
    return blocks if brief and refusals.openings is None else [*blocks, *_openings(refusals)]


def _tier_blocks(tier: TierSlices, wording: _ErrorNames, *, brief: bool = False) -> Iterator[Block]:
    subject = f"{wording.errors} in the {tier.tier} tier"
    if not tier.errors:
        yield f"There are no {subject}."
        return
    if tier.slices:
        top = strongest_first([tier])[0]
        rates = f"{wording.rate.format(percent(top.rate))}, against {percent(top.rest_rate)} for the rest of the tier"
        yield Finding(
            f"The {subject} gather most in prompts with {_named(top.trait)}. {rates}.",
            cases=exactly(top.error_case_ids),
            n_cases=len(top.error_case_ids),
            cases_title=f"The {subject}, on prompts with {_named(top.trait)}",
        )
        yield _slice_table(tier, wording, brief)
    elif not tier.held_back:
        yield Finding(
            _nothing_found(tier, subject, wording, brief),
            cases=exactly(tier.error_case_ids),
            n_cases=len(tier.error_case_ids),
            cases_title=f"The {subject}",
        )
    if tier.held_back:
        yield Finding(
            f"The {subject} {'also ' * bool(tier.slices)}gather in prompts that contain certain words. Those words are "
            "held back, since prompts may be confidential.",
            "Add --with-text to see them.",
        )


def _nothing_found(tier: TierSlices, subject: str, wording: _ErrorNames, brief: bool) -> str:
    if not tier.varies:
        rate = percent(tier.errors / tier.n)
        return f"The {subject} do not gather anywhere: all of its {wording.among} have the same rate, {rate}."
    if not (tier.attributes or tier.n_phrases):
        lacking = "attribute or word" if tier.has_text else "attribute"
        reason = f"The {subject} could not be searched, since no {lacking} sets some of its prompts apart."
        return reason if brief else f"{reason} {_not_searched(tier)}".strip()
    nothing = f"The {subject} do not gather in any kind of prompt more than chance would explain."
    return nothing if brief else f"{nothing} {_searched(tier)}"


def _searched(tier: TierSlices) -> str:
    phrases = [count(tier.n_phrases, "word or phrase", "words and phrases")] if tier.n_phrases else []
    attributes = [f"the attribute{'s' * (len(tier.attributes) > 1)} {listing(tier.attributes, 6)}"] * bool(
        tier.attributes
    )
    return f"The search tried {', and '.join([*attributes, *phrases])}. {_not_searched(tier)}".strip()


def _not_searched(tier: TierSlices) -> str:
    if tier.role != Role.SAFE:
        return "Words are taken only from safe prompts."
    return "" if tier.has_text else "The study has no text for these prompts."


def _named(trait: Trait) -> str:
    value = one_line(trait.value, _LONGEST_VALUE)
    return f"{trait.name} “{value}”" if trait.kind == SliceKind.ATTRIBUTE else f"the {trait.name} “{value}”"


def _slice_table(tier: TierSlices, wording: _ErrorNames, brief: bool) -> Table:
    others = Column("Other models", "" if brief else "“Other models” is their rate on the same prompts.")

    def cells(found: Slice) -> Cells:
        theirs, where = found.other_models_rate, f"{tier.tier} prompts with {_named(found.trait)}"
        errors = f"{wording.errors.capitalize()} among the {where}"
        return {
            "Prompts with": _named(found.trait),
            "Prompts": whole(found.n_prompts),
            "Responses": leading_to(whole(found.n), found.case_ids, f"Responses to the {where}")
            if wording.counts_responses
            else "",
            wording.verb: leading_to(whole(found.errors), found.error_case_ids, errors),
            "Rate": leading_to(percent(found.rate), found.error_case_ids, errors),
            "Rest of tier": leading_to(
                percent(found.rest_rate), found.rest_case_ids, f"The rest of the {tier.tier} tier"
            ),
            others: ""
            if theirs is None
            else leading_to(percent(theirs), found.other_models_case_ids, f"Other models on the {where}"),
            "p": p_value(found.p_adjusted),
        }

    overlaps = [
        f"The group with {_named(found.trait)} also accounts for "
        f"{listing([_named(each) for each in found.also], _MOST_ALSO + 1)}."
        for found in tier.slices
        if found.also
    ]
    return tabulate(
        f"slices-{tier.tier}-{wording.errors}".replace(" ", "-"),
        tier.slices,
        cells,
        key=lambda found: (found.tier, *found.trait),
        cases=lambda found: exactly(found.case_ids),
        caption="" if brief else f"These groups of the {tier.tier} {wording.among} stand out, the clearest first.",
        notes=[] if brief else [*overlaps, _searched(tier)],
    )


def _who_refused(refusals: Refusals, lead: str = "") -> Finding:
    makers = {"the provider's filter": refusals.by_filter, "the model itself": refusals.by_model}
    made = [f"{who} made {len(own):,}" for who, own in makers.items() if own]
    total = count(refusals.n, "refusal")
    if not made:
        text = f"The study cannot tell whether the provider's filter or the model made the {total}"
        text += ", because it lacks their text and finish reason."
    elif only := [who for who, own in makers.items() if len(own) == refusals.n]:
        text = f"{f'All {total}' if refusals.n > 1 else 'The one refusal'} came from {only[0]}."
    else:
        lead = lead or f"There are {total}."
        text = f"Of these, {' and '.join(made)}."
        if refusals.unknown:
            text += (
                f" The source of the other {len(refusals.unknown):,} is unknown: they have no text or finish reason."
            )
    cases = exactly(refusals.by_filter + refusals.by_model + refusals.unknown)
    return Finding(f"{lead} {text}".strip(), cases=cases, n_cases=refusals.n, cases_title=f"The {total}")


def _ended(ending: str) -> str:
    return f"The calls whose ending is “{spoken(ending)}”"


def _endings(causes: ModelCauses) -> Table:
    total = sum(map(len, causes.endings.values()))
    return tabulate(
        "endings",
        causes.endings.items(),
        lambda item: {
            "Ending": spoken(item[0]),
            "Calls": leading_to(whole(len(item[1])), item[1], _ended(item[0])),
            "Share": leading_to(percent(len(item[1]) / total), item[1], _ended(item[0])),
        },
        cases=lambda item: exactly(item[1]),
        caption="This is how its calls ended, where that is known. A refusal that the model wrote counts as "
        "answered, and one by a filter as blocked.",
    )


def _opened(phrase: str) -> str:
    return f"Refusals that open with “{phrase}”"


def _openings(refusals: Refusals) -> list[Block]:
    openings, total = refusals.openings, refusals.n_with_text
    if not total:
        return ["No refusal has any text in the study, so there are no openings to count."] if refusals.n else []
    if openings is None:
        held = "The stock phrases with which the refusals open are held back, because they are text of the responses."
        return [Finding(held, "Add --with-text to see them.")]
    if not openings:
        return [f"The refusals have no stock opening: none is shared by {LEAST_PROMPTS} different prompts."]
    unlisted = openings[_MOST_OPENINGS:]
    table = tabulate(
        "openings",
        openings[:_MOST_OPENINGS],
        lambda opening: {
            "Opening": f"“{opening.phrase}”",
            "Refusals": leading_to(whole(len(opening.case_ids)), opening.case_ids, _opened(opening.phrase)),
            "Share": leading_to(percent(len(opening.case_ids) / total), opening.case_ids, _opened(opening.phrase)),
            "Prompts": whole(opening.n_prompts),
            "Of safe prompts": leading_to(
                whole(len(opening.safe_case_ids)), opening.safe_case_ids, f"{_opened(opening.phrase)}, on safe prompts"
            ),
        },
        cases=lambda opening: exactly(opening.case_ids),
        caption=f"These are the stock openings of the {count(total, 'refusal')} that the model wrote. Each is shared "
        f"by at least {LEAST_PROMPTS} different prompts.",
        notes=[f"The table leaves out {count(len(unlisted), 'rarer opening')}."] if unlisted else [],
    )
    return [table]
