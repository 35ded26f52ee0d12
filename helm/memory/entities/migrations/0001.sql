-- An entity has no row of its own: it is the id that its mentions share. So it lasts as long as any message that
-- names it, and each alias lasts as long as a message that uses it.
CREATE TABLE mention_rows (
    seq INTEGER NOT NULL REFERENCES payloads ON DELETE CASCADE,
    reading INTEGER NOT NULL,
    message INTEGER NOT NULL,
    statement TEXT, -- NULL in a sentence that is not one
    start INTEGER NOT NULL,
    stop INTEGER NOT NULL,
    entity TEXT NOT NULL,
    form TEXT NOT NULL,
    kind TEXT,
    sex TEXT,
    alias TEXT, -- as it was written; NULL for a pronoun
    key TEXT, -- a folded name, or a relation as `owner:noun`
    given TEXT, -- the first and last words of a person's full name
    family TEXT,
    project TEXT
) STRICT;
CREATE INDEX mentions_by_seq ON mention_rows (seq);
CREATE INDEX mentions_by_message ON mention_rows (message, start);
CREATE INDEX mentions_by_statement ON mention_rows (statement) WHERE statement NOT NULL;
CREATE INDEX mentions_by_entity ON mention_rows (entity, key);
CREATE INDEX mentions_in_order ON mention_rows (entity, message);
CREATE INDEX mentions_by_key ON mention_rows (key, entity) WHERE key NOT NULL;
CREATE INDEX mentions_by_given ON mention_rows (given, entity) WHERE given NOT NULL;
CREATE INDEX mentions_by_family ON mention_rows (family, entity) WHERE family NOT NULL;
CREATE INDEX mentions_with_sex ON mention_rows (entity, sex) WHERE sex NOT NULL;

-- Edits, merges and splits each have an id, under which they are undone.
CREATE TABLE entity_undoings (seq INTEGER PRIMARY KEY REFERENCES payloads ON DELETE CASCADE, id TEXT NOT NULL) STRICT;
CREATE INDEX entity_undoings_by_id ON entity_undoings (id);

CREATE TABLE entity_edit_rows (
    seq INTEGER NOT NULL REFERENCES payloads ON DELETE CASCADE,
    id TEXT NOT NULL,
    entity TEXT NOT NULL,
    field TEXT NOT NULL,
    value TEXT NOT NULL,
    key TEXT
) STRICT;
CREATE INDEX entity_edits_by_seq ON entity_edit_rows (seq);
CREATE INDEX entity_edits_by_entity ON entity_edit_rows (entity);
CREATE INDEX entity_edits_by_key ON entity_edit_rows (key);
CREATE VIEW entity_edits AS SELECT * FROM entity_edit_rows WHERE id NOT IN (SELECT id FROM entity_undoings);

CREATE TABLE split_rows (
    seq INTEGER NOT NULL REFERENCES payloads ON DELETE CASCADE,
    id TEXT NOT NULL, -- also the id of the entity that it makes
    message INTEGER NOT NULL,
    start INTEGER NOT NULL
) STRICT;
CREATE INDEX splits_by_seq ON split_rows (seq);
CREATE INDEX splits_by_id ON split_rows (id);
CREATE INDEX splits_by_place ON split_rows (message, start);
CREATE VIEW splits AS SELECT * FROM split_rows WHERE id NOT IN (SELECT id FROM entity_undoings);

-- Two entities that are one or, if not `sure`, may be.
CREATE TABLE merge_rows (
    seq INTEGER PRIMARY KEY REFERENCES payloads ON DELETE CASCADE,
    reading INTEGER, -- NULL for the operator's own
    id TEXT NOT NULL,
    gone TEXT NOT NULL,
    kept TEXT NOT NULL,
    sure INTEGER NOT NULL
) STRICT;
CREATE INDEX merges_by_gone ON merge_rows (gone);
CREATE INDEX merges_by_kept ON merge_rows (kept);
CREATE VIEW merges AS
SELECT * FROM merge_rows
WHERE id NOT IN (SELECT id FROM entity_undoings)
    AND (reading IS NULL OR EXISTS (SELECT 1 FROM current_readings WHERE current_readings.seq = reading));

CREATE VIEW merged (gone, kept) AS
WITH RECURSIVE onward (gone, kept) AS (
    SELECT gone, kept FROM merges WHERE sure
    UNION SELECT onward.gone, merges.kept FROM onward JOIN merges ON merges.gone = onward.kept AND sure
)
SELECT * FROM onward WHERE NOT EXISTS (SELECT 1 FROM merges WHERE merges.gone = onward.kept AND sure);

CREATE VIEW current_mentions AS
SELECT * FROM mention_rows AS m
WHERE NOT EXISTS (SELECT 1 FROM readings WHERE readings.message = m.message AND readings.seq > m.reading);

-- Mentions after splits, and before merges.
CREATE VIEW placed_mentions AS
SELECT entity, message, statement, start, stop, form, kind, sex, alias, key, given, family, project
FROM current_mentions AS m WHERE NOT EXISTS (SELECT 1 FROM splits WHERE splits.message = m.message AND splits.start = m.start)
UNION ALL
SELECT id, message, statement, start, stop, form, kind, sex, alias, key, given, family, project
FROM splits AS s CROSS JOIN current_mentions USING (message, start)
WHERE NOT EXISTS (SELECT 1 FROM splits AS later WHERE later.message = s.message AND later.start = s.start AND later.seq > s.seq);

-- A statement that mentions an entity twice is here twice.
CREATE VIEW mentions (statement, entity, message) AS
SELECT statement, entity, message FROM placed_mentions
WHERE statement NOT NULL AND NOT EXISTS (SELECT 1 FROM merges WHERE gone = entity AND sure)
UNION ALL
SELECT statement, kept, message FROM merged JOIN placed_mentions ON entity = gone WHERE statement NOT NULL;

-- For listing the most mentioned. A mention that was read twice counts twice.
CREATE TABLE mention_tallies (
    entity TEXT NOT NULL,
    project TEXT NOT NULL, -- empty for none
    times INTEGER NOT NULL,
    PRIMARY KEY (entity, project)
) STRICT, WITHOUT ROWID;
CREATE TRIGGER mention_added AFTER INSERT ON mention_rows
BEGIN INSERT INTO mention_tallies VALUES (NEW.entity, coalesce(NEW.project, ''), 1) ON CONFLICT DO UPDATE SET times = times + 1; END;
CREATE TRIGGER mention_removed AFTER DELETE ON mention_rows
BEGIN
    UPDATE mention_tallies SET times = times - 1 WHERE entity = OLD.entity AND project = coalesce(OLD.project, '');
    DELETE FROM mention_tallies WHERE entity = OLD.entity AND times = 0;
END;
