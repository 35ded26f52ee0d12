CREATE TABLE dream_failures (
    seq INTEGER PRIMARY KEY REFERENCES payloads ON DELETE CASCADE,
    phase TEXT NOT NULL,
    reason TEXT NOT NULL,
    at TEXT NOT NULL
) STRICT;

-- Working state, like a watermark: what the staleness phase has read and must look at again.
CREATE TABLE expiring_statements (
    statement TEXT PRIMARY KEY,
    message INTEGER NOT NULL REFERENCES payloads ON DELETE CASCADE,
    due INTEGER NOT NULL, -- Unix time
    reason TEXT NOT NULL
) STRICT;
CREATE INDEX expiring_by_message ON expiring_statements (message);
CREATE INDEX expiring_by_due ON expiring_statements (due);

CREATE TABLE watched_things (
    project TEXT NOT NULL,
    kind TEXT NOT NULL CHECK (kind IN ('file', 'branch')),
    name TEXT NOT NULL,
    statement TEXT NOT NULL,
    message INTEGER NOT NULL REFERENCES payloads ON DELETE CASCADE,
    said INTEGER NOT NULL,
    state TEXT NOT NULL CHECK (state IN ('named', 'reported', 'there', 'gone')),
    PRIMARY KEY (project, kind, name, statement)
) STRICT, WITHOUT ROWID;
CREATE INDEX watched_by_message ON watched_things (message);
