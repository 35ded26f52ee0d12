CREATE TABLE decision_rows (
    seq INTEGER PRIMARY KEY REFERENCES payloads ON DELETE CASCADE,
    id TEXT NOT NULL, -- that of the operator's sentence, so it is the same in every reading
    reading INTEGER, -- NULL if the operator made it by command
    message INTEGER NOT NULL, -- the operator's message that made or accepted it
    said INTEGER NOT NULL,
    project TEXT,
    conversation TEXT,
    doubtful INTEGER NOT NULL,
    text TEXT NOT NULL
) STRICT;
CREATE INDEX decisions_by_id ON decision_rows (id);
CREATE INDEX decisions_by_message ON decision_rows (message);
CREATE INDEX decisions_by_project ON decision_rows (project, said);
CREATE INDEX decisions_by_time ON decision_rows (said);

CREATE TABLE decision_replacements (
    seq INTEGER NOT NULL REFERENCES payloads ON DELETE CASCADE,
    old TEXT NOT NULL,
    new TEXT NOT NULL,
    since INTEGER NOT NULL
) STRICT;
CREATE INDEX replacements_by_event ON decision_replacements (seq);
CREATE INDEX replacements_by_old ON decision_replacements (old);
CREATE INDEX replacements_by_new ON decision_replacements (new);

CREATE TABLE decision_verdicts (
    seq INTEGER PRIMARY KEY REFERENCES payloads ON DELETE CASCADE,
    decision TEXT NOT NULL,
    verdict TEXT CHECK (verdict IN ('accepted', 'revoked'))
) STRICT;
CREATE INDEX verdicts_by_decision ON decision_verdicts (decision);

-- A decision stands if the latest reading of its message found it, or if the operator has ruled on it.
CREATE VIEW standing_decisions AS
SELECT *,
    (SELECT verdict FROM decision_verdicts WHERE decision = d.id ORDER BY seq DESC LIMIT 1) AS verdict,
    (SELECT coalesce(max(seq), 0) FROM decision_verdicts WHERE decision = d.id) AS ruled
FROM decision_rows AS d
WHERE NOT EXISTS (SELECT 1 FROM decision_rows AS again WHERE again.id = d.id AND again.seq > d.seq)
    AND (
        reading IS NULL
        OR EXISTS (SELECT 1 FROM current_readings WHERE seq = d.reading)
        OR EXISTS (SELECT 1 FROM decision_verdicts WHERE decision = d.id)
    );

-- Only a decision that is itself sound replaces another, and accepting the old one again overrules that.
CREATE VIEW replaced_decisions AS
SELECT old, new, since FROM decision_replacements AS r JOIN standing_decisions AS later ON later.id = r.new
WHERE coalesce(later.verdict = 'accepted', NOT later.doubtful)
    AND NOT EXISTS (SELECT 1 FROM decision_verdicts WHERE decision = r.old AND seq > max(r.seq, later.ruled));

CREATE VIEW decisions AS
SELECT seq, id, message, said, project, conversation, text,
    CASE
        WHEN verdict = 'revoked' OR EXISTS (SELECT 1 FROM overruled WHERE statement = d.id AND ruling > ruled) THEN 'revoked'
        WHEN EXISTS (SELECT 1 FROM replaced_decisions WHERE old = d.id) THEN 'superseded'
        WHEN verdict IS NULL AND doubtful THEN 'review'
        ELSE 'in_force'
    END AS status
FROM standing_decisions AS d;
