-- One row for each field that a version of a Knowtext changed. A NULL project has a Knowtext too.
CREATE TABLE knowtext_revisions (
    seq INTEGER PRIMARY KEY REFERENCES payloads ON DELETE CASCADE,
    project TEXT,
    version INTEGER NOT NULL
) STRICT;
CREATE INDEX knowtext_by_project ON knowtext_revisions (project, version);
