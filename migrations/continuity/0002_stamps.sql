-- Random, and new with each write. After a restore a Scope's numbers are used again, and this tells a cache so.
ALTER TABLE scope_heads ADD COLUMN nonce BIGINT NOT NULL DEFAULT 0;
