-- Each Scope's head as the last sweep saw it.
CREATE TABLE IF NOT EXISTS known_scopes (
    scope_id VARBINARY(1024) NOT NULL PRIMARY KEY,
    revision BIGINT NOT NULL,
    first_seen_at BIGINT NOT NULL
);

-- One row: when the last whole sweep began. A revision above a known head did not exist then.
CREATE TABLE IF NOT EXISTS sweeps (
    id BIGINT NOT NULL PRIMARY KEY,
    began_at BIGINT NOT NULL
);
