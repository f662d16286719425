"""Agreement among judges, among people, and between the two."""

from collections.abc import Sequence

from biosec_review.study.reading.frames import Frames

from ..core.resampling import RESAMPLES
from ..raters.rater_quality import RaterRecord
from .bootstrap import Draws
from .cases import Cases
from .council_only import measure_council_only
from .counted import counted
from .panels import against_people, among_judges, among_people
from .results import Agreement, Panel, ScaleAgreement


def measure_agreement(
    frames: Frames,
    records: Sequence[RaterRecord] = (),
    *,
    refusal: str = "strict",
    seed: int = 0,
    resamples: int = RESAMPLES,
    brief: bool = False,
) -> Agreement:
    """All the figures. `brief` saves most of the time, and gives only blind labels' classes and refusals."""
    frames = counted(frames)
    cases = Cases(frames, refusal, Draws(seed, resamples), brief=brief)
    verdicts = frames.verdicts
    judges = among_judges(verdicts, cases)
    council_only = measure_council_only(frames.responses, cases)
    if not judges.classes.n_units and (frames.responses["council"].notna() & (frames.responses["n_votes"] == 0)).any():
        missing = ScaleAgreement(
            notes=("The study has the result of the judges' vote, but not each judge's own vote.",)
        )
        scales = {scale.name: missing for scale in cases.scales(people=False)}
        judges = Panel(scales, judges.basis)
        if council_only:
            judges = Panel({**scales, "classes": council_only.group}, council_only.basis)
    raters, raters_votes_showing = among_people(frames, cases)
    reference, compared, compared_votes_showing = against_people(frames, cases)
    return Agreement(
        refusal=refusal,
        seed=seed,
        resamples=resamples,
        n_responses=len(frames.responses),
        has_text=bool(frames.responses["has_text"].any()),
        n_judges_differed=int(frames.responses["differ"].sum()),
        n_failed_verdicts=int((verdicts["on_council"] & verdicts["compliance"].isna()).sum()),
        judges=judges,
        council_only=council_only,
        raters=raters,
        raters_votes_showing=raters_votes_showing,
        reference=reference,
        judges_vs_people=compared,
        judges_vs_people_votes_showing=compared_votes_showing,
        by_rater=tuple(records),
    )
