CREATE TABLE project_names (
    seq INTEGER PRIMARY KEY REFERENCES payloads ON DELETE CASCADE,
    project TEXT NOT NULL,
    name TEXT NOT NULL,
    folded TEXT NOT NULL UNIQUE -- names match whatever their case
) STRICT;

CREATE TABLE project_folders (
    seq INTEGER PRIMARY KEY REFERENCES payloads ON DELETE CASCADE,
    project TEXT NOT NULL,
    folder TEXT NOT NULL UNIQUE
) STRICT;

CREATE TABLE policies (
    seq INTEGER PRIMARY KEY REFERENCES payloads ON DELETE CASCADE,
    project TEXT NOT NULL,
    local_only INTEGER NOT NULL
) STRICT;
