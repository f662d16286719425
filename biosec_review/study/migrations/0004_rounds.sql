-- Audits in rounds, and the queue of cases whose label is most likely wrong.

ALTER TABLE plan_cases ADD COLUMN round INTEGER;            -- null in a plan that was drawn at once

CREATE TABLE doubts (case_id INTEGER PRIMARY KEY, position INTEGER NOT NULL UNIQUE);
