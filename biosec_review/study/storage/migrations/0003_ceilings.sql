-- What it takes to infer that an answer was cut off. See study/ceilings.py.

ALTER TABLE case_rows ADD COLUMN text_length INTEGER;

CREATE TABLE ceilings (config INTEGER PRIMARY KEY, length INTEGER NOT NULL);
