CREATE TABLE belief_rows (
    seq INTEGER PRIMARY KEY REFERENCES payloads ON DELETE CASCADE,
    id TEXT NOT NULL UNIQUE,
    project TEXT -- NULL unless all of its first evidence is from one
) STRICT;

-- Each piece is an event of its own, so that erasing one message leaves the belief and the rest of its evidence.
CREATE TABLE belief_evidence (
    seq INTEGER PRIMARY KEY REFERENCES payloads ON DELETE CASCADE,
    belief TEXT NOT NULL,
    message INTEGER NOT NULL,
    start INTEGER NOT NULL,
    stop INTEGER NOT NULL,
    said INTEGER NOT NULL, -- Unix time
    supports INTEGER NOT NULL
) STRICT;
CREATE INDEX belief_evidence_by_belief ON belief_evidence (belief, said);
CREATE INDEX belief_evidence_by_message ON belief_evidence (message, start);

CREATE TABLE belief_change_rows (
    seq INTEGER PRIMARY KEY REFERENCES payloads ON DELETE CASCADE,
    belief TEXT NOT NULL,
    state TEXT NOT NULL CHECK (state IN ('proposed', 'ratified', 'weakening', 'rejected', 'retired', 'undone')),
    undoes INTEGER,
    signed INTEGER NOT NULL, -- 1 for the operator's own act
    said INTEGER NOT NULL
) STRICT;
CREATE INDEX belief_changes_by_belief ON belief_change_rows (belief);

CREATE VIEW belief_changes AS
SELECT * FROM belief_change_rows AS c
WHERE state != 'undone' AND NOT EXISTS (SELECT 1 FROM belief_change_rows WHERE belief = c.belief AND undoes = c.seq);

CREATE VIEW belief_states AS
SELECT *, coalesce((SELECT state FROM belief_changes WHERE belief = b.id ORDER BY seq DESC LIMIT 1), 'proposed') AS state
FROM belief_rows AS b;

CREATE TABLE belief_gates (seq INTEGER PRIMARY KEY REFERENCES payloads ON DELETE CASCADE, wide INTEGER NOT NULL) STRICT;

-- The operator's sentences that could be evidence. Like `vectors`, this is an index and outlasts a rebuild.
CREATE TABLE leanings (
    n INTEGER PRIMARY KEY AUTOINCREMENT,
    message INTEGER NOT NULL REFERENCES payloads ON DELETE CASCADE,
    start INTEGER NOT NULL,
    stop INTEGER NOT NULL,
    said INTEGER NOT NULL,
    project TEXT,
    text TEXT NOT NULL,
    kind TEXT NOT NULL,
    chance REAL NOT NULL,
    vector BLOB NOT NULL, -- float16
    UNIQUE (message, start)
) STRICT;
