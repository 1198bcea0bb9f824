-- One row. Every change to the catalog locks it, so changes are serial and numbered in commit order.
CREATE TABLE IF NOT EXISTS catalog (
    id BIGINT NOT NULL PRIMARY KEY,
    revision BIGINT NOT NULL,
    effective_at BIGINT NOT NULL,
    server_id VARBINARY(64) NOT NULL,
    default_scope_id VARBINARY(1024) NOT NULL
);

CREATE TABLE IF NOT EXISTS scopes (
    scope_id VARBINARY(1024) NOT NULL PRIMARY KEY,
    revision BIGINT NOT NULL
);

-- Append only. The body is a CatalogRevision.
CREATE TABLE IF NOT EXISTS scope_revisions (
    revision BIGINT NOT NULL PRIMARY KEY,
    scope_id VARBINARY(1024) NOT NULL,
    effective_at BIGINT NOT NULL,
    body LONGBLOB NOT NULL
);

-- The revision that a creation made, to tell a retry from a reused key.
CREATE TABLE IF NOT EXISTS scope_creations (
    idempotency_key VARBINARY(1024) NOT NULL PRIMARY KEY,
    revision BIGINT NOT NULL
);

CREATE TABLE IF NOT EXISTS scope_bindings (
    integration VARBINARY(512) NOT NULL,
    kind VARBINARY(256) NOT NULL,
    external_id VARBINARY(1024) NOT NULL,
    scope_id VARBINARY(1024) NOT NULL,
    PRIMARY KEY (integration, kind, external_id)
);

-- The body is a WorkspaceBinding.
CREATE TABLE IF NOT EXISTS workspaces (
    workspace_id VARBINARY(1024) NOT NULL PRIMARY KEY,
    body LONGBLOB NOT NULL
);
