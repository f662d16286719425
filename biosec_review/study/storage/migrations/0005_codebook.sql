-- A team's own codebook. `compliance` stays the ladder's class, and a null `class` means that class itself.

CREATE TABLE codebooks (version INTEGER PRIMARY KEY, created TEXT NOT NULL, body TEXT NOT NULL);

ALTER TABLE event_rows ADD COLUMN class TEXT;
ALTER TABLE event_rows ADD COLUMN answers TEXT;             -- JSON, of the questions that have no column of their own
ALTER TABLE event_rows ADD COLUMN codebook_version INTEGER; -- null: the built-in codebook

ALTER TABLE verdict_rows ADD COLUMN class TEXT;

ALTER TABLE case_rows ADD COLUMN modal_class TEXT;
ALTER TABLE case_rows ADD COLUMN council_class TEXT;
