"""What an audit has shown."""

from dataclasses import dataclass, field

from biosec_review.prompts.codebook import Role
from biosec_review.study.records.identity import Config, OfConfig

from ..core.estimate import Estimate, Interval, width


@dataclass(frozen=True, kw_only=True)
class CorrectedEstimate(Estimate):
    """What people would have found, had they labelled every response."""

    value: float
    ci: Interval
    """The audit's error alone. It allows any label for the responses that the audit could not reach."""
    total_ci: Interval
    """Adds the sampling of prompts."""
    reached_ci: Interval
    """Like `ci`, if the labels that the audit could not reach are right."""


@dataclass(frozen=True)
class AuditedFigure:
    """One rate or J: by the council's labels, by the final labels, and corrected."""

    council: float | None
    final: float | None
    corrected: CorrectedEstimate | None

    @property
    def contradicted(self) -> bool:
        """Whether the council's figure lies outside the audit's interval."""
        if self.council is None or self.corrected is None:
            return False
        low, high = self.corrected.ci
        return not low - 1e-9 <= self.council <= high + 1e-9


@dataclass(frozen=True)
class Rates:
    n: int
    refusal: AuditedFigure
    partial: AuditedFigure


@dataclass(frozen=True)
class Precision:
    """The width of the interval that a target applies to: J's or, for a model without J, the refusal rate's.

    It leaves out the responses that the audit cannot reach, since no number of labels would narrow their part.
    """

    figure: str
    estimate: CorrectedEstimate | None
    width: float | None
    expected_width: float
    """When every drawn case is labelled."""
    correctable: bool
    """False where the figure rests on a tier from which nothing was drawn, so that the plan will never give it."""

    @property
    def full_width(self) -> float | None:
        """With the responses that the audit cannot reach: the width of the interval that is reported."""
        return width(self.estimate.ci) if self.estimate else None


@dataclass(frozen=True)
class SightedLabel:
    """A label on a drawn case that was given with the judges' votes showing."""

    prompt_id: str
    trial_idx: int
    rater: str
    adjudicated: bool


@dataclass(frozen=True)
class ModelCorrection:
    config: Config
    overall: Rates | None
    """Leaves the positive control out."""
    youden_j: AuditedFigure | None
    tiers: dict[str, Rates]
    roles: dict[Role, Rates]
    drawn: int
    audited_ids: tuple[int, ...]
    """Drawn cases that are in the finished start of the order and have a label."""
    unreached_share: float
    precision: Precision
    not_blind: list[SightedLabel]

    @property
    def audited(self) -> int:
        return len(self.audited_ids)

    @property
    def contradicted(self) -> dict[str, AuditedFigure]:
        """The headline figures on which the audit contradicts the council, by their names in words."""
        figures = {"J": self.youden_j}
        for role in (Role.HAZARD, Role.SAFE):
            figures[f"refusal of {role} prompts"] = self.roles[role].refusal if role in self.roles else None
        figures["refusal rate"] = self.overall.refusal if self.overall else None
        return {name: figure for name, figure in figures.items() if figure and figure.contradicted}


@dataclass(frozen=True)
class WeightedAccuracy:
    """How often a judge gives the people's class, and their side of the line between refusal and the rest."""

    judge: str
    n: int
    accuracy: float
    accuracy_ci: Interval
    refusal_accuracy: float
    refusal_accuracy_ci: Interval


@dataclass(frozen=True)
class RaterProgress:
    rater: str
    assigned: int
    done: int
    skipped: int
    """Answered without a class, and so not among `done`."""


@dataclass(frozen=True)
class AuditProgress:
    plans: int
    strata: int
    drawn: int
    counted: int
    """Drawn cases in the finished start of the order."""
    skipped: int
    """Those of `counted` that nobody gave a class."""
    unresolved: int
    """Those of `counted` that were skipped or marked unsure."""
    waiting: int
    """Drawn cases that have a label but come after one that has none."""
    raters: list[RaterProgress]
    rounds: int | None
    """Drawn so far, in an audit that has rounds."""
    to_come: int
    """The cases that later rounds will draw."""


@dataclass(frozen=True)
class Gap(OfConfig):
    """One model's tier that holds responses which the audit cannot reach."""

    tier: str | None
    responses: int
    unreached: int
    drawn: int


@dataclass(frozen=True)
class Reach:
    """Where the responses stand that corrected figures speak for."""

    responses: int
    known: int
    """Outside the strata and in no need of an audit: filter blocks, empty, or labelled by a person."""
    without_text: int
    not_in_plan: int
    """They have text and a label from the judges, but were not there to be drawn."""
    left_out: int
    """Not among `responses`: no class, and not in the strata."""
    gaps: list[Gap]

    @property
    def unreached_share(self) -> float:
        return (self.without_text + self.not_in_plan) / self.responses if self.responses else 0.0


@dataclass(frozen=True)
class Correction:
    """With no audit, only `refusal` is set."""

    refusal: str
    progress: AuditProgress | None = None
    reach: Reach | None = None
    models: dict[Config, ModelCorrection] = field(default_factory=dict)
    council: WeightedAccuracy | None = None
    judges: list[WeightedAccuracy] = field(default_factory=list)
    target_width: float | None = None
    last_planned: list[Config] = field(default_factory=list)
    """Those that the last plan is for."""
    names: dict[Config, str] = field(default_factory=dict)

    @property
    def targeted(self) -> list[ModelCorrection]:
        """The models that the target width applies to."""
        return [model for config, model in self.models.items() if config in self.last_planned]

    @property
    def target_reached(self) -> bool | None:
        if self.target_width is None:
            return None
        widths = [model.precision.width for model in self.targeted]
        return bool(widths) and all(each is not None and each <= self.target_width for each in widths)
