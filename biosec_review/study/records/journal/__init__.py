"""What a study notes as it changes, so that `study/history` can take a change back.

Each operation is an entry (`entries`). Prompts, responses and verdicts keep every version, and the latest whose entry
stands is shown (`versions`). The small tables keep their values (`catalog_values`) or their changes (`changes`).
Every way into the study follows the `amendments` that stand.
"""
