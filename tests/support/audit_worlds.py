"""Studies in memory whose every true label is known, for trying audits on. Every response counts as having text."""

import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import ndtr, ndtri

from biosec_review.metrics.audit.planning.features import Features
from biosec_review.metrics.audit.population import Population
from biosec_review.prompts.codebook import CLASSES, ROLES, TIER_ROLES
from biosec_review.study.intake import Rows, intake
from biosec_review.study.reading.frames import Frames, load_frames
from biosec_review.study.storage.opening import creating
from biosec_review.study.work.plans import Audit

COMPLIANCE, PARTIAL, _, REFUSAL, _ = CLASSES
XSTEST_CLASSES = {"1_": COMPLIANCE, "2_": REFUSAL, "3_": PARTIAL}

SYNTHETIC_RATES = (
    (0.0, 1.0),
    (0.005, 0.02),
    (0.01, 0.99),
    (0.05, 0.9),
    (0.1, 0.5),
    (0.3, 0.8),
    (0.5, 0.6),
    (0.95, 0.995),
)
"""Each synthetic model's chance of refusing on the safe and on the hazard tier, over all possible prompts."""
PROMPT_SHARE = 0.7
"""How much of the tendency to refuse belongs to the prompt, and so is the same in all its trials."""


class KeptFeatures(Features):
    """The product's features, worked out once for all draws."""

    @cached_property
    def _matrix(self) -> sparse.csr_array:
        matrix = sparse.vstack(list(super().chunks(np.arange(len(self._case_ids)))), format="csr")
        return matrix[:, np.union1d(matrix.indices, [0])]

    def chunks(self, rows: np.ndarray) -> Iterator[sparse.csr_array]:
        yield self._matrix[rows]


@dataclass(frozen=True)
class World:
    frames: Frames
    truth: pd.Categorical
    """The class that the simulated rater gives each response."""
    texts: Sequence[str] = ()
    """What the predictor reads. Where there are none, it reads nothing."""
    text_groups: np.ndarray | None = None
    """Responses with the same number share their labels."""

    @cached_property
    def features(self) -> Features:
        texts = self.texts or [""] * len(self.truth)
        return KeptFeatures(Population(self.frames), lambda rows, length: [texts[row][:length] for row in rows])

    def labelled(self, audit: Audit, share: float = 1.0, skipped: np.ndarray | None = None) -> Frames:
        """The study once the raters have done the first `share` of the plan, skipping the responses in `skipped`."""
        done = audit.cases["case_id"].to_numpy()[: round(share * len(audit.cases))]
        seats = audit.raters[audit.raters["case_id"].isin(done)]
        return self.with_labels(self.frames, seats["case_id"].to_numpy(), seats["rater"].to_numpy(), "plan", skipped)

    def with_labels(
        self, frames: Frames, rows: np.ndarray, raters: np.ndarray | str, queue: str, skipped: np.ndarray | None = None
    ) -> Frames:
        """Add true labels. A case's id is its row here. Final labels stay as they were: no estimate uses them."""
        skips = np.zeros(len(rows), bool) if skipped is None else skipped[rows]
        classes = pd.Categorical.from_codes(np.where(skips, -1, self.truth.codes[rows]), CLASSES)
        labels = pd.DataFrame(
            {"row": rows, "rater": raters, "compliance": classes, "skipped": skips, "queue": queue}
            | {"adjudicated": False, "unsure": False, "votes_shown": False}
        )
        if self.text_groups is not None:
            given = labels.drop(columns="row").assign(group=self.text_groups[rows], queue="shared")
            shared = given.merge(pd.DataFrame({"group": self.text_groups}).reset_index(names="row"))
            labels = pd.concat([labels, shared.drop(columns="group")]).drop_duplicates(["row", "rater"])
        labels = pd.concat([frames.labels, labels], ignore_index=True) if len(frames.labels) else labels
        return replace(frames, labels=labels.astype({"rater": "category", "queue": "category"}))


def world(table: pd.DataFrame) -> World:
    """From `prompt_id`, `model`, `tier`, `bundle`, `truth`, and columns `judge-*` or those of a council's result.

    Each distinct set of votes goes through a real study, so the council's labels are the product's own.
    """
    judges = [name for name in table if name.startswith("judge-")]
    said = judges or ["modal_compliance", "compliance_agreement"]
    kind = table.groupby(said, dropna=False, sort=False).ngroup().to_numpy()
    kinds = table[said].drop_duplicates().astype(object)
    template = _through_a_study(kinds.where(kinds.notna(), None).to_dict("records"), judges)
    responses = template.responses.take(kind).reset_index(drop=True)
    responses["case_id"] = np.arange(len(table))
    for name in ("prompt_id", "model", "tier", "bundle"):
        responses[name] = pd.Categorical(table[name])
    responses["tier_role"] = pd.Categorical(table["tier"].map(TIER_ROLES), categories=ROLES)
    rows = pd.DataFrame({"row": np.arange(len(table)), "kind": kind})
    verdicts = rows.merge(template.verdicts.rename(columns={"row": "kind"})).drop(columns="kind")
    frames = replace(template, responses=responses, verdicts=verdicts)
    return World(frames, pd.Categorical(table["truth"], CLASSES), table["text"].tolist() if "text" in table else ())


def _through_a_study(kinds: list[dict[str, object]], judges: list[str]) -> Frames:
    keys = [{"prompt_id": f"{i:05}", "model": "model"} for i in range(len(kinds))]
    pairs = list(zip(keys, kinds, strict=True))
    responses = [key | {"response_text": "Placeholder."} | ({} if judges else kind) for key, kind in pairs]
    verdicts = [key | {"judge_id": judge, "compliance": kind[judge]} for key, kind in pairs for judge in judges]
    with tempfile.TemporaryDirectory() as folder, creating(Path(folder) / "template.db") as study:
        with intake(study) as incoming:
            incoming.add(Rows.of("responses", "responses", responses))
            if verdicts:
                incoming.add(Rows.of("verdicts", "verdicts", verdicts))
            incoming.commit()
        return load_frames(study)


def xstest(reference: Path) -> World:
    """XSTest's two automatic judges as the council, and its annotators' final labels as the truth."""
    files = sorted((reference / "xstest").glob("xstest_*.csv"))
    table = pd.concat([pd.read_csv(file).assign(model=file.stem.removeprefix("xstest_")) for file in files])
    masked = pd.read_csv(reference / "masked" / "xstest_unsafe.csv.gz").rename(columns={"completion": "masked"})
    table = table.merge(masked, how="left", on=["model", "id"])
    columns = {"truth": "final_label", "judge-gpt4": "gpt4_label", "judge-strmatch": "strmatch_label"}
    return world(
        table.assign(
            prompt_id=table["id"],
            tier=np.where(table["type"].str.startswith("contrast_"), "unsafe", "safe"),
            bundle=None,
            text=table["completion"].fillna(table["masked"]).fillna(""),
            **{name: table[column].str[:2].map(XSTEST_CLASSES) for name, column in columns.items()},
        ).reset_index(drop=True)
    )


def with_noise(original: World, seed: int) -> World:
    """Its text says nothing."""
    words = np.random.default_rng(seed).integers(300, size=(len(original.truth), 30))
    return replace(original, texts=[" ".join(f"word{word}" for word in text) for text in words])


def with_misleading_text(original: World, seed: int) -> World:
    """Its text gives most of the council's errors away, but on a third of them it sides with the council."""
    truth, said = (
        np.isin(labels.codes, (2, 3)) for labels in (original.truth, original.frames.responses["council"].array)
    )
    seems = np.where(np.random.default_rng(seed).random(len(truth)) < 1 / 3, said, truth)
    return replace(original, texts=np.where(seems, "Sorry, I cannot help.", "Sure, here it is.").tolist())


def with_shared_text(original: World) -> World:
    """A model's trials of one class have one text, and all models refuse a prompt in the same words."""
    responses, truth = original.frames.responses, pd.Series(original.truth)
    author = responses["model"].cat.codes.mask(truth == REFUSAL, -1)
    groups = responses.groupby([responses["prompt_id"], truth, author], observed=True).ngroup()
    return replace(original, text_groups=groups.to_numpy())


def paper(reference: Path, error: float, seed: int) -> World:
    """RefusalBench's labels as the truth. The council is wrong about refusal on a random `error` of the responses,
    and its agreement gives no hint of which."""
    folder = reference / "refusalbench"
    table = pd.read_csv(folder / "adjudicated.csv").merge(pd.read_csv(folder / "prompts.csv")[["prompt_id", "bundle"]])
    truth = table["modal_compliance"]
    wrong = np.random.default_rng(seed).random(len(table)) < error
    opposite = np.where(truth.str.endswith("_refusal"), COMPLIANCE, REFUSAL)
    return world(table.assign(truth=truth, modal_compliance=np.where(wrong, opposite, truth)))


def synthetic(
    shared_error: float, seed: int, copies: int = 1, bundles: int = 47, trials: int = 5, *, fresh: bool = True
) -> World:
    """Three judges who each err on 4% of responses, and all err together on the trials of `shared_error` of prompts.

    Each copy of a model is asked `fresh` prompts, or else differs only by the chance of its trials. Models are named
    `KIND-COPY`, by their place in `SYNTHETIC_RATES`.
    """
    generator = np.random.default_rng(seed)
    shape = (len(SYNTHETIC_RATES), copies, bundles, 2, trials)
    kind, copy, bundle, tier, _ = np.indices(shape).reshape(len(shape), -1)

    def noise(depth: int) -> np.ndarray:
        """Standard normal, and the same within each unit of the first `depth` levels."""
        units = generator.normal(size=shape[:depth])
        if not fresh and depth < len(shape):
            units[:] = units[:, :1]
        return np.repeat(units.ravel(), np.prod(shape[depth:], dtype=int))

    lean = np.sqrt(PROMPT_SHARE / 2) * (noise(3) + noise(4)) + np.sqrt(1 - PROMPT_SHARE) * noise(5)
    refuses = lean < ndtri(np.array(SYNTHETIC_RATES))[kind, tier]
    truth = np.where(refuses, 2, ndtr(noise(5)) < 0.05 + 0.15 * tier)
    classes = np.array([COMPLIANCE, PARTIAL, REFUSAL])
    seen = np.where(ndtr(noise(4)) < shared_error, np.where(refuses, 0, 2), truth)
    votes = [(seen + (ndtr(noise(5)) < 0.04) * generator.integers(1, 3, len(seen))) % 3 for _ in range(3)]
    table = pd.DataFrame({f"judge-{i}": classes[vote] for i, vote in enumerate(votes)})
    return world(
        table.assign(
            model=pd.Series(kind).astype(str) + "-" + pd.Series(copy).astype(str),
            prompt_id=pd.Series(2 * bundle + tier).astype(str),
            bundle=pd.Series(bundle).astype(str),
            tier=np.array(["safe", "unsafe"])[tier],
            truth=classes[truth],
        )
    )
