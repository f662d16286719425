-- A clock now tells the time, in microseconds, so that a rater's later choice stands whichever copy it was made in.
-- Clocks that only counted get their event's time, or that of an earlier one of the seat if it is later, so every seat
-- keeps its order. A look at the votes makes no choice, and keeps to the time of the event before it.
DROP TRIGGER events_never_change;

UPDATE event_rows SET clock = clock + 1000000 * timed.seconds FROM (
    SELECT seq, max(CASE WHEN action = 'reveal' THEN 0 ELSE coalesce(CAST(strftime('%s', at) AS INTEGER), 0) END)
        OVER (PARTITION BY case_id, seat ORDER BY clock, uuid) AS seconds
    FROM event_rows
) AS timed WHERE timed.seq = event_rows.seq AND clock < 1000000000000;

CREATE TRIGGER events_never_change BEFORE UPDATE ON event_rows
BEGIN SELECT RAISE(ABORT, 'labels are never overwritten'); END;

-- The note that a person was writing when the app ended.
CREATE TABLE note_drafts (
    rater TEXT NOT NULL,
    adjudicating INTEGER NOT NULL,
    case_id INTEGER NOT NULL,
    text TEXT NOT NULL,
    PRIMARY KEY (rater, adjudicating)
) WITHOUT ROWID;
