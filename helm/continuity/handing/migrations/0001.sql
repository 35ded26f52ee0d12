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

-- What a project's capsule is drawn from, latest first. Each condition is repeated word for word by its query.
CREATE INDEX talk_by_project ON events (project, unixepoch(said_at))
WHERE type = 'message' AND authority IN ('operator', 'person', 'assistant');
CREATE INDEX tool_calls_by_project ON events (project) WHERE type = 'tool_call';
CREATE INDEX lasting_by_project ON statement_rows (project, authority = 'operator', said) WHERE confidence >= 0.7 AND (
    authority = 'operator' AND kind IN ('objective', 'constraint', 'preference', 'open_question')
    OR kind IN ('concession', 'failed_approach')
);
