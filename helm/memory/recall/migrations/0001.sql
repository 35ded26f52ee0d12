-- The pieces of text that recall searches. A passage's id is its event's seq and its place in that event.
CREATE TABLE passages (
    id INTEGER PRIMARY KEY,
    seq INTEGER NOT NULL REFERENCES payloads ON DELETE CASCADE,
    start INTEGER NOT NULL,
    stop INTEGER NOT NULL,
    type TEXT NOT NULL, -- the message's
    prose INTEGER NOT NULL, -- 1 if it is embedded; tool traffic is found by keyword only
    said INTEGER NOT NULL, -- Unix time
    project TEXT,
    conversation TEXT,
    authority TEXT NOT NULL,
    speaker TEXT,
    asks INTEGER NOT NULL, -- 1 if it is nothing but a question, put to Helm
    asking INTEGER NOT NULL, -- these three are its traits
    timely INTEGER NOT NULL,
    specific INTEGER NOT NULL,
    terms TEXT NOT NULL,
    -- Set for a derived text, which stands for another event's message. Its span is of that message.
    message INTEGER REFERENCES payloads ON DELETE CASCADE,
    wording TEXT
) STRICT;
CREATE INDEX passages_by_event ON passages (seq);
CREATE INDEX passages_by_message ON passages (message) WHERE message IS NOT NULL;

CREATE VIRTUAL TABLE keywords USING fts5 (
    terms, content = passages, content_rowid = id, columnsize = 0, tokenize = 'porter unicode61 remove_diacritics 2'
);
INSERT INTO keywords (keywords, rank) VALUES ('secure-delete', 1);
CREATE VIRTUAL TABLE keyword_list USING fts5vocab (keywords, row);

CREATE TRIGGER passage_added AFTER INSERT ON passages
BEGIN INSERT INTO keywords (rowid, terms) VALUES (NEW.id, NEW.terms); END;

CREATE TRIGGER passage_removed AFTER DELETE ON passages
BEGIN INSERT INTO keywords (keywords, rowid, terms) VALUES ('delete', OLD.id, OLD.terms); END;

-- Embeddings outlast a rebuild, since a million take an hour. `n` is the order in which they were made.
CREATE TABLE vectors (
    n INTEGER PRIMARY KEY AUTOINCREMENT,
    passage INTEGER NOT NULL UNIQUE,
    seq INTEGER NOT NULL REFERENCES payloads ON DELETE CASCADE,
    message INTEGER REFERENCES payloads ON DELETE CASCADE,
    signs BLOB NOT NULL, -- one bit for each dimension
    vector BLOB NOT NULL -- int8
) STRICT;
CREATE INDEX vectors_by_event ON vectors (seq);
CREATE INDEX vectors_by_message ON vectors (message) WHERE message IS NOT NULL;

CREATE TABLE vector_space (only INTEGER PRIMARY KEY CHECK (only = 1), embedder TEXT NOT NULL) STRICT;

-- What the catalogue holds of the passages whose ids are above `after` and up to `last`. It is only a copy.
CREATE TABLE packed_pages (last INTEGER PRIMARY KEY, after INTEGER NOT NULL, page BLOB NOT NULL) STRICT;
CREATE TRIGGER packed_passage_removed AFTER DELETE ON passages
BEGIN DELETE FROM packed_pages WHERE last = (SELECT min(last) FROM packed_pages WHERE last >= OLD.id) AND after < OLD.id; END;
CREATE TRIGGER packed_vector_removed AFTER DELETE ON vectors
BEGIN DELETE FROM packed_pages WHERE last = (SELECT min(last) FROM packed_pages WHERE last >= OLD.passage) AND after < OLD.passage; END;
CREATE TRIGGER packed_vector_added AFTER INSERT ON vectors
BEGIN DELETE FROM packed_pages WHERE last = (SELECT min(last) FROM packed_pages WHERE last >= NEW.passage) AND after < NEW.passage; END;

-- The words of what is being erased, until the scrub that ends the same transaction.
CREATE TABLE erased_terms (terms TEXT NOT NULL) STRICT;
CREATE TRIGGER passage_erased AFTER DELETE ON passages
WHEN NOT EXISTS (SELECT 1 FROM payloads WHERE seq = OLD.seq) OR NOT EXISTS (SELECT 1 FROM payloads WHERE seq = coalesce(OLD.message, OLD.seq))
BEGIN INSERT INTO erased_terms VALUES (OLD.terms); END;
