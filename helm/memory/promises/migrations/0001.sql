-- Each time that a promise was spoken of. `promise` is the id of the statement that was banked first, and stays when
-- that one is erased. Rows are in the order (said, message), since messages arrive in any order.
CREATE TABLE promise_mention_rows (
    seq INTEGER PRIMARY KEY REFERENCES payloads ON DELETE CASCADE,
    reading INTEGER NOT NULL,
    promise TEXT NOT NULL,
    statement TEXT NOT NULL,
    message INTEGER NOT NULL,
    said INTEGER NOT NULL, -- Unix time
    project TEXT,
    moves INTEGER NOT NULL, -- it only gives a new date, so it is no promise by itself
    matter TEXT NOT NULL -- JSON
) STRICT;
CREATE INDEX promise_mentions_by_promise ON promise_mention_rows (promise, said);
CREATE INDEX promise_mentions_by_statement ON promise_mention_rows (statement);

CREATE VIEW promise_mentions AS
SELECT * FROM promise_mention_rows WHERE EXISTS (SELECT 1 FROM current_readings WHERE current_readings.seq = reading);

-- What may close a promise, kept for one that was made earlier but is imported later.
CREATE TABLE promise_report_rows (
    seq INTEGER PRIMARY KEY REFERENCES payloads ON DELETE CASCADE,
    reading INTEGER NOT NULL,
    statement TEXT NOT NULL
) STRICT;
CREATE INDEX promise_reports_by_statement ON promise_report_rows (statement);

-- The way from a person, a thing or a kind of deed to the few mentions and reports that are nearest in time.
CREATE TABLE promise_cues (
    seq INTEGER NOT NULL REFERENCES payloads ON DELETE CASCADE,
    report INTEGER NOT NULL,
    cue TEXT NOT NULL,
    said INTEGER NOT NULL
) STRICT;
CREATE INDEX promise_cues_by_seq ON promise_cues (seq);
CREATE INDEX promise_cues_by_cue ON promise_cues (report, cue, said);

CREATE TABLE promise_ending_rows (
    seq INTEGER NOT NULL REFERENCES payloads ON DELETE CASCADE,
    reading INTEGER, -- NULL for the operator's own act
    mention TEXT NOT NULL, -- one row for each statement of the promise, so that it outlives any one of them
    state TEXT NOT NULL CHECK (state IN ('open', 'done', 'dropped')),
    statement TEXT, -- that reported it
    message INTEGER NOT NULL, -- that statement's, or the act itself
    said INTEGER NOT NULL
) STRICT;
CREATE INDEX promise_endings_by_seq ON promise_ending_rows (seq);
CREATE INDEX promise_endings_by_mention ON promise_ending_rows (mention);
CREATE INDEX promise_endings_by_statement ON promise_ending_rows (statement);

-- A report closes nothing that was promised again afterwards.
CREATE VIEW promise_endings AS
SELECT own.promise, ending.rowid AS position, ending.*
FROM promise_mentions AS own CROSS JOIN promise_ending_rows AS ending ON ending.mention = own.statement
WHERE ending.reading IS NULL OR (
    EXISTS (SELECT 1 FROM current_readings WHERE current_readings.seq = ending.reading)
    AND NOT EXISTS (SELECT 1 FROM promise_mentions AS again WHERE again.promise = own.promise AND again.said > ending.said)
);

-- One row for each statement of a promise. `closed_by` is NULL if it is open, or if the operator closed it by command.
CREATE VIEW commitment_states AS
SELECT mention.statement, mention.promise, coalesce(ending.state, 'open') AS state, ending.statement AS closed_by,
       ending.message AS closed_in, ending.said AS closed_at
FROM promise_mentions AS mention LEFT JOIN promise_ending_rows AS ending ON ending.rowid = (
    SELECT position FROM promise_endings WHERE promise = mention.promise ORDER BY said DESC, message DESC, seq DESC LIMIT 1
);

CREATE INDEX promise_mentions_by_time ON promise_mention_rows (said);
CREATE INDEX promise_mentions_by_deadline ON promise_mention_rows (matter ->> '$.due[1]');
