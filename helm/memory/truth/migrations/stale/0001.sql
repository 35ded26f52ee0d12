CREATE TABLE stale_flags (
    seq INTEGER PRIMARY KEY REFERENCES payloads ON DELETE CASCADE,
    event TEXT NOT NULL,
    statement TEXT NOT NULL,
    message INTEGER NOT NULL,
    reason TEXT NOT NULL,
    since INTEGER NOT NULL -- Unix time
) STRICT;
CREATE INDEX stale_flags_by_statement ON stale_flags (statement);
CREATE INDEX stale_flags_by_message ON stale_flags (message);

CREATE TABLE stale_liftings (seq INTEGER PRIMARY KEY REFERENCES payloads ON DELETE CASCADE, flag TEXT NOT NULL) STRICT;
CREATE INDEX stale_liftings_by_flag ON stale_liftings (flag);

CREATE VIEW stale_statements AS
SELECT statement, message, reason, since, event FROM stale_flags
WHERE EXISTS (SELECT 1 FROM statements WHERE statements.id = stale_flags.statement)
    AND NOT EXISTS (SELECT 1 FROM stale_liftings WHERE flag = stale_flags.event);
