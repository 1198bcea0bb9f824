-- The projects that have moved to a server. They take no more events here.
CREATE TABLE IF NOT EXISTS moved_projects (
    scope_id VARBINARY(1024) NOT NULL PRIMARY KEY,
    moved_to VARBINARY(2048) NOT NULL
);
