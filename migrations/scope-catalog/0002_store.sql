-- The other databases of this store. A database that is missing, or is not the one named here, is refused.
CREATE TABLE IF NOT EXISTS store_members (
    name VARBINARY(64) NOT NULL PRIMARY KEY,
    database_id VARBINARY(64) NOT NULL
);

-- Random. After a restore a revision's number is used again, and this tells a cache that it is another revision.
ALTER TABLE scope_revisions ADD COLUMN nonce BIGINT NOT NULL DEFAULT 0;
