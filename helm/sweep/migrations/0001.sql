-- Projection: the folders that the operator asked Helm to watch.
CREATE TABLE watch_rulings (
    seq INTEGER PRIMARY KEY REFERENCES payloads ON DELETE CASCADE,
    path TEXT NOT NULL,
    project TEXT,
    mine INTEGER NOT NULL,
    watched INTEGER NOT NULL
) STRICT;

CREATE TABLE exclusion_rulings (
    seq INTEGER PRIMARY KEY REFERENCES payloads ON DELETE CASCADE,
    pattern TEXT NOT NULL,
    excluded INTEGER NOT NULL
) STRICT;

-- Working state: how far each file has been read. It moves in the transaction that stores what it passed.
CREATE TABLE watermarks (
    path TEXT PRIMARY KEY,
    stamp TEXT, -- the file's size and times once it had been read to its end; NULL part-way
    offset INTEGER NOT NULL,
    line INTEGER NOT NULL,
    fingerprint BLOB NOT NULL, -- of the bytes before the offset
    format TEXT,
    state BLOB NOT NULL, -- what the reader must remember; never conversation text
    chain BLOB NOT NULL,
    error TEXT
) STRICT;

-- Working state: records that could not be read. The reason never quotes them.
CREATE TABLE parked (
    path TEXT NOT NULL REFERENCES watermarks ON DELETE CASCADE,
    place TEXT NOT NULL,
    reason TEXT NOT NULL,
    PRIMARY KEY (path, place)
) STRICT, WITHOUT ROWID;
