-- 1.4.1: each revision as an ImportedRevision, and its content. Published copies come in the order that they arrived.
SELECT json_object(
    'artifact', json_object(
        'family', r.family,
        'artifact_id', r.artifact_id,
        'revision', r.revision,
        'sources', json(r.sources),
        'artifacts', json(r.artifacts),
        'created_at', r.created_at || 'Z',
        'restored_from_revision', r.restored_from_revision,
        'reason', r.rollback_reason,
        'origin', json(iif(p.source_scope_id IS NULL, NULL, json_object(
            'source', json_object(
                'scope_id', p.source_scope_id,
                'artifact', json_object('family', r.family, 'artifact_id', p.source_artifact_id, 'revision', p.source_revision)
            ),
            -- A copy of a copy has its evidence where the first one came from.
            'evidence_scope_id', (
                WITH RECURSIVE chain (scope_id, artifact_id, revision, depth) AS (
                    SELECT p.source_scope_id, p.source_artifact_id, p.source_revision, 0
                    UNION ALL
                    SELECT source_scope_id, source_artifact_id, source_revision, depth + 1
                    FROM chain JOIN pc_artifact_publications
                        ON (target_scope_id, target_family, target_artifact_id, target_revision)
                            = (chain.scope_id, r.family, chain.artifact_id, chain.revision)
                    WHERE depth < 1000
                )
                SELECT scope_id FROM chain ORDER BY depth DESC LIMIT 1
            )
        )))
    ),
    'idempotency_key', p.idempotency_key,
    'inactive', json(iif(h.lifecycle_state != 'active', 'true', 'false'))
), r.content
FROM revisions r
LEFT JOIN pc_artifact_heads h USING (scope_id, family, artifact_id)
LEFT JOIN pc_artifact_publications p
    ON (p.target_scope_id, p.target_family, p.target_artifact_id, p.target_revision)
        = (r.scope_id, r.family, r.artifact_id, r.revision)
ORDER BY r.revision, r.written
