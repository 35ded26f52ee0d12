CREATE TABLE supersession_rows (
    seq INTEGER PRIMARY KEY REFERENCES payloads ON DELETE CASCADE,
    reading INTEGER NOT NULL,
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
WHERE EXISTS (SELECT 1 FROM current_readings WHERE current_readings.seq = s.reading)
    AND EXISTS (SELECT 1 FROM statements WHERE statements.id = s.statement)
    AND EXISTS (SELECT 1 FROM statements WHERE statements.id = s.by_statement)
    AND NOT EXISTS (SELECT 1 FROM supersession_undoings AS undone WHERE undone.id = s.id);

CREATE VIEW superseded AS SELECT statement, by_statement, since FROM supersessions;

-- What each statement is about, so that those on the same matter are found without reading the rest.
CREATE TABLE statement_topics (
    topic TEXT NOT NULL,
    said INTEGER NOT NULL,
    seq INTEGER NOT NULL REFERENCES payloads ON DELETE CASCADE,
    start INTEGER NOT NULL,
    PRIMARY KEY (topic, said, seq, start)
) STRICT, WITHOUT ROWID;
CREATE INDEX statement_topics_by_seq ON statement_topics (seq);
