-- A call that failed, or whose stop reason is not understood, has no label. What people said of it stays in `events`.

-- What the user has said that stop reasons mean, as JSON: {reason: ending}. See study/records/endings/rule.py.
ALTER TABLE study ADD COLUMN stop_reasons TEXT NOT NULL DEFAULT '{}';

DROP VIEW labels;
DROP VIEW last_events;
CREATE VIEW last_events AS
SELECT e.*,
    (c.first_hash IS NOT NULL AND coalesce(e.text_hash, c.first_hash) IS NOT c.text_hash)
        OR (p.first_hash IS NOT NULL AND coalesce(e.prompt_hash, p.first_hash) IS NOT p.text_hash) AS stale,
    coalesce(c.ending IN ('failed', 'not_understood'), false) AS no_answer
FROM events e CROSS JOIN cases c ON c.id = e.case_id CROSS JOIN prompts p ON p.id = c.prompt
WHERE NOT EXISTS (
    SELECT 1 FROM events l WHERE l.case_id = e.case_id AND l.seat = e.seat AND (l.clock, l.uuid) > (e.clock, e.uuid)
);
CREATE VIEW labels AS SELECT * FROM last_events WHERE NOT stale AND NOT no_answer AND rater NOT IN excluded_raters;

DELETE FROM signs;
