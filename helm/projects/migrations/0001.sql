CREATE TABLE project_names (
    seq INTEGER PRIMARY KEY REFERENCES payloads ON DELETE CASCADE,
    project TEXT NOT NULL,
    name TEXT NOT NULL,
    folded TEXT NOT NULL, -- names match whatever their case
    alias INTEGER NOT NULL
) STRICT;
CREATE INDEX project_names_by_name ON project_names (folded);

CREATE TRIGGER a_name_has_one_project BEFORE INSERT ON project_names
WHEN EXISTS (SELECT 1 FROM project_names WHERE folded = new.folded AND project != new.project)
BEGIN SELECT RAISE(ABORT, 'that name belongs to another project'); END;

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

CREATE TABLE referral_rows (
    seq INTEGER PRIMARY KEY REFERENCES payloads ON DELETE CASCADE,
    id TEXT NOT NULL UNIQUE,
    kind TEXT NOT NULL,
    project TEXT
) STRICT;

CREATE TABLE referral_rulings (
    seq INTEGER PRIMARY KEY REFERENCES payloads ON DELETE CASCADE,
    referral TEXT NOT NULL,
    accepted INTEGER
) STRICT;
CREATE INDEX referral_rulings_by_referral ON referral_rulings (referral);

CREATE VIEW referrals AS
SELECT id, seq, kind, project,
       (SELECT accepted FROM referral_rulings WHERE referral = id ORDER BY seq DESC LIMIT 1) AS accepted
FROM referral_rows;

CREATE TABLE project_links (
    seq INTEGER PRIMARY KEY REFERENCES payloads ON DELETE CASCADE,
    source TEXT NOT NULL,
    edge TEXT NOT NULL,
    target TEXT NOT NULL,
    stands INTEGER NOT NULL
) STRICT;

CREATE TABLE project_merges (
    seq INTEGER PRIMARY KEY REFERENCES payloads ON DELETE CASCADE,
    source TEXT NOT NULL,
    target TEXT NOT NULL,
    referral TEXT NOT NULL
) STRICT;

CREATE TABLE project_grants (
    seq INTEGER PRIMARY KEY REFERENCES payloads ON DELETE CASCADE,
    source TEXT NOT NULL,
    reader TEXT NOT NULL,
    stands INTEGER NOT NULL
) STRICT;

CREATE TABLE project_terms (
    seq INTEGER PRIMARY KEY REFERENCES payloads ON DELETE CASCADE,
    project TEXT NOT NULL,
    folded TEXT NOT NULL,
    old TEXT NOT NULL,
    new TEXT -- NULL takes the rewording back
) STRICT;

CREATE VIEW accepted_merges AS
SELECT m.seq, source, target, referral FROM project_merges AS m CROSS JOIN referrals ON id = referral WHERE accepted;

CREATE VIEW project_edges AS
SELECT seq, source, edge, target FROM (SELECT max(seq), * FROM project_links GROUP BY source, edge, target) WHERE stands
UNION ALL SELECT seq, source, 'merged_into', target FROM accepted_merges;

CREATE VIEW standing_grants AS
SELECT seq, source, reader FROM (SELECT max(seq), * FROM project_grants GROUP BY source, reader) WHERE stands;

-- What is merged into a local-only project, or works in a folder beneath one of its own, is local-only too.
CREATE VIEW local_projects AS
WITH RECURSIVE kept (project) AS (
    SELECT project FROM (SELECT max(seq), * FROM policies GROUP BY project) WHERE local_only
    UNION SELECT source FROM kept JOIN accepted_merges ON target = project
    UNION SELECT below.project FROM kept JOIN project_folders AS own USING (project)
        JOIN project_folders AS below ON below.folder > own.folder || '/' AND below.folder < own.folder || '0'
) SELECT project FROM kept;

CREATE TABLE project_reads (
    reader TEXT NOT NULL,
    source TEXT NOT NULL,
    merged INTEGER NOT NULL, -- or else granted
    PRIMARY KEY (reader, source, merged)
) STRICT, WITHOUT ROWID;

CREATE VIEW project_members AS SELECT reader, source FROM project_reads WHERE merged;
