-- Audits in rounds, and the queue of cases whose label is most likely wrong. Each round has a row in `plans`, and cuts
-- the cases that are left into strata of its own. The new columns are null in a plan that was drawn at once.

ALTER TABLE plan_cases ADD COLUMN round INTEGER;

ALTER TABLE plan_strata ADD COLUMN round INTEGER;
ALTER TABLE plan_strata ADD COLUMN band INTEGER;            -- how much the predictor doubted the council, from 0 up
ALTER TABLE plan_strata ADD COLUMN probability REAL;        -- each member's chance of being drawn in this round
ALTER TABLE plan_strata ADD COLUMN predictions BLOB;        -- each member's chance of being a refusal, 32-bit floats

CREATE TABLE doubts (case_id INTEGER PRIMARY KEY, position INTEGER NOT NULL UNIQUE);
CREATE TABLE doubts_ranked (batch INTEGER NOT NULL, event INTEGER);  -- one row: the study's version at that time
