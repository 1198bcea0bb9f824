-- How far each follower of continuity's changes has come. Times are those of continuity's clock.
-- The anchor is the Scope in which it last saw a step, with that Scope's position: a store that is behind it was restored.
CREATE TABLE IF NOT EXISTS followers (
    name VARBINARY(64) NOT NULL PRIMARY KEY,
    continuity_id VARBINARY(256) NOT NULL,
    resume_at BIGINT NOT NULL,
    full_pass_at BIGINT NOT NULL,
    anchor_scope_id VARBINARY(1024) NOT NULL,
    anchor_position BIGINT NOT NULL
);

-- For each Scope, the id of the last notice of its standing. Due_at is null once that has been delivered.
CREATE TABLE IF NOT EXISTS notices (
    scope_id VARBINARY(1024) NOT NULL PRIMARY KEY,
    notice_id VARBINARY(64) NOT NULL,
    due_at BIGINT,
    failures BIGINT NOT NULL
);

CREATE INDEX IF NOT EXISTS notices_by_due_time ON notices (due_at);

-- One row: which process delivers webhooks and until when, and when they were first switched on.
CREATE TABLE IF NOT EXISTS delivery_lease (
    id BIGINT NOT NULL PRIMARY KEY,
    holder VARBINARY(64) NOT NULL,
    expires_at BIGINT NOT NULL,
    enabled_at BIGINT NOT NULL
);
