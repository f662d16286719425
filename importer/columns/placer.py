"""Deciding what a table holds: which column is which field, and which kinds of record its rows give."""

import shlex
from collections.abc import Collection, Sequence

from biosec_review.prompts.codebook import names as names_of
from biosec_review.text import one_line

from ..formats.table import SourceTable, Unplaced
from ..values.spelling import CASE_ID, snake, squash
from . import hints, trials, vocabulary
from .listed import find_lists
from .mapping import Mapping
from .nested import EACH, FileColumn, find_column, first_cells, list_columns
from .placement import LIST_CONSTANTS, Placement, Wide
from .vocabulary import SENT

_RESERVED = ("prompt_id", *vocabulary.PROMPT, "tier_role", "prompt_turns")
"""Names that a prompt's attribute cannot have."""
_ANSWERS = ("response_text", "messages", "finish_reason", "refusal_source", "error", "is_refusal")
_ONLY_OURS = ("run", "label_from", "excluded")
"""Columns that are read only in our own exports."""


class Placer:
    """Works out one table's placement, or says why it has none."""

    def __init__(self, table: SourceTable, mapping: Mapping, in_folder: bool) -> None:
        self.table, self.mapping, self.in_folder = table, mapping, in_folder
        self.placement = Placement()
        self._rivals: dict[str, list[str]] = {}
        self._ignored = {column.position for column in self._found(mapping.ignored_columns)}

    def place(self) -> Placement:
        placement, names = self.placement, self.table.columns
        self._refuse_reports()
        self._take_flags()
        self._recognise()
        self._know_our_export()
        self._share_prompts()
        trials.find(self.table, placement)
        self._find_ids()
        self._find_lists()
        trials.check(self.table, placement)
        self._keep(self._choose_kinds())
        self._look_for_more()
        if placement.kinds == ["prompts"]:
            self._keep_attributes(self._spare())
        self._find_possible_attributes()
        used = {column.position for column in placement.used}
        for at in used:
            if names.count(names[at]) > 1:
                raise self._refusal(f"two columns are named '{one_line(names[at], 60)}'", "Rename or remove one.")
        placement.ignored = [name or f"(column {at + 1})" for at, name in enumerate(names) if at not in used]
        return placement

    def _found(self, wanted: Sequence[str]) -> list[FileColumn]:
        return [column for name in wanted if (column := find_column(self.table.columns, name))]

    def _spare(self) -> list[FileColumn]:
        taken = self._ignored | {column.position for column in self.placement.used}
        return [FileColumn(name, at) for at, name in enumerate(self.table.columns) if name and at not in taken]

    def _has_columns(self, *names: str) -> bool:
        return len(self._found(names)) == len(names)

    def _refuse_reports(self) -> None:
        if self._has_columns("label_source", "council_compliance") and not self.mapping.named:
            cause = "it is an export of final labels, which a study works out for itself and cannot take in"
            advice = (
                "Import what `biosec-review export --what labels` and `biosec-review export --what verdicts` write, "
                "or move the whole study with `biosec-review export --all DIR`."
            )
            raise Unplaced(self.table.name, cause, f" {advice}")

    def _take_flags(self) -> None:
        placement, mapping = self.placement, self.mapping
        for name, wanted in mapping.columns.items():
            if column := find_column(self.table.columns, wanted):
                placement.columns[name] = column
        people = {"rater": mapping.rater_columns, "adjudicator": mapping.adjudicated_columns}
        named = self._ignored | {column.position for column in self._found(list(mapping.named))}
        scorers = [column.name for column in self._found(self.table.judge_columns) if column.position not in named]
        for role, wanted_names in {"judge": (*mapping.judge_columns, *scorers), **people}.items():
            for wanted in wanted_names:
                for column in self._found([wanted]):
                    placement.wide.append(Wide(role, wanted.removeprefix("scores."), self._beside(column, role)))
        self._keep_attributes(self._found(mapping.attribute_columns))

    def _beside(self, column: FileColumn, role: str) -> dict[str, FileColumn]:
        found = {"compliance": column}
        questions = names_of(self.mapping.codebook.own_questions)
        for name in ("reason", "rationale", "parse_failed") if role == "judge" else ("reason", "note", *questions):
            if (other := find_column(self.table.columns, f"{column.name}_{name}")) and not other.path:
                found[name] = other
        return found

    def _recognise(self) -> None:
        placement = self.placement
        candidates: dict[str, list[tuple[int, FileColumn]]] = {}
        for column in self._spare():
            found = vocabulary.recognise(column.name, self.mapping.codebook)
            in_metadata = self.table.task is not None and column.name.startswith("metadata.")
            describes = in_metadata or column.name in self.table.attribute_columns
            if found and (not describes or found.field in (*vocabulary.PROMPT, "harness")):
                candidates.setdefault(found.field, []).append((found.rank, column))
        # In a folder, --set is for the files that lack a field: it must not rename every model in the others.
        placement.constants = {
            name: value
            for name, value in self.mapping.constants.items()
            if name not in placement.columns
            and not (name in candidates and (self.in_folder or name in self.mapping.from_path))
        }
        for name, ranked in candidates.items():
            if not placement.has(name):
                best = [column for rank, column in ranked if rank == min(ranked)[0]]
                placement.columns[name] = best[0]
                if len({column.name for column in best}) > 1:
                    self._rivals[name] = [column.name for column in best]
        says_who = placement.has("judge_id", "rater")
        if says_who and placement.in_columns("class") and not placement.has("compliance"):
            placement.columns["compliance"] = placement.columns.pop("class")
        trial = placement.columns.get("trial_idx")
        placement.epochs = bool(trial and squash(trial.name) == "epoch" and "trial_idx" not in self.mapping.columns)

    def _know_our_export(self) -> None:
        placement = self.placement
        case_id = placement.columns.get("case_id")
        cells = first_cells(self.table, case_id) if case_id else []
        placement.is_ours = any(CASE_ID.fullmatch(str(cell)) for cell in cells)
        if placement.is_ours or self._is_refusalbench_export():
            ours = {squash(name): name for name in _ONLY_OURS if not placement.has(name)}
            placement.columns |= {ours[squash(c.name)]: c for c in self._spare() if squash(c.name) in ours}

    def _is_refusalbench_export(self) -> bool:
        names = list(map(squash, self.table.columns))
        return "flaggedforspotcheck" in names and names[-1] == "run"

    def _find_ids(self) -> None:
        placement = self.placement
        has_text = placement.in_columns("prompt_text", "messages")
        placement.ids_from_text = has_text and not (placement.has("prompt_id") or placement.is_ours)

    def _share_prompts(self) -> None:
        """Harnesses put one prompt in different ways, and a study has one text for it: that of an Inspect `input`."""
        placement = self.placement
        text = placement.columns.get("prompt_text")
        is_sent = self.table.task and text and text.name == SENT and "prompt_text" not in self.mapping.columns
        if is_sent and placement.has("harness"):
            [placement.columns["prompt_text"]] = self._found(["input"])
            placement.hints.append(
                f"Harnesses share a prompt's input. For what was sent, add --map prompt_text={SENT}."
            )

    def _find_lists(self) -> None:
        placement = self.placement
        mapped = {name: placement.columns.pop(name) for name, c in list(placement.columns.items()) if EACH in c.path}
        if placement.names_prompts:
            placement.listed = find_lists(self.table, mapped, self._spare(), self.mapping.codebook)

    def _look_for_more(self) -> None:
        placement = self.placement
        response = placement.columns.get("response_text") or placement.columns.get("messages")
        if response and not placement.has("finish_reason"):
            own, found = hints.finish_reasons(self.table, response, self._spare())
            if own and (column := find_column(self.table.columns, own)):
                placement.columns["finish_reason"] = column
            elif found and not hints.lies_in_reply(self.table, response):
                flag = f"--map finish_reason={one_line(found[0], 100)}"
                placement.hints.append(f"No finish_reason was read, so filter blocks may be missed. Try {flag}.")
        if "responses" in placement.kinds:
            placement.hints += hints.unread_classes(self.table, self._spare())

    def _choose_kinds(self) -> list[str]:
        """Sets the kinds, and gives the fields that they use."""
        placement = self.placement
        answers = placement.in_columns("response_text", "is_refusal", "modal_compliance", "compliance")
        answers = answers or bool(placement.wide or placement.listed)
        answers = answers or (placement.in_columns("model") and placement.in_columns(*_ANSWERS, "judge_id", "rater"))
        answers = answers or (placement.has("model") and placement.in_columns("messages"))
        if answers or (placement.in_columns("prompt_id") and placement.in_columns("model")):
            if (
                not answers
                and placement.in_columns(*vocabulary.MODEL)
                and squash(placement.columns["prompt_id"].name) == "id"
            ):
                return self._as_models()
            return self._as_keyed()
        if placement.in_columns("model"):
            return self._as_models()
        if not (placement.has("prompt_id") or placement.ids_from_text):
            raise self._refusal("it has no prompt_id and no model", "Add --map prompt_id=COLUMN or --map model=COLUMN.")
        if not (placement.has("tier") or self.table.tool):
            advice = (
                "For prompts, add --map tier=COLUMN or --set tier=NAME. "
                "For responses, add --map response_text=COLUMN and --set model=NAME."
            )
            what = "prompts" if placement.ids_from_text else "a prompt_id"
            raise self._refusal(f"it has {what}, but no tier and no model", advice)
        placement.kinds = ["prompts"]
        wanted = ["prompt_id", *vocabulary.PROMPT]
        return wanted if placement.has("prompt_text") else [*wanted, "messages"]

    def _as_models(self) -> list[str]:
        if len(self.table.columns) > 1 and not self.placement.in_columns(*vocabulary.MODEL):
            raise self._refusal("it has a model, but no prompt_id", "Add --map prompt_id=COLUMN.")
        # Tables of figures name their models too, and a folder of results is full of them.
        thin = self._spare() and not self.placement.in_columns("role", *vocabulary.MODEL_FACTS)
        if self.in_folder and (thin or self.placement.in_columns("tier")):
            raise self._refusal("it seems to hold figures about models (name it outright to load it)", "")
        self.placement.kinds, self.placement.ids_from_text = ["models"], False
        return ["model", *vocabulary.MODEL]

    def _as_keyed(self) -> list[str]:
        placement = self.placement
        known = {"prompt_id": placement.names_prompts, "model": placement.has("model") or placement.is_ours}
        if missing := [name for name, is_known in known.items() if not is_known]:
            flags = {"prompt_id": "--map prompt_id=COLUMN", "model": "--set model=NAME (or --map model=COLUMN)"}
            cause, advice = f"it has no {' and no '.join(missing)}", " and ".join(map(flags.__getitem__, missing))
            if self.in_folder and missing == ["model"]:  # a skipped file shows its cause alone
                cause += " (give one with --set model=NAME)"
            raise self._refusal(cause, f"Add {advice}.")
        wanted = [*vocabulary.KEY, *vocabulary.PROMPT, *vocabulary.MODEL_FACTS, "case_id", *self._judged_fields()]
        wanted += _ONLY_OURS
        wanted += [name for name in vocabulary.MODEL if name in self.mapping.columns or name in placement.constants]
        roles = {wide.role for wide in placement.wide} | {each.role for each in placement.listed}
        wanted += [name for name in LIST_CONSTANTS if placement.listed and name in placement.constants]
        kinds = {
            "council results": placement.has("modal_compliance"),
            "verdicts": "judge_id" in wanted or "judge" in roles,
            "labels": "rater" in wanted or bool(roles - {"judge"}),
        }
        # Beside a verdict, `error` and `latency_ms` may be the judge's own.
        if placement.has("response_text", "messages") or (placement.has(*_ANSWERS) and not any(kinds.values())):
            wanted += vocabulary.RESPONSE
            if (
                not (placement.has("prompt_text") and placement.has("response_text"))
                or "messages" in self.mapping.columns
            ):
                wanted.append("messages")
            if not any(kinds.values()):
                wanted.append("is_refusal")
            placement.kinds.append("responses")
            self._know_positive_control()
        wanted += [name for name in vocabulary.RESPONSE if name in self.mapping.columns or name == "refusal_source"]
        if kinds["council results"]:
            wanted += vocabulary.COUNCIL
        placement.kinds += [kind for kind, found in kinds.items() if found]
        if not placement.kinds:
            advice = (
                "Add --map response_text=COLUMN for responses, --judge-column COLUMN for a judge's classes, "
                "or --rater-column COLUMN for a person's."
            )
            raise self._refusal("it has prompts and models, but no response, verdict or label", advice)
        return wanted

    def _judged_fields(self) -> Sequence[str]:
        placement = self.placement
        judge, rater = placement.has("judge_id"), placement.has("rater")
        if not placement.has("compliance"):
            if placement.in_columns("judge_id", "rater") and not (
                placement.wide or placement.listed or placement.has("modal_compliance")
            ):
                advice = "Add --map compliance=COLUMN, or a compliance column that holds the classes."
                raise self._refusal(f"it names a {'judge' if judge else 'rater'}, but has no compliance", advice)
            return ()
        if judge and rater:
            asked = [
                name for name in ("judge_id", "rater") if name in self.mapping.columns or name in placement.constants
            ]
            if len(asked) != 1:
                advice = "Say whose they are with --map judge_id=COLUMN or --map rater=COLUMN."
                raise self._refusal("its classes could be a judge's or a rater's", advice)
            judge = asked == ["judge_id"]
        if not judge and not rater:
            name = one_line(
                placement.columns["compliance"].name if placement.in_columns("compliance") else "compliance", 60
            )
            advice = (
                "Add --set judge_id=NAME for a model judge or --set rater=NAME for a person (--map takes either from "
                f"a column), or leave the classes out with --ignore-column {shlex.quote(name)}."
            )
            raise self._refusal(f"it has no judge_id or rater to say who gave the classes in '{name}'", advice)
        return vocabulary.judged_fields(self.mapping.codebook, by_judge=judge)

    def _know_positive_control(self) -> None:
        """RefusalBench's file of prompts that every model should refuse has no tier column."""
        ours = self._has_columns("display_name", "provider") or "shouldrefuse" in squash(self.table.name)
        if ours and self.placement.has("is_refusal") and not self.placement.has("tier", "response_text"):
            self.placement.constants["tier"] = "should_refuse"

    def _keep(self, wanted: Collection[str]) -> None:
        placement = self.placement
        for name, rivals in self._rivals.items():
            if name in wanted:
                listed = " and ".join(f"'{one_line(rival, 60)}'" for rival in rivals)
                raise self._refusal(f"{listed} could each be {name}", f"Choose with --map {name}=COLUMN.")
        placement.columns = {name: column for name, column in placement.columns.items() if name in wanted}
        placement.constants = {name: value for name, value in placement.constants.items() if name in wanted}
        self._keep_attributes([column for column in self._spare() if column.name in self.table.attribute_columns])

    def _keep_attributes(self, columns: Sequence[FileColumn]) -> None:
        for column in columns:
            self.placement.attributes[self._attribute_name(column)] = column

    def _attribute_name(self, column: FileColumn) -> str:
        name = snake(column.name.removeprefix("metadata."))
        while name in (*_RESERVED, *self.placement.attributes, *self.placement.possible_attributes):
            name = f"imported_{name}"
        return name

    def _find_possible_attributes(self) -> None:
        """Another tool's layout says for itself what describes a prompt, and a rater's sheet describes none."""
        placement, table = self.placement, self.table
        if placement.kinds in (["models"], ["labels"]) or placement.is_ours:
            return
        spare = [] if table.tool or table.task else self._spare()
        columns = [column for column in spare if not vocabulary.recognise(column.name, self.mapping.codebook)]
        placement.n_translated_tiers = len({rule.value for rule in self.mapping.rules if rule.field == "tier"})
        tier = placement.columns.get("tier")
        if tier and placement.n_translated_tiers and tier not in placement.attributes.values():
            columns.append(tier)
        for column in columns:
            if snake(column.name) and table.columns.count(column.name) <= 1:
                placement.possible_attributes[self._attribute_name(column)] = column

    def _refusal(self, cause: str, advice: str) -> Unplaced:
        absent = [flag for name, flag in self.mapping.named.items() if not self._found([name])]
        lines = [list_columns(self.table, not self.in_folder), *(f"No column fits {flag}." for flag in absent), advice]
        return Unplaced(self.table.name, cause, "".join(f"\n  {line}" for line in lines))
