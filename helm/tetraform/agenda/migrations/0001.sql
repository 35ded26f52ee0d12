CREATE TABLE allowances (
    seq INTEGER PRIMARY KEY REFERENCES payloads ON DELETE CASCADE,
    project TEXT NOT NULL,
    budget REAL NOT NULL CHECK (budget >= 0),
    runs INTEGER NOT NULL CHECK (runs >= 0)
) STRICT;

CREATE VIEW agendas AS
SELECT * FROM allowances WHERE seq IN (SELECT max(seq) FROM allowances GROUP BY project) AND runs > 0;

CREATE TABLE agenda_runs (
    seq INTEGER PRIMARY KEY REFERENCES payloads ON DELETE CASCADE,
    project TEXT NOT NULL,
    order_id TEXT NOT NULL UNIQUE,
    question TEXT NOT NULL UNIQUE
) STRICT;
