CREATE TABLE statement_date_rows (
    seq INTEGER NOT NULL REFERENCES payloads ON DELETE CASCADE,
    reading INTEGER NOT NULL,
    statement TEXT NOT NULL,
    start INTEGER NOT NULL, -- Unix time
    stop INTEGER NOT NULL, -- not included; equal to start for a moment
    phrase TEXT NOT NULL
) STRICT;
CREATE INDEX statement_dates_by_seq ON statement_date_rows (seq);
CREATE INDEX statement_dates_by_statement ON statement_date_rows (statement);
CREATE INDEX statement_dates_by_start ON statement_date_rows (start);

CREATE VIEW statement_dates AS
SELECT statement, start, stop, phrase FROM statement_date_rows
WHERE EXISTS (SELECT 1 FROM current_readings WHERE current_readings.seq = reading);
