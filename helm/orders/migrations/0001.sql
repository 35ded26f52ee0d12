CREATE TABLE orders (
    seq INTEGER PRIMARY KEY REFERENCES payloads ON DELETE CASCADE,
    id TEXT NOT NULL UNIQUE,
    kind TEXT NOT NULL,
    project TEXT,
    first_due REAL NOT NULL,
    -- These three copy its latest move, by the triggers below.
    status TEXT NOT NULL DEFAULT 'queued',
    move INTEGER NOT NULL DEFAULT 0,
    due REAL NOT NULL
) STRICT;
CREATE INDEX orders_by_status ON orders (status, due);

CREATE TABLE order_moves (
    seq INTEGER PRIMARY KEY REFERENCES payloads ON DELETE CASCADE,
    order_id TEXT NOT NULL,
    status TEXT NOT NULL CHECK (status IN ('queued', 'running', 'waiting', 'answered', 'closed', 'failed', 'cancelled')),
    due REAL NOT NULL,
    setback INTEGER NOT NULL
) STRICT;
CREATE INDEX moves_by_order ON order_moves (order_id);
CREATE UNIQUE INDEX settled_once ON order_moves (order_id, status) WHERE status IN ('answered', 'closed', 'failed', 'cancelled');

CREATE TRIGGER order_moved AFTER INSERT ON order_moves
BEGIN UPDATE orders SET status = NEW.status, move = NEW.seq, due = NEW.due WHERE id = NEW.order_id; END;

CREATE TRIGGER order_move_erased AFTER DELETE ON order_moves
BEGIN
    UPDATE orders SET (status, move, due) = (
        SELECT status, seq, due FROM order_moves WHERE order_id = orders.id
        UNION ALL SELECT 'queued', 0, orders.first_due ORDER BY 2 DESC LIMIT 1
    ) WHERE id = OLD.order_id;
END;

CREATE TABLE order_steps (
    seq INTEGER PRIMARY KEY REFERENCES payloads ON DELETE CASCADE,
    order_id TEXT NOT NULL,
    name TEXT NOT NULL,
    UNIQUE (order_id, name)
) STRICT;

-- Working state: until when an outside agent's claim holds. The worker's own claims last as long as it does.
CREATE TABLE leases (
    seq INTEGER PRIMARY KEY REFERENCES payloads ON DELETE CASCADE, -- of the claim, which is its fence
    expires REAL NOT NULL
) STRICT;

CREATE TABLE posts (
    seq INTEGER PRIMARY KEY REFERENCES payloads ON DELETE CASCADE,
    id TEXT NOT NULL UNIQUE,
    kind TEXT NOT NULL,
    about TEXT NOT NULL,
    conversation TEXT,
    project TEXT,
    pending INTEGER NOT NULL DEFAULT 1
) STRICT;
CREATE INDEX posts_by_subject ON posts (about);
CREATE INDEX pending_posts ON posts (seq) WHERE pending;

CREATE TABLE receipts (
    seq INTEGER PRIMARY KEY REFERENCES payloads ON DELETE CASCADE,
    post TEXT NOT NULL UNIQUE,
    delivered INTEGER NOT NULL -- 0 if it was withdrawn
) STRICT;

CREATE TRIGGER post_received AFTER INSERT ON receipts BEGIN UPDATE posts SET pending = 0 WHERE id = NEW.post; END;
CREATE TRIGGER receipt_erased AFTER DELETE ON receipts BEGIN UPDATE posts SET pending = 1 WHERE id = OLD.post; END;

CREATE TABLE reminders (seq INTEGER PRIMARY KEY REFERENCES payloads ON DELETE CASCADE, id TEXT NOT NULL UNIQUE, recurs INTEGER NOT NULL) STRICT;

CREATE TABLE reminder_turns (
    seq INTEGER PRIMARY KEY REFERENCES payloads ON DELETE CASCADE,
    reminder TEXT NOT NULL,
    what TEXT NOT NULL CHECK (what IN ('fired', 'snoozed', 'cancelled'))
) STRICT;
CREATE INDEX turns_by_reminder ON reminder_turns (reminder);

CREATE VIEW live_reminders AS
SELECT * FROM (
    SELECT *, (SELECT max(seq) FROM reminder_turns WHERE reminder = id) AS turn FROM reminders
) WHERE coalesce((SELECT what = 'snoozed' OR (what = 'fired' AND recurs) FROM reminder_turns WHERE seq = turn), true);
