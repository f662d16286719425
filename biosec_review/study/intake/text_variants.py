"""Texts that differ only in what no reader sees. The first is kept, so that no judgement goes stale through another."""

from biosec_review.study.intake.names import Names
from biosec_review.study.records.spellings import plain_text

_TEXT_FIELDS = "text_id, text_hash, text_length, shape"
_REPEATED = """(SELECT * FROM raw_cases WHERE rowid IN (SELECT min(rowid) FROM raw_cases
    WHERE text_hash IS NOT NULL GROUP BY id HAVING min(text_hash) != max(text_hash)))"""
"""The first row of each response that this import has with several texts."""
_FINGERPRINTS = (
    ("raw_cases", "id", "result_hash", "result_prompt_hash"),
    ("raw_verdicts", "id", "judged_hash", "prompt_hash"),
    ("raw_labels", "id", "text_hash", "prompt_hash"),
    ("new_events", "case_id", "text_hash", "prompt_hash"),
)
"""The staged tables whose rows name the texts that were judged: the case, the response's hash and the prompt's."""


def keep_first_texts(names: Names) -> int:
    """Compare the responses, as `Names` has done the prompts. Gives the number of both that came in a variant."""
    study = names.study
    study.execute("CREATE TABLE stage.variants (id, is_prompt, variant, kept, PRIMARY KEY (id, is_prompt, variant))")
    for first_rows in (_REPEATED, "cases"):
        differing = study.tuples(
            f"""SELECT a.rowid, a.id, a.text_id, a.text_hash, b.text_id, b.text_hash, b.text_length, b.shape
            FROM raw_cases a JOIN {first_rows} b ON b.id = a.id WHERE a.text_hash != b.text_hash"""
        )
        for row, case_id, text_id, variant, *first in differing.fetchall():
            if plain_text(names.text(text_id)) == plain_text(names.text(first[0])):
                study.execute(f"UPDATE raw_cases SET ({_TEXT_FIELDS}) = (?, ?, ?, ?) WHERE rowid = ?", [*first, row])
                study.execute("UPDATE variants SET kept = ? WHERE id = ? AND kept = ?", [first[1], case_id, variant])
                study.execute("INSERT OR REPLACE INTO variants VALUES (?, 0, ?, ?)", [case_id, variant, first[1]])
    found: int = study.value("SELECT count(DISTINCT id) FROM variants") + len(names.text_variants)
    if found:
        _rebind(names)
    return found


def _rebind(names: Names) -> None:
    """A judgement that was given on a variant was given on the text that is kept."""
    study = names.study
    cases = study.tuples("SELECT id, prompt FROM raw_keys UNION SELECT id, prompt FROM raw_cases").fetchall()
    study.connection.executemany(
        "INSERT INTO variants VALUES (?, 1, ?, ?)",
        ((case_id, *pair) for case_id, prompt in cases for pair in names.text_variants.get(prompt, {}).items()),
    )
    for table, case, *hashes in _FINGERPRINTS:
        for is_prompt, column in enumerate(hashes):
            kept = f"SELECT kept FROM variants WHERE id = r.{case} AND is_prompt = {is_prompt} AND variant = r.{column}"
            study.execute(f"UPDATE {table} AS r SET {column} = ({kept}) WHERE EXISTS ({kept})")
