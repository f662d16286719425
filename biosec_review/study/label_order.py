"""The order in which labels on different cases were given, which decides repeats, drift and a text's latest ruling.

Imported labels have no order, and their clocks and ids only reflect how they were imported. So that the same data give
the same figures in every study, they are shuffled by a hash of their key.
"""

_KEY_HASH = """SELECT text_hash(json_array(p.prompt_id, g.model, g.harness, c.trial_idx, g.run))
    FROM cases c CROSS JOIN prompts p ON p.id = c.prompt CROSS JOIN configs g ON g.id = c.config"""


def in_order_given(label: str) -> str:
    """SQL to follow `ORDER BY`, oldest first. An import that corrects a label comes just after what it corrects."""
    seat = f"FROM events s WHERE s.case_id = {label}.case_id AND s.seat = {label}.seat"
    imported = f"CASE WHEN {label}.action = 'import' THEN"
    return f"""{imported} (SELECT coalesce(max(s.clock), 0) {seat} AND s.action != 'import') ELSE {label}.clock END,
        {imported} (SELECT count(*) {seat}) END,
        {imported} ({_KEY_HASH} WHERE c.id = {label}.case_id) ELSE {label}.uuid END,
        {label}.seat"""
