CREATE TABLE handoffs (
    seq INTEGER PRIMARY KEY REFERENCES payloads ON DELETE CASCADE,
    project TEXT NOT NULL,
    provider TEXT NOT NULL,
    digest TEXT NOT NULL
) STRICT;
CREATE INDEX handoffs_by_digest ON handoffs (digest);

-- Each capsule that has turned up in a transcript.
CREATE TABLE capsule_sightings (
    seq INTEGER NOT NULL REFERENCES payloads ON DELETE CASCADE,
    digest TEXT NOT NULL,
    PRIMARY KEY (seq, digest)
) STRICT;
CREATE INDEX capsule_sightings_by_digest ON capsule_sightings (digest, seq);

-- On the ledger and not a projection, because a rotation that is erased must still hide those before it.
CREATE INDEX rotations ON events (conversation, project) WHERE type = 'chat.rotated';
