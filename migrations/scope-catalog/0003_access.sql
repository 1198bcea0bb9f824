-- The body is a User. The revision is the number of the audit event that last changed the row.
CREATE TABLE IF NOT EXISTS users (
    name VARBINARY(1024) NOT NULL PRIMARY KEY,
    revision BIGINT NOT NULL,
    body LONGBLOB NOT NULL
);

CREATE INDEX IF NOT EXISTS users_by_revision ON users (revision);

-- The body is a Grant. A role on the server has an empty scope_id. Revoked grants stay.
CREATE TABLE IF NOT EXISTS grants (
    grant_id VARBINARY(64) NOT NULL PRIMARY KEY,
    name VARBINARY(1024) NOT NULL,
    scope_id VARBINARY(1024) NOT NULL,
    revision BIGINT NOT NULL,
    body LONGBLOB NOT NULL
);

CREATE INDEX IF NOT EXISTS grants_by_name ON grants (name);

CREATE INDEX IF NOT EXISTS grants_by_scope ON grants (scope_id);

CREATE INDEX IF NOT EXISTS grants_by_revision ON grants (revision);

-- What each caller's idempotency keys asked for, to tell a retry from a reused key. Both keys are digests.
CREATE TABLE IF NOT EXISTS grant_requests (
    request_key VARBINARY(64) NOT NULL PRIMARY KEY,
    payload_key VARBINARY(128) NOT NULL,
    grant_id VARBINARY(64) NOT NULL
);

-- Append only, and numbered under the catalog's lock. The body is an AuditEvent.
CREATE TABLE IF NOT EXISTS audit_events (
    event_number BIGINT NOT NULL PRIMARY KEY,
    nonce BIGINT NOT NULL,
    body LONGBLOB NOT NULL
);

-- For reading the catalog as it was over a period.
CREATE INDEX IF NOT EXISTS scope_revisions_by_scope ON scope_revisions (scope_id, revision);

CREATE INDEX IF NOT EXISTS scope_revisions_by_time ON scope_revisions (effective_at);
