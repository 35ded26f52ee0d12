CREATE TABLE calendar_rows (seq INTEGER PRIMARY KEY REFERENCES payloads ON DELETE CASCADE, id TEXT NOT NULL) STRICT;
CREATE TABLE calendar_removals (seq INTEGER PRIMARY KEY REFERENCES payloads ON DELETE CASCADE, calendar TEXT NOT NULL) STRICT;
CREATE VIEW calendars AS SELECT * FROM calendar_rows WHERE id NOT IN (SELECT calendar FROM calendar_removals);

CREATE TABLE calendar_checks (
    seq INTEGER PRIMARY KEY REFERENCES payloads ON DELETE CASCADE,
    calendar TEXT NOT NULL,
    failed INTEGER NOT NULL
) STRICT;
CREATE INDEX calendar_checks_by_calendar ON calendar_checks (calendar, failed);

CREATE TABLE occurrence_rows (
    seq INTEGER PRIMARY KEY REFERENCES payloads ON DELETE CASCADE,
    id TEXT NOT NULL,
    calendar TEXT NOT NULL,
    version TEXT NOT NULL,
    begins REAL NOT NULL, -- a time with no zone is indexed as if it were UTC
    ends REAL NOT NULL
) STRICT;
CREATE INDEX occurrences_by_time ON occurrence_rows (ends, begins);

CREATE TABLE occurrence_drops (
    seq INTEGER PRIMARY KEY REFERENCES payloads ON DELETE CASCADE,
    event TEXT NOT NULL,
    version TEXT NOT NULL
) STRICT;
CREATE INDEX occurrence_drops_by_event ON occurrence_drops (event);
CREATE INDEX occurrence_drops_by_version ON occurrence_drops (version);

CREATE VIEW occurrences AS
SELECT * FROM occurrence_rows AS o
WHERE +calendar IN (SELECT id FROM calendars) AND NOT EXISTS (SELECT 1 FROM occurrence_drops WHERE event = o.id);
