-- In a large study, the counts behind the checks as of one batch, so that `status` need not scan the cases.
-- See study/signs.py. The row can always be worked out again.

CREATE TABLE signs (batch INTEGER PRIMARY KEY, counts TEXT NOT NULL);
