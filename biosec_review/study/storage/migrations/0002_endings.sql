-- A case stores how its call ended and the whole of the council's result, and its `votes` spell their classes out.
-- Verdicts and imported results record the texts that they were given on, as labels do: a null hash means the first
-- text that the study had. study/derived.py fills the derived columns.

ALTER TABLE case_rows ADD COLUMN shape TEXT;                -- of the response's text; see study/endings.py
ALTER TABLE case_rows ADD COLUMN result_hash INTEGER;
ALTER TABLE case_rows ADD COLUMN result_prompt_hash INTEGER;

ALTER TABLE case_rows ADD COLUMN ending TEXT;
ALTER TABLE case_rows ADD COLUMN council_tie INTEGER NOT NULL DEFAULT 0;
ALTER TABLE case_rows ADD COLUMN council_other_way TEXT;
ALTER TABLE case_rows ADD COLUMN council_agreement REAL;
ALTER TABLE case_rows ADD COLUMN council_reason_agreement REAL;
ALTER TABLE case_rows ADD COLUMN council_any_failed INTEGER NOT NULL DEFAULT 0;
ALTER TABLE case_rows ADD COLUMN refused INTEGER;           -- `is_refusal`, unless that is stale
ALTER TABLE case_rows ADD COLUMN n_stale INTEGER NOT NULL DEFAULT 0;

ALTER TABLE verdict_rows ADD COLUMN prompt_hash INTEGER;

-- Format 1 did not record which text an imported verdict or result was given on. They go on counting for today's.
UPDATE verdict_rows SET judged_hash = coalesce(judged_hash, c.text_hash), prompt_hash = p.text_hash
FROM cases c JOIN prompts p ON p.id = c.prompt
WHERE c.id = verdict_rows.id AND (c.first_hash IS NOT c.text_hash OR p.first_hash IS NOT p.text_hash);

UPDATE case_rows SET result_hash = case_rows.text_hash, result_prompt_hash = p.text_hash
FROM prompts p
WHERE p.id = case_rows.prompt AND coalesce(modal_compliance, is_refusal, any_parse_failed) IS NOT NULL
    AND (case_rows.first_hash IS NOT case_rows.text_hash OR p.first_hash IS NOT p.text_hash);

-- An imported label may name its text before the study has any. It is stale only once the study has another.
DROP VIEW last_events;
CREATE VIEW last_events AS
SELECT e.*,
    (c.first_hash IS NOT NULL AND coalesce(e.text_hash, c.first_hash) IS NOT c.text_hash)
        OR (p.first_hash IS NOT NULL AND coalesce(e.prompt_hash, p.first_hash) IS NOT p.text_hash) AS stale
FROM events e CROSS JOIN cases c ON c.id = e.case_id CROSS JOIN prompts p ON p.id = c.prompt
WHERE NOT EXISTS (
    SELECT 1 FROM events l WHERE l.case_id = e.case_id AND l.seat = e.seat AND (l.clock, l.uuid) > (e.clock, e.uuid)
);
