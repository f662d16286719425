-- Runs, labels shared between identical texts, practice, and raters whose labels are set aside.

CREATE TABLE configs_with_runs (
    id INTEGER PRIMARY KEY,
    model TEXT NOT NULL,
    harness TEXT NOT NULL,
    run TEXT NOT NULL DEFAULT '',
    UNIQUE (model, harness, run)
);
INSERT INTO configs_with_runs (id, model, harness) SELECT id, model, harness FROM configs;
DROP TABLE configs;
ALTER TABLE configs_with_runs RENAME TO configs;

ALTER TABLE study ADD COLUMN same_text TEXT NOT NULL DEFAULT 'apart';
ALTER TABLE study ADD COLUMN pass_mark REAL NOT NULL DEFAULT 0.8;
ALTER TABLE study ADD COLUMN must_pass INTEGER NOT NULL DEFAULT 0;
ALTER TABLE study ADD COLUMN check_share REAL NOT NULL DEFAULT 0;

-- The cases that have the same prompt and response as another, with the least id among them. Empty unless the study
-- shares labels. See study/twins.py.
CREATE TABLE twins (case_id INTEGER PRIMARY KEY, first INTEGER NOT NULL);
CREATE INDEX twins_by_first ON twins (first);
DELETE FROM signs;

CREATE TABLE practice (
    sitting TEXT NOT NULL,
    position INTEGER NOT NULL,
    rater TEXT NOT NULL,
    case_id INTEGER,                            -- null for an example that was written into the codebook
    ruling TEXT NOT NULL,
    answer TEXT,
    created TEXT NOT NULL,
    PRIMARY KEY (sitting, position)
) WITHOUT ROWID;
CREATE INDEX practice_by_rater ON practice (rater, case_id);
CREATE INDEX events_adjudicated ON event_rows (case_id) WHERE adjudicated;

-- The cases of a packet that are spot checks. The packet itself does not know them.
CREATE TABLE packet_checks (packet TEXT NOT NULL, case_id INTEGER NOT NULL, PRIMARY KEY (packet, case_id)) WITHOUT ROWID;

CREATE TABLE excluded_raters (rater TEXT PRIMARY KEY) WITHOUT ROWID;
ALTER TABLE plan_raters ADD COLUMN stands_in INTEGER NOT NULL DEFAULT 0;  -- for a rater who is excluded

DROP VIEW labels;
CREATE VIEW labels AS SELECT * FROM last_events WHERE NOT stale AND rater NOT IN excluded_raters;
