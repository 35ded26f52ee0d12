-- Helm's replies in the chat.
CREATE TABLE chat_turns (
    seq INTEGER PRIMARY KEY REFERENCES payloads ON DELETE CASCADE,
    conversation TEXT NOT NULL,
    at REAL NOT NULL,
    route TEXT NOT NULL,
    waited REAL -- seconds to its first content
) STRICT;
CREATE INDEX chat_turns_by_time ON chat_turns (at);
