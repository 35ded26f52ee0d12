-- The Established Results Ledger. `folded` is the text as it is compared, so that a repeat is found.
CREATE TABLE result_rows (
    seq INTEGER PRIMARY KEY REFERENCES payloads ON DELETE CASCADE,
    id TEXT NOT NULL UNIQUE,
    project TEXT,
    order_id TEXT NOT NULL,
    folded TEXT NOT NULL,
    confidence TEXT NOT NULL CHECK (confidence IN ('provisional', 'established'))
) STRICT;
CREATE INDEX results_by_text ON result_rows (project, folded);
CREATE INDEX results_by_order ON result_rows (order_id);

CREATE TABLE result_ratings (
    seq INTEGER PRIMARY KEY REFERENCES payloads ON DELETE CASCADE,
    result TEXT NOT NULL,
    order_id TEXT, -- NULL if it is the operator's
    confidence TEXT NOT NULL CHECK (confidence IN ('established', 'retracted'))
) STRICT;
CREATE INDEX ratings_by_result ON result_ratings (result);
CREATE INDEX ratings_by_order ON result_ratings (order_id);

-- The latest rating stands, except that no run overrules the operator.
CREATE VIEW results AS
SELECT made.seq, made.id, made.project, made.order_id, made.folded, rating.seq AS rating,
       coalesce(rating.confidence, made.confidence) AS confidence
FROM result_rows AS made LEFT JOIN result_ratings AS rating ON rating.seq = (
    SELECT seq FROM result_ratings WHERE result = made.id ORDER BY order_id IS NULL DESC, seq DESC LIMIT 1
);

CREATE TABLE research_questions (
    seq INTEGER PRIMARY KEY REFERENCES payloads ON DELETE CASCADE,
    id TEXT NOT NULL UNIQUE,
    project TEXT,
    folded TEXT NOT NULL
) STRICT;
CREATE INDEX research_questions_by_text ON research_questions (project, folded);

CREATE TABLE settled_questions (
    seq INTEGER PRIMARY KEY REFERENCES payloads ON DELETE CASCADE,
    question TEXT NOT NULL
) STRICT;
CREATE INDEX settled_by_question ON settled_questions (question);

CREATE VIEW open_research_questions AS
SELECT * FROM research_questions WHERE NOT EXISTS (SELECT 1 FROM settled_questions WHERE question = id);
