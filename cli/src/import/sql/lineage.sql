-- Both releases: what each of a Scope's revisions came from. The query that follows this reads it.
WITH RECURSIVE revisions AS (
    SELECT a.*, a.rowid AS written, (
        SELECT json_group_array(json_object('source_type', source_type, 'source_id', source_id) ORDER BY ordinal)
        FROM pc_artifact_lineage_sources l
        WHERE (l.scope_id, l.family, l.artifact_id, l.revision) = (a.scope_id, a.family, a.artifact_id, a.revision)
    ) AS sources, (
        SELECT json_group_array(
            json_object('family', upstream_family, 'artifact_id', upstream_artifact_id, 'revision', upstream_revision)
            ORDER BY ordinal
        )
        FROM pc_artifact_lineage_artifacts l
        WHERE (l.scope_id, l.family, l.artifact_id, l.revision) = (a.scope_id, a.family, a.artifact_id, a.revision)
            AND upstream_family != 'memory'
    ) AS artifacts
    FROM pc_artifacts a WHERE scope_id = ?1
)
