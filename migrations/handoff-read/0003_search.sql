-- One row, which whoever changes the search index locks. Its count of saves keeps two processes from indexing the
-- same records.
CREATE TABLE IF NOT EXISTS search_lock (
    id BIGINT NOT NULL PRIMARY KEY,
    save_count BIGINT NOT NULL,
    last_entry_id BIGINT NOT NULL
);

-- How far each Scope's records are indexed.
CREATE TABLE IF NOT EXISTS search_scopes (
    scope_id VARBINARY(1024) NOT NULL PRIMARY KEY,
    body LONGBLOB NOT NULL
);

-- The record that each entry of search_terms stands for. Ids ascend as records are indexed.
CREATE TABLE IF NOT EXISTS search_entries (
    id BIGINT NOT NULL PRIMARY KEY,
    scope_id VARBINARY(1024) NOT NULL,
    series BIGINT NOT NULL,
    ordinal BIGINT NOT NULL
);

CREATE INDEX IF NOT EXISTS search_entries_by_series ON search_entries (scope_id, series);

-- only: sqlite
CREATE VIRTUAL TABLE IF NOT EXISTS search_terms
USING fts5 (terms, detail = none, tokenize = ascii);

-- only: oceanbase
CREATE TABLE IF NOT EXISTS search_terms (
    id BIGINT NOT NULL PRIMARY KEY,
    terms LONGTEXT NOT NULL,
    FULLTEXT INDEX records_by_term (terms) WITH PARSER space
);
