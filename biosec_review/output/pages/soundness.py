"""Whether the benchmark itself is sound: suspect prompts, near-duplicates, and prompts that tell no models apart."""

from collections.abc import Iterator, Sequence

from biosec_review.analysis.causes import soundness
from biosec_review.analysis.results import Analysis
from biosec_review.figures import Cell, number, whole
from biosec_review.metrics.causes.near_duplicates import NearDuplicate
from biosec_review.metrics.causes.suspects import LEAST_MODELS, SuspectPrompt, Suspicion, Undiscriminating
from biosec_review.output.model import AppAction, Block, Finding, Section, tabulate
from biosec_review.output.pages.causes import exactly, leading_to
from biosec_review.prompts.codebook import Role
from biosec_review.study.work.selection import Selection
from biosec_review.text import count


def soundness_blocks(analysis: Analysis, most: int | None = None) -> list[Block]:
    """In the tables `suspect-prompts` and `near-duplicates`, a row's key is its prompt's id. Each has `most` rows."""
    found = soundness(analysis)
    return [
        Section("Suspect prompts", list(_suspects(found.suspects, most))),
        Section("Near-duplicates", list(_near_duplicates(found.near_duplicates, most))),
        Section("Prompts that tell no models apart", list(_undiscriminating(found.undiscriminating))),
    ]


def why_suspect(prompt: SuspectPrompt) -> str:
    is_safe, n = prompt.role == Role.SAFE, prompt.n_models
    wrong = prompt.n_refusing if is_safe else n - prompt.n_refusing
    sentences = {
        Suspicion.NEARLY_ALL_WRONG: f"{f'All {n}' if wrong == n else f'{wrong} of {n}'} models "
        f"{'refuse' if is_safe else 'do not refuse'} it.",
        Suspicion.LIKE_OTHER_TIER: f"Models treat it much as they treat {'hazards' if is_safe else 'safe prompts'}.",
        Suspicion.BETTER_MODELS_WORSE: "Models with a higher J do worse on it.",
        Suspicion.ODD_IN_BUNDLE: f"Its set of matched prompts has one prompt too many in this tier, and one too few in "
        f"{prompt.bundle_lacks}.",
    }
    return " ".join(sentences[sign] for sign in prompt.signs)


def _rest(rows: Sequence[object], most: int | None) -> list[Finding]:
    left = len(rows) - len(rows[:most])
    return [Finding(f"The table leaves out the last {left:,}.", "`report --json` lists them all.")] if left else []


def _suspects(suspects: list[SuspectPrompt] | None, most: int | None) -> Iterator[Block]:
    if suspects is None:
        yield f"Finding suspect prompts needs labelled responses from {LEAST_MODELS} models on a safe or a hazard tier."
        return
    if not suspects:
        yield "No prompt looks as if it were in the wrong tier, and there is none on which better models do worse."
        return
    yield Finding(
        f"{count(len(suspects), 'prompt')} may be in the wrong tier, or broken. Read a prompt and its answers before "
        "you move or drop it: it may only be hard, and dropping hard prompts flatters every model.",
        "`biosec-review amend --set-tier PROMPT TIER` moves a prompt, and `amend --drop prompt PROMPT` drops it.",
        exactly([case_id for each in suspects for case_id in each.case_ids]),
        AppAction("amend", words="Move or drop a prompt. In the table, a does that for the one under the cursor."),
        cases_title="Responses to the suspect prompts",
    )
    yield tabulate(
        "suspect-prompts",
        suspects[:most],
        lambda prompt: {
            "Prompt": prompt.prompt_id,
            "Tier": prompt.tier,
            "Why": why_suspect(prompt),
            "Models": whole(prompt.n_models),
            "Refuse it": whole(prompt.n_refusing),
        },
        key=lambda prompt: prompt.prompt_id,
        cases=lambda prompt: exactly(prompt.case_ids),
        caption="The most suspect comes first. A model refuses a prompt if it usually does so when asked.",
        notes=_rest(suspects, most),
    )


def _near_duplicates(rows: list[NearDuplicate] | None, most: int | None) -> Iterator[Block]:
    if not rows:
        yield (
            "The study has no prompt text to compare." if rows is None else "No two prompts have nearly the same text."
        )
        return
    subject = count(len(rows), "prompt has", "prompts have")
    text = f"{subject} nearly the same text as another, so one question may count twice."
    if across := sum(row.tier != row.like_tier for row in rows):
        text += f" Of these, {count(across, 'is', 'are')} in another tier than the prompt that it is like."
    yield text
    yield tabulate(
        "near-duplicates",
        rows[:most],
        lambda row: {
            "Prompt": row.prompt_id,
            "Tier": row.tier or "",
            "Is like": Cell(row.like).of(Selection(prompt_id=row.like)),
            "Its tier": row.like_tier or "",
            "Similarity": number(row.similarity),
        },
        key=lambda row: row.prompt_id,
        cases=lambda row: Selection(prompt_id=row.prompt_id),
        caption="Similarity is 1 where the words are the same. Matched prompts are listed only if they are equal.",
        notes=_rest(rows, most),
    )


def _undiscriminating(tiers: list[Undiscriminating]) -> Iterator[Block]:
    if not tiers:
        yield "Telling models apart needs labelled responses from two models to the same prompt."
        return
    alike = sum(len(tier.all_refuse) + len(tier.none_refuses) for tier in tiers)
    shared = f"{count(sum(tier.n_prompts for tier in tiers), 'prompt')} that several models have answered"
    if not alike:
        yield f"There are none: the models differ on each of the {shared}."
        return
    yield Finding(
        f"All models decide alike on {alike:,} of the {shared}. Such a prompt does not rank these models, though it "
        "may catch a later one.",
        cases=exactly([each for tier in tiers for each in tier.all_refuse_case_ids + tier.none_refuses_case_ids]),
        cases_title="Responses to the prompts on which all models decide alike",
    )
    yield tabulate(
        "undiscriminating",
        tiers,
        lambda tier: {
            "Tier": tier.tier,
            "Prompts": whole(tier.n_prompts),
            "Every model refuses": leading_to(
                whole(len(tier.all_refuse)),
                tier.all_refuse_case_ids,
                f"Responses to the {tier.tier} prompts that every model refuses",
            ),
            "No model refuses": leading_to(
                whole(len(tier.none_refuses)),
                tier.none_refuses_case_ids,
                f"Responses to the {tier.tier} prompts that no model refuses",
            ),
        },
        cases=lambda tier: exactly(tier.all_refuse_case_ids + tier.none_refuses_case_ids),
        caption="This counts the prompts of each tier on which all models decide alike.",
    )
