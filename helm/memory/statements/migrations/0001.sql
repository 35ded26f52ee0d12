-- One extractor's reading of one message. A later reading replaces it, but rows are only ever added: what is current
-- is a view, so erasing an event leaves exactly what a rebuild would make.
CREATE TABLE readings (
    seq INTEGER PRIMARY KEY REFERENCES payloads ON DELETE CASCADE,
    message INTEGER NOT NULL,
    extractor INTEGER NOT NULL,
    said_in TEXT, -- the message's project
    found INTEGER NOT NULL -- statements
) STRICT;
CREATE INDEX readings_by_message ON readings (message);

CREATE VIEW current_readings AS
SELECT * FROM readings
WHERE NOT EXISTS (SELECT 1 FROM readings AS later WHERE later.message = readings.message AND later.seq > readings.seq);

CREATE TABLE statement_rows (
    reading INTEGER NOT NULL REFERENCES payloads ON DELETE CASCADE,
    id TEXT NOT NULL, -- from the message and the span, so every reading that finds it gives the same one
    message INTEGER NOT NULL,
    start INTEGER NOT NULL,
    stop INTEGER NOT NULL,
    kind TEXT NOT NULL,
    confidence REAL NOT NULL,
    authority TEXT NOT NULL, -- the message's
    speaker TEXT,
    said INTEGER NOT NULL, -- Unix time
    project TEXT,
    conversation TEXT,
    text TEXT NOT NULL
) STRICT;
CREATE INDEX statements_by_reading ON statement_rows (reading);
CREATE INDEX statements_by_id ON statement_rows (id);
CREATE INDEX statements_by_message ON statement_rows (message);
CREATE INDEX statements_by_kind ON statement_rows (kind, said);

CREATE VIEW statements AS
SELECT * FROM statement_rows
WHERE NOT EXISTS (SELECT 1 FROM readings AS later WHERE later.message = statement_rows.message AND later.seq > reading);

CREATE INDEX misreadings ON events (seq) WHERE type = 'statements.failed';
