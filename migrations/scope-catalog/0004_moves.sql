-- The projects that have moved into this store, or out of it. Arrival is a MoveState, or 0 for a project that began
-- here. The mover is the principal who moves it in, or empty for the operator.
CREATE TABLE IF NOT EXISTS project_moves (
    scope_id VARBINARY(1024) NOT NULL PRIMARY KEY,
    arrival BIGINT NOT NULL,
    mover VARBINARY(1024) NOT NULL,
    moved_to VARBINARY(2048)
);

-- For a revision that was moved in: when it was made. Its effective_at is when it arrived, which keeps those in order.
ALTER TABLE scope_revisions ADD COLUMN dated_at BIGINT;

CREATE INDEX IF NOT EXISTS scope_revisions_by_date ON scope_revisions (dated_at);
