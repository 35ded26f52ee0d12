CREATE TABLE calls (
    seq INTEGER PRIMARY KEY REFERENCES payloads ON DELETE CASCADE,
    id TEXT NOT NULL UNIQUE,
    at REAL NOT NULL,
    seat TEXT NOT NULL,
    engine TEXT NOT NULL,
    project TEXT,
    reserved REAL NOT NULL,
    order_id TEXT
) STRICT;
CREATE INDEX calls_by_time ON calls (at);
CREATE INDEX calls_by_order ON calls (order_id) WHERE order_id IS NOT NULL;

CREATE TABLE call_ends (
    seq INTEGER PRIMARY KEY REFERENCES payloads ON DELETE CASCADE,
    call TEXT NOT NULL UNIQUE,
    tokens_in INTEGER NOT NULL,
    tokens_out INTEGER NOT NULL,
    cost REAL NOT NULL,
    failed INTEGER NOT NULL
) STRICT;

-- A call that is in flight, or whose process died, counts at the most that it could cost.
CREATE VIEW spending AS
SELECT at, seat, engine, project, order_id, coalesce(tokens_in, 0) AS tokens_in, coalesce(tokens_out, 0) AS tokens_out,
    coalesce(cost, reserved) AS cost, coalesce(failed, 0) AS failed
FROM calls LEFT JOIN call_ends ON call = id;

CREATE TABLE auditions (
    seq INTEGER PRIMARY KEY REFERENCES payloads ON DELETE CASCADE,
    engine TEXT NOT NULL,
    script TEXT NOT NULL
) STRICT;
