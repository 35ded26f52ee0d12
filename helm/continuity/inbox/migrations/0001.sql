CREATE TABLE return_rows (
    seq INTEGER PRIMARY KEY REFERENCES payloads ON DELETE CASCADE,
    id TEXT NOT NULL UNIQUE,
    project TEXT NOT NULL,
    way TEXT NOT NULL,
    sender TEXT NOT NULL,
    said REAL NOT NULL,
    waits INTEGER NOT NULL -- a commit that proposes nothing is evidence, and asks for no answer
) STRICT;
CREATE INDEX returns_by_project ON return_rows (project, waits, said);
CREATE INDEX returns_by_sender ON return_rows (way, sender, said);

CREATE TABLE return_verdicts (
    seq INTEGER PRIMARY KEY REFERENCES payloads ON DELETE CASCADE,
    id TEXT NOT NULL,
    decision TEXT -- NULL if it was dismissed
) STRICT;
CREATE INDEX verdicts_by_return ON return_verdicts (id);

CREATE VIEW returns AS
SELECT *,
    CASE
        WHEN EXISTS (SELECT 1 FROM return_verdicts WHERE id = r.id AND decision NOT NULL) THEN 'accepted'
        WHEN EXISTS (SELECT 1 FROM return_verdicts WHERE id = r.id) THEN 'dismissed'
        WHEN waits THEN 'open'
        ELSE 'noted'
    END AS status
FROM return_rows AS r;

CREATE TABLE drop_rulings (
    seq INTEGER PRIMARY KEY REFERENCES payloads ON DELETE CASCADE,
    path TEXT NOT NULL,
    project TEXT NOT NULL,
    connected INTEGER NOT NULL
) STRICT;

-- Working state: how far a file or a repository has been read. It holds no name or text, so erasure can pass it by.
CREATE TABLE inbox_marks (
    place BLOB PRIMARY KEY, -- a digest of the project and the path
    stamp TEXT NOT NULL,
    tips TEXT NOT NULL, -- a repository's branch heads
    problem TEXT
) STRICT, WITHOUT ROWID;
