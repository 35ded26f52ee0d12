CREATE TABLE certus_runs (
    seq INTEGER PRIMARY KEY REFERENCES payloads ON DELETE CASCADE,
    id TEXT NOT NULL UNIQUE,
    corpus TEXT NOT NULL
) STRICT;

CREATE TABLE certus_engines (
    seq INTEGER NOT NULL REFERENCES payloads ON DELETE CASCADE,
    engine TEXT NOT NULL,
    PRIMARY KEY (seq, engine)
) STRICT, WITHOUT ROWID;

-- The same probe and the same passage are put to the operator once.
CREATE TABLE certus_doubts (
    seq INTEGER NOT NULL REFERENCES payloads ON DELETE CASCADE,
    key TEXT NOT NULL,
    referral TEXT NOT NULL,
    PRIMARY KEY (seq, key)
) STRICT, WITHOUT ROWID;
CREATE INDEX certus_doubts_by_key ON certus_doubts (key);
