CREATE TABLE supersession_rows (
    seq INTEGER PRIMARY KEY REFERENCES payloads ON DELETE CASCADE,
    reading INTEGER, -- NULL if a dream found it
    id TEXT NOT NULL, -- from the two statements, so an undoing holds against every later reading
    statement TEXT NOT NULL,
    by_statement TEXT NOT NULL,
    since INTEGER NOT NULL -- Unix time at which the newer one was said
) STRICT;
CREATE INDEX supersessions_by_id ON supersession_rows (id);
CREATE INDEX supersessions_by_old ON supersession_rows (statement);
CREATE INDEX supersessions_by_new ON supersession_rows (by_statement);

CREATE TABLE supersession_undoings (seq INTEGER PRIMARY KEY REFERENCES payloads ON DELETE CASCADE, id TEXT NOT NULL) STRICT;
CREATE INDEX supersession_undoings_by_id ON supersession_undoings (id);

CREATE VIEW supersessions AS
SELECT * FROM supersession_rows AS s
WHERE (reading IS NULL OR EXISTS (SELECT 1 FROM current_readings WHERE current_readings.seq = s.reading))
    AND EXISTS (SELECT 1 FROM statements WHERE statements.id = s.statement)
    AND EXISTS (SELECT 1 FROM statements WHERE statements.id = s.by_statement)
    AND NOT EXISTS (SELECT 1 FROM supersession_undoings AS undone WHERE undone.id = s.id);

CREATE TABLE conflict_rows (
    seq INTEGER PRIMARY KEY REFERENCES payloads ON DELETE CASCADE,
    id TEXT NOT NULL UNIQUE,
    earlier TEXT NOT NULL,
    later TEXT NOT NULL,
    confidence REAL NOT NULL
) STRICT;
CREATE INDEX conflicts_by_earlier ON conflict_rows (earlier);
CREATE INDEX conflicts_by_later ON conflict_rows (later);

CREATE TABLE conflict_rulings (
    seq INTEGER PRIMARY KEY REFERENCES payloads ON DELETE CASCADE,
    conflict TEXT NOT NULL,
    keep TEXT CHECK (keep IN ('earlier', 'later', 'both')),
    since INTEGER NOT NULL
) STRICT;
CREATE INDEX conflict_rulings_by_conflict ON conflict_rulings (conflict);

CREATE VIEW conflicts AS
SELECT c.*, keep, since, r.seq AS ruling FROM conflict_rows AS c
LEFT JOIN conflict_rulings AS r ON r.seq = (SELECT max(seq) FROM conflict_rulings WHERE conflict = c.id)
WHERE EXISTS (SELECT 1 FROM statements WHERE id = earlier) AND EXISTS (SELECT 1 FROM statements WHERE id = later);

CREATE VIEW overruled AS
SELECT earlier AS statement, later AS by_statement, since, ruling FROM conflicts WHERE keep = 'later'
UNION ALL SELECT later, earlier, since, ruling FROM conflicts WHERE keep = 'earlier';

CREATE VIEW superseded AS
SELECT statement, by_statement, since FROM supersessions UNION ALL SELECT statement, by_statement, since FROM overruled;

-- Once either side has ended in some other way, there is nothing left to ask.
CREATE VIEW open_conflicts AS
SELECT * FROM conflicts AS c
WHERE keep IS NULL
    AND NOT EXISTS (SELECT 1 FROM superseded WHERE statement = c.earlier)
    AND NOT EXISTS (SELECT 1 FROM superseded WHERE statement = c.later)
    AND NOT EXISTS (SELECT 1 FROM decisions WHERE id IN (c.earlier, c.later) AND status IN ('revoked', 'superseded'));

-- What each statement is about, so that those on the same matter are found without reading the rest.
CREATE TABLE statement_topics (
    topic TEXT NOT NULL,
    said INTEGER NOT NULL,
    seq INTEGER NOT NULL REFERENCES payloads ON DELETE CASCADE,
    start INTEGER NOT NULL,
    PRIMARY KEY (topic, said, seq, start)
) STRICT, WITHOUT ROWID;
CREATE INDEX statement_topics_by_seq ON statement_topics (seq);

-- The statements that a dream has examined. Like every embedding, these outlast a rebuild.
CREATE TABLE statement_vectors (
    statement TEXT NOT NULL UNIQUE,
    message INTEGER NOT NULL REFERENCES payloads ON DELETE CASCADE,
    voice TEXT NOT NULL, -- the speaker; empty for the operator
    project TEXT,
    vector BLOB NOT NULL -- int8
) STRICT;
CREATE INDEX statement_vectors_by_message ON statement_vectors (message);
CREATE INDEX statement_vectors_by_voice ON statement_vectors (voice);
