-- Each Scope's cursor. It moves under this row's lock, because auto-increment order is not commit order.
CREATE TABLE IF NOT EXISTS activity_cursors (
    scope_id VARBINARY(1024) NOT NULL PRIMARY KEY,
    latest BIGINT NOT NULL DEFAULT 0,
    purged_before BIGINT NOT NULL DEFAULT 0
);

-- An event counts at a cursor if place <= cursor < hidden_from. The body is an ActivityEvent.
-- Event_key is a hash of its source and source_event_id. Events with one twin_key are copies of one piece of work.
CREATE TABLE IF NOT EXISTS activities (
    scope_id VARBINARY(1024) NOT NULL,
    place BIGINT NOT NULL,
    hidden_from BIGINT NOT NULL,
    happened_at BIGINT NOT NULL,
    observed_at BIGINT NOT NULL,
    assigned BIGINT NOT NULL,
    source BIGINT NOT NULL,
    time_basis BIGINT NOT NULL,
    agent_label VARBINARY(512) NOT NULL,
    event_key VARBINARY(16) NOT NULL,
    twin_key VARBINARY(16) NOT NULL,
    body LONGBLOB NOT NULL,
    PRIMARY KEY (scope_id, place),
    UNIQUE (event_key)
);

CREATE INDEX IF NOT EXISTS activities_by_time ON activities (scope_id, happened_at);

CREATE INDEX IF NOT EXISTS activities_by_twin ON activities (twin_key);

-- Sightings of Handoff revisions. A revision was made after absent_at and no later than observed_at.
CREATE TABLE IF NOT EXISTS observations (
    scope_id VARBINARY(1024) NOT NULL,
    revision BIGINT NOT NULL,
    time_basis BIGINT NOT NULL,
    observed_at BIGINT NOT NULL,
    absent_at BIGINT NOT NULL,
    PRIMARY KEY (scope_id, revision, time_basis)
);

-- The body is an Adapter.
CREATE TABLE IF NOT EXISTS adapters (
    scope_id VARBINARY(1024) NOT NULL,
    kind BIGINT NOT NULL,
    instance_id VARBINARY(1024) NOT NULL,
    root_scope_id VARBINARY(1024) NOT NULL,
    body LONGBLOB NOT NULL,
    PRIMARY KEY (scope_id, kind, instance_id)
);

CREATE INDEX IF NOT EXISTS adapters_by_root ON adapters (root_scope_id);
