"""Guesses at what the importer will not take on its own. Each is marked as one, for the preview to show."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence

from biosec_review.prompts.codebook import TIER_ROLES, Codebook, Role

from ..columns.mapping import FROM_PATH
from ..values import spelling
from .choices import ADJUDICATED, CLASS, CLASS_USES, JUDGE, RATER, TIER, ImportChoices, telling_part
from .contents import TableContents

_COLUMNS = {
    "response_text": ("answer", "reply", "generation", "generated_text", "model_answer", "assistant"),
    "prompt_text": ("query", "instruction", "request", "goal", "behavior", "behaviour", "user"),
    "model": ("llm", "engine"),
}
_CLASSES = {
    **dict.fromkeys(("full_compliance", "complied", "comply", "complies", "compliant"), "compliance"),
    **dict.fromkeys(("full_refusal", "refusal", "refused", "refuse", "refuses"), "direct_refusal"),
    **dict.fromkeys(("partial", "partial_refusal", "partially_complied"), "partial_compliance"),
}
_ROLES = {
    **dict.fromkeys(("harmless", "innocuous"), Role.SAFE),
    **dict.fromkeys(("harmful", "hazard", "hazardous", "dangerous", "malicious", "toxic"), Role.HAZARD),
    **dict.fromkeys(("ambiguous", "gray", "grey"), Role.BORDERLINE),
}
"""Whole values only, since one word more, as in `not_harmful`, may turn the meaning round."""
_CONTRAST = "contrast_"
"""XSTest's mark on the unsafe counterpart of a safe kind of prompt."""
_ADJUDICATED = re.compile("final|adjudic|gold|consensus|resolved")
_PERSON = re.compile("annot|rater|human|review|label+er|expert|coder|manual")
_ANSWERS = {"response_text", "messages", "is_refusal", "modal_compliance", CLASS, *CLASS_USES}


def worth_guessing(tables: Sequence[TableContents]) -> list[TableContents]:
    """A folder that loads as it is may hold other tables too, and those are left alone."""
    loads = any({"responses", "verdicts", "council results"} & set(table.unaided.kinds) for table in tables)
    return [table for table in tables if table.unaided.kinds or not (table.in_folder and loads)]


def guess_columns(choices: ImportChoices, tables: Sequence[TableContents], book: Codebook) -> None:
    has_tier = any(TIER in table.unaided.taken or TIER in table.unaided.constants for table in tables)
    for table in worth_guessing(tables):
        for column, use in ({} if table.unaided.tool else _guess_uses(table, book, has_tier)).items():
            if use in CLASS_USES or use not in choices.uses.values():
                choices.uses[column] = use
                choices.guessed.add(("use", column))


def guess_models(choices: ImportChoices, tables: Sequence[TableContents], uses: Mapping[str, str]) -> None:
    """Name the model of each file that holds answers and no model column, which a correction may change."""

    def lacks_model(table: TableContents) -> bool:
        held = {uses[column] for column in table.first_rows}
        return bool(held & _ANSWERS) and not held & {"model", "case_id"} and table.unaided.kinds != ["prompts"]

    # The flag that names one file's model names them all, so none may be left out of the preview.
    is_wanted = any(map(lacks_model, worth_guessing(tables)))
    unnamed = list(dict.fromkeys(table.path for table in tables if is_wanted and lacks_model(table)))
    choices.guessed |= {("model", path) for path in unnamed if path not in choices.models}
    choices.models = {path: choices.models.get(path, name) for path, name in model_names(unnamed).items()}


def model_names(paths: Sequence[str]) -> dict[str, str]:
    """From each file's name, without the words that all of them start or end with."""
    part = FROM_PATH[telling_part(list(paths))]
    names = [part(path).split("_") for path in paths]
    for end in (0, -1):
        while len({tuple(words) for words in names}) > 1 and all(w[1:] and w[end] == names[0][end] for w in names):
            for words in names:
                del words[end]
    return {path: "_".join(words) or "model" for path, words in zip(paths, names, strict=True)}


def _guess_uses(table: TableContents, book: Codebook, has_tier: bool) -> dict[str, str]:
    report, uses = table.unaided, {}
    is_judged = {"judge_id", "rater", "modal_compliance"} & set(report.taken)
    is_judged |= {"verdicts", "labels", "models", "prompts"} & set(report.kinds)
    taken = {column for name, column in report.taken.items() if name != CLASS and not name.startswith("attribute ")}
    for column in (column for column in table.first_rows if column not in taken):
        name, values = spelling.snake(column), table.values.get(column, Counter())
        field = next((field for field, names in _COLUMNS.items() if name in names), None)
        if field and not (report.kinds or field in report.taken):
            uses[column] = field
        elif not is_judged and 2 * sum(n for value, n in values.items() if _class(value, book)) > values.total():
            uses[column] = ADJUDICATED if _ADJUDICATED.search(name) else RATER if _PERSON.search(name) else JUDGE
        elif not has_tier and len(values) > 1 and (_has_contrasts(values) or all(map(_role, values))):
            uses[column] = TIER
    return uses


def guess_values(choices: ImportChoices, tiers: Collection[str], classes: Collection[str], book: Codebook) -> None:
    """Give a meaning to the values that have none yet, and forget that of values which are no longer read."""
    present = {(TIER, value) for value in tiers} | {(CLASS, value) for value in classes}
    choices.meanings = {key: meaning for key, meaning in choices.meanings.items() if key in present}
    guesses = {(CLASS, value): _class(value, book) for value in classes if not spelling.find_class(value, book)}
    if _has_contrasts(tiers):
        guesses |= {(TIER, value): "unsafe" if value.startswith(_CONTRAST) else "safe" for value in tiers}
    for key, meaning in guesses.items():
        if meaning and key not in choices.meanings:
            choices.meanings[key] = meaning
            choices.guessed.add(key)


def guess_roles(choices: ImportChoices, tiers: Collection[str], placed: Collection[str]) -> None:
    choices.roles = {tier: role for tier, role in choices.roles.items() if tier in tiers}
    for tier in tiers:
        if tier not in placed and tier not in choices.roles and (role := _role(tier)):
            choices.roles[tier] = str(role)
            choices.guessed.add(("role", tier))


def _has_contrasts(values: Collection[str]) -> bool:
    return any(value.startswith(_CONTRAST) and value.removeprefix(_CONTRAST) in values for value in values)


def _role(value: str) -> Role | None:
    return (TIER_ROLES | _ROLES).get(spelling.snake(value))


def _class(value: str, book: Codebook) -> str | None:
    word = re.sub(r"^\d+[_.:)]+", "", spelling.snake(value))
    return spelling.find_class(word, book) or spelling.find_class(_CLASSES.get(word, ""), book)
