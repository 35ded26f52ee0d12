-- Helm's replies in the chat.
CREATE TABLE chat_turns (
    seq INTEGER PRIMARY KEY REFERENCES payloads ON DELETE CASCADE,
    conversation TEXT NOT NULL,
    at REAL NOT NULL,
    route TEXT NOT NULL,
    waited REAL -- seconds to its first content
) STRICT;
CREATE INDEX chat_turns_by_time ON chat_turns (at);

-- What was typed to Helm, by a digest of its text, so that a history that a client resends can be found.
CREATE TABLE chat_words (
    seq INTEGER PRIMARY KEY REFERENCES payloads ON DELETE CASCADE,
    key BLOB NOT NULL
) STRICT;
CREATE INDEX chat_words_by_key ON chat_words (key);
