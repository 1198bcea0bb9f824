-- The id of a searchable head's entry in note_terms. It is 0 until the head is indexed, as in a row of format 1.
ALTER TABLE artifact_heads ADD COLUMN entry_id BIGINT NOT NULL DEFAULT 0;

CREATE INDEX IF NOT EXISTS artifacts_by_entry ON artifact_heads (entry_id, searchable, scope_id);

-- only: sqlite
CREATE VIRTUAL TABLE IF NOT EXISTS note_terms USING fts5 (terms, tokenize = ascii);

-- only: oceanbase
CREATE TABLE IF NOT EXISTS note_terms (
    id BIGINT NOT NULL PRIMARY KEY,
    terms LONGTEXT NOT NULL,
    FULLTEXT INDEX notes_by_term (terms) WITH PARSER space
);

-- How often text in the Scope has been redacted. It tells the search index that records it has read have changed.
ALTER TABLE scope_heads ADD COLUMN redaction_count BIGINT NOT NULL DEFAULT 0;
