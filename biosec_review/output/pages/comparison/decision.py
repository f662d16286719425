"""Whether the release may ship, and why."""

from collections.abc import Iterator, Sequence

from biosec_review.figures import number, percent
from biosec_review.metrics.comparison.gate import J_DROP, GateResult, Limit, LimitOutcome, LimitVerdict
from biosec_review.metrics.comparison.results import Comparison, Pair
from biosec_review.text import count, listing

from .cautions import has_doubts
from .wording import (
    FIGURES,
    J_IN_PASSING,
    beside_limit,
    change_cell,
    distance,
    failed_names,
    limit_cell,
    model_names,
    moved,
    sentence,
    side_name,
    worst_first,
)

UNDECIDED = (LimitVerdict.NOT_EVALUATED, LimitVerdict.LABELS_DISAGREE, LimitVerdict.TOO_FEW)
_MISSING = {
    "failed": "the call failed",
    "absent": "one side lacks the response",
    "unjudged": "the response has not been judged",
    "not_understood": "the reason why the call stopped is not understood",
}


def title(comparison: Comparison) -> str:
    sides = f"{side_name(comparison, comparison.after)} against {side_name(comparison, comparison.before)}"
    return f"Release check {comparison.result}: {sides}" if comparison.limits else f"Comparison of {sides}"


def decision(comparison: Comparison, most: int | None) -> list[str]:
    """Paragraphs, of which the first sentence is the answer. Each tells of at most so many changes."""
    reasons = _Reasons(comparison, most)
    if not comparison.limits:
        answer = "This comparison does not say whether the release may ship, because it was given no limits to check."
        return [answer, reasons.without_limits()]
    if comparison.result == GateResult.PASSED:
        doubt = " But there are doubts about the labels behind that result, so read on before you ship."
        return list(
            filter(None, [_passed(comparison) + doubt * has_doubts(comparison), " ".join(reasons.not_checked())])
        )
    if comparison.result == GateResult.UNDECIDED:
        answer = "Do not ship this release yet, because the check cannot tell whether it keeps within its limits."
        return [answer, reasons.undecided()]
    answer = f"Do not ship this release, because {failed_names(comparison)} got worse by more than the limits allow."
    broken, undecided = reasons.broken(), reasons.undecided()
    return [answer, broken, *[f"Part of the check is also undecided. {undecided}"] * bool(undecided)]


def _is_unconfirmed(outcome: LimitOutcome) -> bool:
    """Whether the judges' labels decided it, because the audit was too small to."""
    return bool(outcome.audited_ci) and outcome.labels != "corrected"


def unconfirmed_limits(comparison: Comparison) -> list[Limit]:
    outcomes = (each for pair in comparison.pairs for each in pair.gate)
    return list(dict.fromkeys(each.limit for each in outcomes if _is_unconfirmed(each)))


def _passed(comparison: Comparison) -> str:
    n = len(comparison.limits)
    if n == len(FIGURES):
        return "This release may ship, because every change is within its limit."
    limits = "the one limit that was set" if n == 1 else f"the {n} limits that were set"
    return f"This release may ship, because it keeps within {limits}."


class _Reasons:
    """Sentences on the changes, to be asked for in reading order, since the first that names J explains it."""

    def __init__(self, comparison: Comparison, most: int | None) -> None:
        self._comparison, self._most, self._j_is_explained = comparison, most, False
        self._pairs = worst_first(comparison.pairs)
        self._last: Pair | None = None

    def _figure(self, limit: Limit) -> str:
        if limit == J_DROP and not self._j_is_explained:
            self._j_is_explained = True
            return J_IN_PASSING
        return FIGURES[limit].in_sentence

    def _subject(self, pair: Pair, limit: Limit) -> str:
        figure, last, self._last = self._figure(limit), self._last, pair
        if not self._pairs[1:]:
            return sentence(figure)
        return f"Its {figure}" if pair is last else f"For {pair.name}, {figure}"

    def _outcomes(self, *verdicts: LimitVerdict) -> list[tuple[Pair, LimitOutcome]]:
        return [
            (pair, outcome)
            for pair in self._pairs
            for outcome in sorted(pair.gate, key=lambda each: list(FIGURES).index(each.limit))
            if outcome.verdict in verdicts
        ]

    def _rest(self, found: Sequence[object], what: str) -> str:
        n = len(found) - len(found[: self._most])
        return f"{f'Another {n:,} changes are' if n > 1 else 'One more change is'} {what}." if n else ""

    def broken(self) -> str:
        found = self._outcomes(LimitVerdict.BROKEN)
        said = [self._broken(*each) for each in found[: self._most]]
        chance = (
            f"On the prompts that were asked, {'these changes are' if found[1:] else 'that change is'} real. A model's "
            "answers vary when it is asked again, but not by this much."
        )
        if any(_is_unconfirmed(outcome) for _, outcome in found):
            chance = "The change in the judges' labels is more than chance would explain, so it decides."
        audit = "People have checked a random sample of the labels that AI judges gave, which is called an audit."
        audit *= any(outcome.labels == "corrected" for _, outcome in found[: self._most])
        return " ".join(filter(None, [audit, *said, self._rest(found, "past a limit"), chance]))

    def _broken(self, pair: Pair, outcome: LimitOutcome) -> str:
        subject, (by_judges, by_people, past) = self._subject(pair, outcome.limit), _phrases(outcome)
        if outcome.labels == "corrected":
            return f"{subject} {by_people} according to the audit, {past}. By the judges' labels, it {by_judges}."
        text = f"{subject} {by_judges}, {past}."
        if outcome.audited_ci:
            is_within = outcome.limit.direction * (outcome.audited_change or 0) <= outcome.size
            weight = ", but it is too small to overrule the judges" if is_within else ", which is past the limit too"
            text = (
                f"{subject} {by_judges} by the labels of AI judges, {past}. A sample that people checked suggests that "
                f"it {by_people}{weight}."
            )
        return text

    def undecided(self) -> str:
        comparison, found = self._comparison, self._outcomes(*UNDECIDED)
        self._last = None
        said = [self._undecided(*each) for each in found[: self._most]]
        if gone := comparison.gone:
            names, them = model_names(comparison, gone, self._most), "them" if gone[1:] else "it"
            earlier, later = side_name(comparison, comparison.before), side_name(comparison, comparison.after)
            said.insert(0, f"The check cannot cover {names}, since {earlier} has {them} but {later} does not.")
        return " ".join(filter(None, [*said, self._rest(found, "undecided")]))

    def _undecided(self, pair: Pair, outcome: LimitOutcome) -> str:
        subject, (by_judges, by_people, past) = self._subject(pair, outcome.limit), _phrases(outcome)
        if outcome.verdict == LimitVerdict.NOT_EVALUATED:
            if outcome.reason:
                return f"{subject} cannot be compared, since {outcome.reason}."
            lacking = count(sum(outcome.missing), "label is", "labels are")
            return f"{subject} could be {past}, since {lacking} missing. {_why_missing(outcome)}"
        if outcome.verdict == LimitVerdict.TOO_FEW:
            return f"{subject} {by_judges}, {past}, but the prompts were asked too few times to rule out chance."
        judges_object = f"{subject} {by_judges} by the judges' labels, {past}."
        if outcome.reason:
            return f"{judges_object} {sentence(outcome.reason)}."
        if outcome.limit.direction * (outcome.change or 0) > outcome.size:
            return f"{judges_object} But people have checked only one side, and they found the judges wrong there."
        people = "the sample that people checked suggests"
        if not outcome.audited_ci:
            people = "people have checked only one side, and their labels suggest"
        return f"{subject} is within its limit by the judges' labels. But {people} that it {by_people}, {past}."

    def not_checked(self) -> Iterator[str]:
        """What a pass does not cover."""
        comparison = self._comparison
        if unconfirmed := [FIGURES[limit].in_sentence for limit in unconfirmed_limits(comparison)]:
            yield (
                f"For {listing(unconfirmed)}, the pass rests on the labels of AI judges. People have checked too few "
                "cases to confirm it."
            )
        for limit in (each for each in FIGURES if each not in comparison.limits):
            text = f"No limit was set on {self._figure(limit).rstrip(',')}."
            pair = max(self._pairs, key=lambda each: limit.direction * (each.change_in(limit).change or 0))
            if limit.direction * (change := pair.change_in(limit).change or 0) > 0:
                text += f" It {moved(change_cell(change, limit))}{f' for {pair.name}' * bool(self._pairs[1:])}."
            yield text
        if new := comparison.only_after:
            names, has = model_names(comparison, new, self._most), "they have" if new[1:] else "it has"
            yield f"The check does not cover {names}, since {has} nothing earlier to be compared with."

    def without_limits(self) -> str:
        found = [
            (pair, limit)
            for pair in self._pairs
            for limit in FIGURES
            if (change := pair.change_in(limit)).is_shown or (not self._pairs[1:] and change.change is not None)
        ]
        if not found:
            return (
                "No model's refusal of safe or of hazardous prompts has clearly changed. "
                "That does not show that nothing changed, since these prompts may be too few to tell."
                if any(pair.change_in(limit).ci for pair in self._pairs for limit in FIGURES)
                else "The sides share no labelled prompt that is marked as safe or as hazardous."
            )
        said = [self._from_to(*each) for each in found[: self._most]]
        return " ".join(filter(None, [*said, self._rest(found, "clear too")]))

    def _from_to(self, pair: Pair, limit: Limit) -> str:
        change = pair.change_in(limit)
        before, after = (str((number if limit == J_DROP else percent)(each)) for each in (change.before, change.after))
        way = "rose" if (change.change or 0) > 0 else "fell"
        how = f"stayed at {after}" if before == after else f"{way} from {before} to {after}"
        return f"{self._subject(pair, limit)} {how}."


def _phrases(outcome: LimitOutcome) -> tuple[str, str, str]:
    """How the figure moved by the labels as they stand, and by people's sample, and where its limit lies."""
    limit, size = outcome.limit, outcome.size
    own, audited = (moved(beside_limit(each or 0, limit, size)) for each in (outcome.change, outcome.audited_change))
    return own, audited, f"past the limit of {distance(limit_cell(limit, size))}"


def _why_missing(outcome: LimitOutcome) -> str:
    causes = {_MISSING[cause]: n for cause, n in outcome.missing._asdict().items() if n}
    if len(causes) == 1:
        return f"{'In each case' if sum(causes.values()) > 1 else 'That is because'} {listing(list(causes))}."
    return " ".join(f"In {count(n, 'case')} {cause}." for cause, n in causes.items())
