-- A row never changes what it says. To say more of a commit, the row is hidden and a new one is added.

-- A commit that replaces others has the time of its last new content as its happened_at. Origin_at is the time of the
-- work that it replaces, and made_at is when it replaced that. The defaults lie outside every period.
ALTER TABLE activities ADD COLUMN origin_at BIGINT NOT NULL DEFAULT 9223372036854775807;

ALTER TABLE activities ADD COLUMN made_at BIGINT NOT NULL DEFAULT -9223372036854775807;

ALTER TABLE activities ADD COLUMN replaced_at BIGINT NOT NULL DEFAULT 9223372036854775807;

-- What else is known of a commit: a CommitFacts.
ALTER TABLE activities ADD COLUMN facts VARBINARY(512) NOT NULL DEFAULT '';

-- A commit's twin_key is now the first 40 digits of its SHA, which its source_event_id holds after the Scope's id.
-- only: oceanbase
ALTER TABLE activities MODIFY COLUMN twin_key VARBINARY(40) NOT NULL;

-- only: oceanbase
UPDATE activities
SET twin_key = SUBSTR(body, INSTR(body, CONCAT(scope_id, ':')) + LENGTH(scope_id) + 1, 40)
WHERE source = 2 AND LENGTH(twin_key) = 16 AND INSTR(body, CONCAT(scope_id, ':')) > 0;

-- only: sqlite
UPDATE activities
SET twin_key = SUBSTR(body, INSTR(body, CAST(scope_id || ':' AS BLOB)) + LENGTH(scope_id) + 1, 40)
WHERE source = 2 AND LENGTH(twin_key) = 16 AND INSTR(body, CAST(scope_id || ':' AS BLOB)) > 0;

-- Reports list assigned and unassigned events apart, newest first.
CREATE INDEX IF NOT EXISTS activities_in_order ON activities (scope_id, assigned, happened_at, place);

-- only: sqlite
DROP INDEX IF EXISTS activities_by_time;

-- How many events count at a Scope's latest cursor, so that a report need not count them one by one.
-- A bucket is the 2^41 microseconds, about 25 days, that begin at (bucket << 41) - 2^60.
CREATE TABLE IF NOT EXISTS activity_tallies (
    scope_id VARBINARY(1024) NOT NULL,
    bucket BIGINT NOT NULL,
    assigned BIGINT NOT NULL,
    source BIGINT NOT NULL,
    time_basis BIGINT NOT NULL,
    total BIGINT NOT NULL,
    PRIMARY KEY (scope_id, bucket, assigned, source, time_basis)
);

CREATE INDEX IF NOT EXISTS activity_tallies_by_bucket ON activity_tallies (bucket);

REPLACE INTO activity_tallies (scope_id, bucket, assigned, source, time_basis, total)
SELECT scope_id, (happened_at + 1152921504606846976) >> 41, assigned, source, time_basis, COUNT(*) FROM activities
WHERE hidden_from = 9223372036854775807 GROUP BY 1, 2, 3, 4, 5;

-- The cursor of the shipped commits of a repository's Scope.
ALTER TABLE activity_cursors ADD COLUMN shipped BIGINT NOT NULL DEFAULT 0;

ALTER TABLE activity_cursors ADD COLUMN unseen_before BIGINT NOT NULL DEFAULT 0;

-- No event that retention could purge was recorded before this time.
ALTER TABLE activity_cursors ADD COLUMN kept_since BIGINT NOT NULL DEFAULT 0;

-- The first-parent line of each repository's default branch. A row counts at a cursor if place <= cursor < hidden_from.
-- Owner_id is the commit's Scope, or the repository's if it is unassigned. The body is a ShippedCommit.
CREATE TABLE IF NOT EXISTS shipped_commits (
    scope_id VARBINARY(1024) NOT NULL,
    committed_at BIGINT NOT NULL,
    place BIGINT NOT NULL,
    hidden_from BIGINT NOT NULL,
    shipped_order BIGINT NOT NULL,
    observed_at BIGINT NOT NULL,
    sha VARBINARY(256) NOT NULL,
    owner_id VARBINARY(1024) NOT NULL,
    agent_label VARBINARY(512) NOT NULL,
    body LONGBLOB NOT NULL,
    PRIMARY KEY (scope_id, committed_at, place)
);

CREATE INDEX IF NOT EXISTS shipped_commits_by_owner ON shipped_commits (owner_id, observed_at);

-- Likeness_key is a hash of the repository's Scope and the key. The body is a Likeness.
CREATE TABLE IF NOT EXISTS likenesses (
    likeness_key VARBINARY(16) NOT NULL,
    sha VARBINARY(256) NOT NULL,
    kind BIGINT NOT NULL,
    body LONGBLOB NOT NULL,
    PRIMARY KEY (likeness_key, sha, kind)
);

-- An adapter's cursor may be large, and a report reads every adapter's body, so the two are kept apart.
CREATE TABLE IF NOT EXISTS adapter_cursors (
    scope_id VARBINARY(1024) NOT NULL,
    kind BIGINT NOT NULL,
    instance_id VARBINARY(1024) NOT NULL,
    body LONGBLOB NOT NULL,
    PRIMARY KEY (scope_id, kind, instance_id)
);
