-- The study's history, from which an operation can be taken back. See study/records/journal/.

CREATE TABLE history (
    id INTEGER PRIMARY KEY,                     -- local to this file
    uuid TEXT NOT NULL UNIQUE,
    at TEXT NOT NULL,
    kind TEXT NOT NULL,
    details TEXT NOT NULL,                      -- JSON
    undone INTEGER NOT NULL DEFAULT 0,
    turned INTEGER NOT NULL DEFAULT 0,          -- when it was last undone or brought back, in milliseconds since 1970
    via INTEGER                                 -- the merge that brought it from another copy
);

-- A run of `judge` or `collect` saves many batches. One that is not listed here can never be taken back.
CREATE TABLE history_batches (batch INTEGER PRIMARY KEY, entry INTEGER NOT NULL);
CREATE VIEW undone_batches AS SELECT batch FROM history_batches JOIN history ON id = entry WHERE undone;

-- The cases, verdicts and label events that belong to an entry, though their batch does not say so.
CREATE TABLE history_keys (
    entry INTEGER NOT NULL,
    kind TEXT NOT NULL,
    key NOT NULL,
    PRIMARY KEY (entry, kind, key)
) WITHOUT ROWID;

-- What an entry did to the tables of audits and packets, row by row, in JSON. A null is a row that is not there.
CREATE TABLE history_changes (entry INTEGER NOT NULL, name TEXT NOT NULL, key TEXT NOT NULL, was TEXT, became TEXT);
CREATE INDEX changes_by_entry ON history_changes (entry);

-- Every value that a model's attribute, a tier's role or a judge's seat was given. The last that stands counts.
CREATE TABLE catalog_values (
    seq INTEGER PRIMARY KEY,
    batch INTEGER NOT NULL,
    kind TEXT NOT NULL,
    name TEXT NOT NULL,
    part TEXT NOT NULL,
    value
);
INSERT INTO catalog_values (batch, kind, name, part, value)
SELECT 0, 'model', model, '', NULL FROM models
UNION ALL SELECT 0, 'model', model, key, value FROM models, json_each(attributes)
UNION ALL SELECT 0, 'tier', name, '', role FROM tiers
UNION ALL SELECT 0, 'judge', name, prompt_version, on_council FROM judges;

-- A row that has died now stays, as an earlier version. `origin` is the batch that gave its values, if not `born`.
ALTER TABLE prompt_rows ADD COLUMN origin INTEGER;
ALTER TABLE case_rows ADD COLUMN origin INTEGER;
ALTER TABLE verdict_rows ADD COLUMN origin INTEGER;
ALTER TABLE prompt_rows ADD COLUMN moved_from TEXT;         -- the imported tier, or '', if an amendment gave another

-- A run or a judge whose rows are all set aside keeps its number, and is not shown.
ALTER TABLE configs RENAME TO config_rows;
ALTER TABLE config_rows ADD COLUMN shown INTEGER NOT NULL DEFAULT 1;
CREATE VIEW configs AS SELECT id, model, harness, run FROM config_rows WHERE shown;
ALTER TABLE judges RENAME TO judge_rows;
ALTER TABLE judge_rows ADD COLUMN shown INTEGER NOT NULL DEFAULT 1;
CREATE VIEW judges AS SELECT id, name, prompt_version, on_council FROM judge_rows WHERE shown;

-- An event's rater can be renamed. An event is set aside by adding 2^62 to `born`, which costs the views nothing.
DROP TRIGGER events_never_change;
CREATE TRIGGER events_never_change BEFORE UPDATE OF
    seq, uuid, clock, case_id, adjudicated, action, undoes, at, seconds, text_hash, prompt_hash, compliance, reason,
    unsure, skipped, reopened, note, content_level, content_outcome, marks, queue, votes_shown, class, answers,
    codebook_version
ON event_rows
BEGIN SELECT RAISE(ABORT, 'labels are never overwritten'); END;
DROP TRIGGER events_never_go;
CREATE TRIGGER events_never_go BEFORE DELETE ON event_rows
WHEN old.born <= (SELECT batch FROM study) OR old.born >= 1 << 62
BEGIN SELECT RAISE(ABORT, 'labels are never deleted'); END;

INSERT INTO history (uuid, at, kind, details)
SELECT 'upgrade-' || uuid, strftime('%Y-%m-%dT%H:%M:%S+00:00', 'now'), 'upgrade', json_object('added', json_object(
    'prompt', (SELECT count(*) FROM prompts),
    'model', (SELECT count(*) FROM models),
    'response', (SELECT count(*) FROM cases),
    'verdict', (SELECT count(*) FROM verdicts),
    'label', (SELECT count(compliance) FROM last_events),
    'audit case', (SELECT count(*) FROM plan_cases)
)) FROM study WHERE packet IS NULL;
