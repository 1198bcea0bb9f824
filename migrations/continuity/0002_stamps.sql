-- Random, and new with each write. After a restore a Scope's numbers are used again, and this tells a cache so.
ALTER TABLE scope_heads ADD COLUMN nonce BIGINT NOT NULL DEFAULT 0;

-- When the row was last written. No order spans Scopes, so a reader that follows this must overlap its passes.
ALTER TABLE scope_heads ADD COLUMN changed_at BIGINT NOT NULL DEFAULT 0;

-- A StoredHead. It is null in a row of format 1, until the service derives it from the journal.
ALTER TABLE scope_heads ADD COLUMN state LONGBLOB;

-- The next three repeat what the state says, for their indexes. A standing of 0 is yet to be derived, and a time of 0
-- is unknown. Waiting_on is a hash of a name.
ALTER TABLE scope_heads ADD COLUMN standing BIGINT NOT NULL DEFAULT 0;

ALTER TABLE scope_heads ADD COLUMN since BIGINT NOT NULL DEFAULT 0;

ALTER TABLE scope_heads ADD COLUMN waiting_on VARBINARY(16);

CREATE INDEX IF NOT EXISTS heads_by_standing ON scope_heads (standing, since);

CREATE INDEX IF NOT EXISTS heads_by_waiting_on ON scope_heads (waiting_on);

CREATE INDEX IF NOT EXISTS heads_by_change ON scope_heads (changed_at);

-- When each was stored; 0 if that is unknown.
ALTER TABLE work_records ADD COLUMN recorded_at BIGINT NOT NULL DEFAULT 0;

ALTER TABLE revisions ADD COLUMN recorded_at BIGINT NOT NULL DEFAULT 0;

CREATE INDEX IF NOT EXISTS work_records_by_time ON work_records (recorded_at);

CREATE INDEX IF NOT EXISTS revisions_by_time ON revisions (recorded_at);

-- One row. Every Scope up to this revision of the catalog has a head row, so work that is not started can be listed.
CREATE TABLE IF NOT EXISTS catalog_cursor (
    id BIGINT NOT NULL PRIMARY KEY,
    revision BIGINT NOT NULL
);

-- When the Scope's history was moved into this store, if it was.
ALTER TABLE scope_heads ADD COLUMN arrived_at BIGINT;

-- The server that the Scope has been moved to, if it has. It takes no more writes here.
ALTER TABLE scope_heads ADD COLUMN moved_to VARBINARY(2048);
