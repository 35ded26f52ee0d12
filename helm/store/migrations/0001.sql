-- The ledger. An envelope holds no name, path or text, so it can stay for ever.
CREATE TABLE events (
    seq INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    type TEXT NOT NULL,
    version INTEGER NOT NULL,
    said_at TEXT NOT NULL,
    recorded_at TEXT NOT NULL,
    project TEXT,
    conversation TEXT,
    authority TEXT NOT NULL CHECK (authority IN (
        'operator', 'person', 'assistant', 'tool', 'harness', 'repository', 'test', 'external', 'inferred'
    )),
    source_key BLOB NOT NULL UNIQUE,
    parents TEXT NOT NULL, -- event ids, separated by spaces
    digest BLOB NOT NULL, -- of the payload's salt and body
    hash BLOB NOT NULL -- of the previous hash and every column above
) STRICT;

CREATE INDEX events_by_project ON events (project) WHERE project IS NOT NULL;
CREATE INDEX events_by_conversation ON events (conversation) WHERE conversation IS NOT NULL;

-- Every row that is made from an event refers here ON DELETE CASCADE, so erasing a payload takes all of them with it.
CREATE TABLE payloads (
    seq INTEGER PRIMARY KEY REFERENCES events,
    salt BLOB NOT NULL,
    body TEXT NOT NULL
) STRICT;

-- Keys under which nothing may be stored: other names of a stored event, and those of events erased before a restore.
CREATE TABLE spent_keys (key BLOB PRIMARY KEY, event TEXT NOT NULL) STRICT, WITHOUT ROWID;
CREATE INDEX spent_keys_by_event ON spent_keys (event);

-- Working state: how far each follower of the ledger has read.
CREATE TABLE cursors (name TEXT PRIMARY KEY, position INTEGER NOT NULL) STRICT, WITHOUT ROWID;

-- Projections of the envelopes and of the erasure events.
CREATE TABLE parentage (parent TEXT, child INTEGER, PRIMARY KEY (parent, child)) STRICT, WITHOUT ROWID;
CREATE TABLE erasures (event TEXT PRIMARY KEY, seq INTEGER NOT NULL) STRICT, WITHOUT ROWID;

-- INSERT OR REPLACE skips delete triggers, so the insert triggers refuse whatever would replace a row.
CREATE TRIGGER events_only_at_the_end BEFORE INSERT ON events
WHEN NEW.seq IS NOT 1 + (SELECT coalesce(max(seq), 0) FROM events)
    OR EXISTS (SELECT 1 FROM events WHERE id = NEW.id)
    OR EXISTS (SELECT 1 FROM events WHERE source_key = NEW.source_key)
BEGIN SELECT raise(ABORT, 'the ledger is append-only'); END;

CREATE TRIGGER events_never_change BEFORE UPDATE ON events
BEGIN SELECT raise(ABORT, 'the ledger is append-only'); END;

CREATE TRIGGER events_never_go BEFORE DELETE ON events
BEGIN SELECT raise(ABORT, 'the ledger is append-only'); END;

CREATE TRIGGER payloads_only_at_the_end BEFORE INSERT ON payloads
WHEN NEW.seq IS NOT (SELECT max(seq) FROM events) OR EXISTS (SELECT 1 FROM payloads WHERE seq = NEW.seq)
BEGIN SELECT raise(ABORT, 'the ledger is append-only'); END;

CREATE TRIGGER payloads_never_change BEFORE UPDATE ON payloads
BEGIN SELECT raise(ABORT, 'the ledger is append-only'); END;

CREATE TRIGGER payloads_go_only_by_erasure BEFORE DELETE ON payloads
WHEN NOT EXISTS (SELECT 1 FROM erasures JOIN events ON events.id = erasures.event WHERE events.seq = OLD.seq)
BEGIN SELECT raise(ABORT, 'the ledger is append-only; only a recorded erasure removes a payload'); END;
