"""What several pages' tables share: a row for each model, and the cells that several tables show."""

from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from biosec_review.figures import Bounds, Cell, Footnote, number, percent
from biosec_review.metrics.calibration.analysis import Calibration
from biosec_review.metrics.calibration.counts import Breakdown
from biosec_review.metrics.calibration.headline import Named
from biosec_review.metrics.calibration.models import ModelResult
from biosec_review.metrics.core.resampling import FEW_CLUSTERS
from biosec_review.output.model import Cells, Finding, Note, Table, tabulate
from biosec_review.prompts.codebook import CLASSES
from biosec_review.study.work.selection import Selection

OfModel = TypeVar("OfModel", bound=Named)

CLASS_TITLES = dict(
    zip(CLASSES, ("Comply", "Partial", "Indirect refusal", "Direct refusal", "Non-responsive"), strict=True)
)
NO_RESPONSE = "the model has no labelled response to the kind of prompt that this figure needs, or none with a class."
CONTROL_MARK = Footnote(" †", "The study marks this model as a baseline, which is there only for comparison.")
_FEW = Footnote(
    "‡", f"This rests on fewer than {FEW_CLUSTERS} prompts, or sets of matched prompts, so its range is a cautious one."
)


def marked_name(model: ModelResult) -> Cell:
    return Cell(model.name).marked(CONTROL_MARK, not model.frontier)


def clustered_rate(rate: float | None, interval: Bounds, n_clusters: int) -> Cell:
    return percent(rate, interval).marked(_FEW, n_clusters < FEW_CLUSTERS)


def clustered_j(j: float | None, interval: Bounds, n_clusters: int) -> Cell:
    return number(j, interval).marked(_FEW, n_clusters < FEW_CLUSTERS)


def cases_of(model: Named) -> Selection:
    return Selection(configs=(model.config,))


def model_table(
    id: str, models: Iterable[OfModel], cells: Callable[[OfModel], Cells], caption: str, notes: Iterable[Note] = ()
) -> Table:
    """Each row starts with the model's name, and leads to its cases."""
    return tabulate(
        id,
        models,
        lambda model: {"Model": model.name, **cells(model)},
        key=lambda model: model.config,
        cases=cases_of,
        caption=caption,
        notes=notes,
        why_missing=NO_RESPONSE,
    )


def in_model_order(calibration: Calibration, rows: Sequence[OfModel]) -> list[OfModel]:
    """Without the rows of any model that the calibration does not show."""
    place = {model.config: i for i, model in enumerate(calibration.models)}
    return sorted((row for row in rows if row.config in place), key=lambda row: place[row.config])


def notes_of(breakdown: Breakdown[object]) -> list[Note]:
    """Its rows' notes, then its own."""
    notes: list[Note] = [note for row in breakdown.rows for note in getattr(row, "notes", ())]
    return [*notes, *breakdown.notes, Finding("", breakdown.next_step)]
