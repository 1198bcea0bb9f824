-- The Scopes seen so far, and how far each reaches. Every write to a Scope locks its row.
CREATE TABLE IF NOT EXISTS scope_heads (
    scope_id VARBINARY(1024) NOT NULL PRIMARY KEY,
    revision BIGINT NOT NULL DEFAULT 0,
    work_count BIGINT NOT NULL DEFAULT 0,
    invalid_count BIGINT NOT NULL DEFAULT 0,
    publication_count BIGINT NOT NULL DEFAULT 0,
    imported_revision BIGINT NOT NULL DEFAULT 0,
    source_count BIGINT NOT NULL DEFAULT 0,
    change_count BIGINT NOT NULL DEFAULT 0
);

-- The journal. Role 0 is a plain Source, 1 to 4 a WorkKind, and 9 an Artifact's own. The body is a StoredSource.
CREATE TABLE IF NOT EXISTS sources (
    scope_id VARBINARY(1024) NOT NULL,
    source_id VARBINARY(1024) NOT NULL,
    place BIGINT NOT NULL,
    role BIGINT NOT NULL,
    body LONGBLOB NOT NULL,
    PRIMARY KEY (scope_id, source_id),
    UNIQUE (scope_id, place)
);

-- The valid Work records, numbered from 1 in each Scope. The body is a WorkEvent.
-- The subject names the Handoff that a Receipt or an Outcome is about. The next three columns describe a Receipt:
-- its status, whether its evidence was available, and whether its Handoff was committed.
CREATE TABLE IF NOT EXISTS work_records (
    scope_id VARBINARY(1024) NOT NULL,
    ordinal BIGINT NOT NULL,
    kind BIGINT NOT NULL,
    subject VARBINARY(600) NOT NULL,
    status BIGINT NOT NULL,
    available BIGINT NOT NULL,
    committed BIGINT NOT NULL,
    body LONGBLOB NOT NULL,
    PRIMARY KEY (scope_id, kind, subject, ordinal),
    UNIQUE (scope_id, ordinal)
);

-- Every revision of every family. The body is a StoredRevision.
CREATE TABLE IF NOT EXISTS revisions (
    scope_id VARBINARY(1024) NOT NULL,
    family VARBINARY(512) NOT NULL,
    artifact_id VARBINARY(512) NOT NULL,
    revision BIGINT NOT NULL,
    body LONGBLOB NOT NULL,
    PRIMARY KEY (scope_id, family, artifact_id, revision)
);

-- Each Artifact's head, but for a Scope's own Handoff, whose head is in scope_heads.
-- Changed is the Scope's change_count when the head last moved, so that a search index can catch up.
CREATE TABLE IF NOT EXISTS artifact_heads (
    scope_id VARBINARY(1024) NOT NULL,
    family VARBINARY(512) NOT NULL,
    artifact_id VARBINARY(512) NOT NULL,
    revision BIGINT NOT NULL,
    changed BIGINT NOT NULL,
    searchable BIGINT NOT NULL,
    PRIMARY KEY (scope_id, family, artifact_id),
    UNIQUE (scope_id, changed)
);

-- Ordinal counts the Handoffs published into the Scope, and is 0 for other families.
CREATE TABLE IF NOT EXISTS publications (
    scope_id VARBINARY(1024) NOT NULL,
    idempotency_key VARBINARY(1024) NOT NULL,
    ordinal BIGINT NOT NULL,
    family VARBINARY(512) NOT NULL,
    artifact_id VARBINARY(512) NOT NULL,
    PRIMARY KEY (scope_id, idempotency_key),
    UNIQUE (scope_id, ordinal, family, artifact_id)
);
