-- The other databases of this store. A database that is missing, or is not the one named here, is refused.
CREATE TABLE IF NOT EXISTS store_members (
    name VARBINARY(64) NOT NULL PRIMARY KEY,
    database_id VARBINARY(64) NOT NULL
);

-- Random. After a restore a revision's number is used again, and this tells a cache that it is another revision.
ALTER TABLE scope_revisions ADD COLUMN nonce BIGINT NOT NULL DEFAULT 0;

-- The key in the Scope's profile, or empty if it has none. It is null in a row of 0.1.0, until a key is first looked up.
ALTER TABLE scopes ADD COLUMN scope_key VARBINARY(1024);
CREATE INDEX IF NOT EXISTS scopes_by_key ON scopes (scope_key);
