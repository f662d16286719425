-- When each value that can be overwritten last was, so that a merge can tell which of two copies has the later one.
-- See study/records/revisions.py.

CREATE TABLE revisions (
    kind TEXT NOT NULL,
    name NOT NULL,                              -- text, or a case's id
    part TEXT NOT NULL,
    at INTEGER NOT NULL,                        -- milliseconds since 1970, and always later than the revision before
    PRIMARY KEY (kind, name, part)
) WITHOUT ROWID;

-- To insert here is to say that the value is being overwritten now.
CREATE VIEW revised AS SELECT kind, name, part FROM revisions;
CREATE TRIGGER revised_now INSTEAD OF INSERT ON revised BEGIN
    INSERT INTO revisions
    VALUES (new.kind, new.name, new.part, CAST((julianday('now') - julianday('1970-01-01')) * 86400000 AS INTEGER))
    ON CONFLICT (kind, name, part) DO UPDATE SET at = max(excluded.at, at + 1);
END;

CREATE TRIGGER rater_excluded AFTER INSERT ON excluded_raters
BEGIN INSERT INTO revised VALUES ('exclusion', new.rater, ''); END;
CREATE TRIGGER rater_included AFTER DELETE ON excluded_raters
BEGIN INSERT INTO revised VALUES ('exclusion', old.rater, ''); END;
CREATE TRIGGER plan_revised AFTER UPDATE OF settings ON plans WHEN new.settings != old.settings
BEGIN INSERT INTO revised VALUES ('plan', new.id, ''); END;

-- A study that is upgraded may have had values overwritten before there was any record of it.
INSERT INTO revisions SELECT 'unrecorded', '', '', 0 FROM study;

-- The order in which runs came. Those of one import share a number. See study/records/run_order.py.
CREATE TABLE runs (name TEXT PRIMARY KEY, arrival INTEGER NOT NULL) WITHOUT ROWID;
INSERT INTO runs SELECT run, min(id) FROM configs GROUP BY run;

ALTER TABLE study ADD COLUMN run_order TEXT NOT NULL DEFAULT '[]';  -- as the user gave it, in JSON
