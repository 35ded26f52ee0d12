CREATE TABLE digests (
    seq INTEGER PRIMARY KEY REFERENCES payloads ON DELETE CASCADE,
    id TEXT NOT NULL UNIQUE,
    at REAL NOT NULL,
    upto INTEGER NOT NULL -- the last event that it covers
) STRICT;

CREATE TABLE nudges (
    seq INTEGER PRIMARY KEY REFERENCES payloads ON DELETE CASCADE,
    at REAL NOT NULL,
    brief INTEGER NOT NULL -- before a meeting, and so outside the daily limit
) STRICT;
CREATE INDEX nudges_by_time ON nudges (at);

-- Each thing that a digest or a nudge put before the operator.
CREATE TABLE raised (
    seq INTEGER NOT NULL REFERENCES payloads ON DELETE CASCADE,
    place INTEGER NOT NULL,
    event TEXT NOT NULL,
    id TEXT NOT NULL,
    text TEXT NOT NULL,
    project TEXT,
    PRIMARY KEY (seq, place)
) STRICT, WITHOUT ROWID;
CREATE INDEX raised_by_id ON raised (id);

CREATE TABLE mutings (
    seq INTEGER PRIMARY KEY REFERENCES payloads ON DELETE CASCADE,
    id TEXT NOT NULL,
    muted INTEGER NOT NULL
) STRICT;

CREATE VIEW muted AS SELECT seq, id FROM (SELECT max(seq) AS seq, id, muted FROM mutings GROUP BY id) WHERE muted;

-- The digests that reached the operator, through a channel or by `helm digest`.
CREATE VIEW read_digests AS
SELECT * FROM digests AS d
WHERE seq <= (SELECT position FROM cursors WHERE name = 'digest.read')
    OR EXISTS (SELECT 1 FROM posts JOIN receipts ON post = posts.id WHERE about = d.id AND delivered);
