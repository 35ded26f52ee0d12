CREATE TABLE binding_rows (
    seq INTEGER PRIMARY KEY REFERENCES payloads ON DELETE CASCADE,
    id TEXT NOT NULL UNIQUE,
    project TEXT NOT NULL
) STRICT;
CREATE INDEX bindings_by_project ON binding_rows (project);

CREATE TABLE unbindings (seq INTEGER PRIMARY KEY REFERENCES payloads ON DELETE CASCADE, binding TEXT NOT NULL) STRICT;
CREATE INDEX unbindings_by_binding ON unbindings (binding);

CREATE VIEW live_bindings AS SELECT * FROM binding_rows WHERE NOT EXISTS (SELECT 1 FROM unbindings WHERE binding = id);

CREATE TABLE verifications (seq INTEGER PRIMARY KEY REFERENCES payloads ON DELETE CASCADE, binding TEXT NOT NULL) STRICT;
CREATE INDEX verifications_by_binding ON verifications (binding);

CREATE TABLE acceptances (seq INTEGER PRIMARY KEY REFERENCES payloads ON DELETE CASCADE, project TEXT NOT NULL) STRICT;
CREATE INDEX acceptances_by_project ON acceptances (project);

CREATE TABLE checkpoints (seq INTEGER PRIMARY KEY REFERENCES payloads ON DELETE CASCADE, project TEXT NOT NULL) STRICT;
CREATE INDEX checkpoints_by_project ON checkpoints (project);

-- Working state: projects that have changed and have not yet reached a boundary. Times are Unix times.
CREATE TABLE checkpoints_owed (
    project TEXT PRIMARY KEY,
    seq INTEGER NOT NULL, -- of the latest change
    recorded INTEGER NOT NULL,
    said INTEGER NOT NULL,
    boundary TEXT -- one that an event has already marked
) STRICT, WITHOUT ROWID;
