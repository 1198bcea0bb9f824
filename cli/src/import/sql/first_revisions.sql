-- 0.1.0: each revision as an ImportedRevision, and its content.
-- A Scope's memory was one Artifact that listed entries. Each entry becomes an Artifact, and its versions the revisions.
SELECT described, content FROM (
    SELECT revision, written, content, json_object('artifact', json_object(
        'family', family, 'artifact_id', artifact_id, 'revision', revision,
        'sources', json(sources), 'artifacts', json(artifacts)
    )) AS described
    FROM revisions WHERE family != 'memory'
    UNION ALL
    SELECT
        version,
        rowid,
        json_object('schema', 'powercontext.atomic-memory.v1', 'kind', kind, 'text', text, 'creation', NULL),
        json_object(
            'artifact', json_object(
                'family', 'atomic-memory', 'artifact_id', entry_id, 'revision', version,
                'sources', json(CAST(source_refs AS TEXT)), 'artifacts', json(CAST(artifact_refs AS TEXT)),
                'reason', (
                    SELECT change.value ->> 'reason' FROM pc_artifacts a, json_each(CAST(a.content AS TEXT), '$.changes') change
                    WHERE (a.scope_id, a.family, a.artifact_id, a.revision)
                            = (v.scope_id, 'memory', v.memory_artifact_id, v.created_in_revision)
                        AND change.value ->> 'to_entry_version_id' = v.entry_version_id
                )
            )
        )
    FROM pc_memory_entry_versions v WHERE scope_id = ?1
)
ORDER BY revision, written
