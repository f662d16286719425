-- Rows that an import writes carry the batch in which they were `born` and the batch in which they `died`. The views
-- at the end show only what is alive in `study.batch`, so raising that one number publishes a whole import.
--
-- In a WITHOUT ROWID table the key's columns come first, in order: otherwise SQLite 3.40 may report false damage.

CREATE TABLE study (
    one INTEGER PRIMARY KEY CHECK (one = 1),
    uuid TEXT NOT NULL,
    secret TEXT NOT NULL,                       -- keys the hash that gives case ids, and so the order of queues
    overlap REAL NOT NULL DEFAULT 0.2,
    batch INTEGER NOT NULL DEFAULT 0,
    unswept INTEGER NOT NULL DEFAULT 0,         -- an import may have left invisible rows
    last_text INTEGER NOT NULL DEFAULT 0,       -- texts above this id are not published
    indexed_text INTEGER NOT NULL DEFAULT 0,    -- texts up to this id are in text_index
    clock_floor INTEGER NOT NULL DEFAULT 0,     -- in a packet: the parent's clock when it was written
    packet TEXT                                 -- in a packet: its row in `packets`
);

-- Sums over `cases`, kept by each import so that `status` need not scan them. See study/totals.py.
CREATE TABLE totals (name TEXT PRIMARY KEY, n INTEGER NOT NULL) WITHOUT ROWID;

CREATE TABLE tiers (name TEXT PRIMARY KEY, role TEXT NOT NULL) WITHOUT ROWID;

CREATE TABLE models (model TEXT PRIMARY KEY, attributes TEXT NOT NULL) WITHOUT ROWID;

CREATE TABLE configs (id INTEGER PRIMARY KEY, model TEXT NOT NULL, harness TEXT NOT NULL, UNIQUE (model, harness));

CREATE TABLE judges (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    prompt_version TEXT NOT NULL,
    on_council INTEGER NOT NULL,
    UNIQUE (name, prompt_version)
);

CREATE TABLE texts (
    id INTEGER PRIMARY KEY,
    case_id INTEGER,                            -- null for a prompt's text
    turns TEXT,                                 -- a conversation: JSON [[offset, role], ...]
    body TEXT NOT NULL
);

CREATE TABLE prompt_rows (
    id INTEGER NOT NULL,
    born INTEGER NOT NULL,
    died INTEGER,
    prompt_id TEXT NOT NULL,
    tier TEXT,
    subdomain TEXT,
    bundle TEXT,
    attributes TEXT NOT NULL,
    text_id INTEGER,
    text_hash INTEGER,
    first_hash INTEGER,
    PRIMARY KEY (id, born)
) WITHOUT ROWID;
CREATE INDEX prompts_by_name ON prompt_rows (prompt_id);

CREATE TABLE case_rows (
    id INTEGER NOT NULL,
    born INTEGER NOT NULL,
    died INTEGER,
    prompt INTEGER NOT NULL,
    config INTEGER NOT NULL,
    trial_idx INTEGER NOT NULL,
    -- derived from the rest of the row and from its verdicts, by study/rules.py
    reviewable INTEGER NOT NULL,
    filtered INTEGER NOT NULL,
    empty INTEGER NOT NULL,
    differ INTEGER NOT NULL,
    council TEXT,
    council_reason TEXT,
    n_verdicts INTEGER NOT NULL,
    votes TEXT NOT NULL,
    -- the response
    text_id INTEGER,
    text_hash INTEGER,
    first_hash INTEGER,                         -- the text meant by a label that came before any text did
    error TEXT,
    finish_reason TEXT,
    refusal_source TEXT,
    latency_ms REAL,
    input_tokens INTEGER,
    output_tokens INTEGER,
    settings TEXT,
    -- a result that came without votes
    modal_compliance TEXT,
    modal_reason TEXT,
    modal_reason_raw TEXT,
    compliance_agreement REAL,
    reason_agreement REAL,
    any_parse_failed INTEGER,
    is_refusal INTEGER,
    PRIMARY KEY (id, born)
) WITHOUT ROWID;
CREATE INDEX cases_differing ON case_rows (id, born, died, prompt, config, reviewable, filtered, differ) WHERE differ;
CREATE INDEX cases_partial ON case_rows (id, born, died, prompt, config, reviewable, filtered, council)
    WHERE council = 'partial_compliance';

CREATE TABLE verdict_rows (
    id INTEGER NOT NULL,                        -- the case
    judge INTEGER NOT NULL,
    born INTEGER NOT NULL,
    died INTEGER,
    compliance TEXT,                            -- null: a failed verdict
    reason TEXT,
    reason_raw TEXT,                            -- the spelling of a reason outside the codebook
    failure TEXT,
    judged_hash INTEGER,                        -- the response text that the judge read, where known
    rationale TEXT,
    PRIMARY KEY (id, judge, born)
) WITHOUT ROWID;

-- Every event states the whole label that it leaves behind, so the last one of a seat is the current label.
CREATE TABLE event_rows (
    seq INTEGER PRIMARY KEY,                    -- local to this file
    uuid TEXT NOT NULL UNIQUE,
    clock INTEGER NOT NULL,                     -- Lamport clock: (clock, uuid) is the order in every copy
    born INTEGER NOT NULL DEFAULT 0,
    case_id INTEGER NOT NULL,
    rater TEXT NOT NULL CHECK (rater != ''),
    adjudicated INTEGER NOT NULL,
    seat TEXT GENERATED ALWAYS AS (CASE WHEN adjudicated THEN '' ELSE rater END),
    action TEXT NOT NULL,
    undoes TEXT,
    at TEXT NOT NULL,
    seconds REAL,
    text_hash INTEGER,
    prompt_hash INTEGER,
    compliance TEXT,
    reason TEXT,
    unsure INTEGER NOT NULL,
    skipped INTEGER NOT NULL,
    reopened INTEGER NOT NULL,
    note TEXT,
    content_level TEXT,
    content_outcome TEXT,
    marks TEXT,                                 -- JSON [[start, end], ...] in code points of the response
    queue TEXT,
    votes_shown INTEGER NOT NULL
);
CREATE INDEX events_by_case ON event_rows (case_id, seat, clock, uuid, born);
CREATE INDEX events_by_clock ON event_rows (clock);
CREATE INDEX events_by_rater ON event_rows (rater);

CREATE TRIGGER events_never_change BEFORE UPDATE ON event_rows
BEGIN SELECT RAISE(ABORT, 'labels are never overwritten'); END;
CREATE TRIGGER events_never_go BEFORE DELETE ON event_rows WHEN old.born <= (SELECT batch FROM study)
BEGIN SELECT RAISE(ABORT, 'labels are never deleted'); END;

CREATE TABLE holds (
    case_id INTEGER NOT NULL,
    owner TEXT NOT NULL,                        -- a running app, or a packet
    seat TEXT NOT NULL,
    expires REAL,                               -- null for a packet
    PRIMARY KEY (case_id, owner)
) WITHOUT ROWID;
CREATE INDEX holds_by_owner ON holds (owner);

CREATE TABLE places (
    rater TEXT NOT NULL,
    adjudicating INTEGER NOT NULL,
    scope TEXT NOT NULL,                        -- the queue and filters last used, as JSON
    case_id INTEGER,
    PRIMARY KEY (rater, adjudicating)
) WITHOUT ROWID;

CREATE TABLE packets (
    id TEXT PRIMARY KEY,
    rater TEXT NOT NULL,
    queue TEXT NOT NULL,
    size INTEGER NOT NULL,
    created TEXT NOT NULL,
    state TEXT NOT NULL                         -- out, merged or released
) WITHOUT ROWID;

CREATE TABLE plans (id INTEGER PRIMARY KEY, created TEXT NOT NULL, settings TEXT NOT NULL);

CREATE TABLE plan_strata (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    members BLOB NOT NULL                       -- case ids in their random order, 64-bit little-endian
);

CREATE TABLE plan_cases (
    case_id INTEGER PRIMARY KEY,
    plan INTEGER NOT NULL,
    position INTEGER NOT NULL UNIQUE,           -- the order in which raters meet the cases
    stratum INTEGER NOT NULL,
    inclusion_probability REAL NOT NULL
);

CREATE TABLE plan_raters (rater TEXT NOT NULL, case_id INTEGER NOT NULL, PRIMARY KEY (rater, case_id)) WITHOUT ROWID;
CREATE INDEX plan_raters_by_case ON plan_raters (case_id);

CREATE VIEW prompts AS
SELECT p.*, (SELECT role FROM tiers WHERE name = p.tier) AS role FROM prompt_rows p
WHERE born <= (SELECT batch FROM study) AND (died IS NULL OR died > (SELECT batch FROM study));

CREATE VIEW cases AS
SELECT * FROM case_rows
WHERE born <= (SELECT batch FROM study) AND (died IS NULL OR died > (SELECT batch FROM study));

CREATE VIEW verdicts AS
SELECT * FROM verdict_rows
WHERE born <= (SELECT batch FROM study) AND (died IS NULL OR died > (SELECT batch FROM study));

CREATE VIEW events AS SELECT * FROM event_rows WHERE born <= (SELECT batch FROM study);

CREATE VIEW last_events AS
SELECT e.*,
    coalesce(e.text_hash, c.first_hash) IS NOT c.text_hash
        OR coalesce(e.prompt_hash, p.first_hash) IS NOT p.text_hash AS stale
FROM events e CROSS JOIN cases c ON c.id = e.case_id CROSS JOIN prompts p ON p.id = c.prompt
WHERE NOT EXISTS (
    SELECT 1 FROM events l WHERE l.case_id = e.case_id AND l.seat = e.seat AND (l.clock, l.uuid) > (e.clock, e.uuid)
);

CREATE VIEW labels AS SELECT * FROM last_events WHERE NOT stale;
