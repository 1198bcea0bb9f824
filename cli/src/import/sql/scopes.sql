-- 1.4.1: each Scope as JSON, and the key that created it.
WITH creations AS (SELECT scope_id, MIN(idempotency_key) AS idempotency_key FROM pc_scope_creation_requests GROUP BY 1)
SELECT json_object(
    'scope_id', scope_id,
    'title', title,
    'summary', summary,
    'parent_scope_id', parent_scope_id,
    'context_references', json((
        SELECT json_group_array(referenced_scope_id ORDER BY referenced_scope_id)
        FROM pc_scope_context_references WHERE scope_id = s.scope_id
    )),
    'external_references', json((
        SELECT json_group_array(json_object('kind', kind, 'value', value) ORDER BY ordinal)
        FROM pc_scope_external_references WHERE scope_id = s.scope_id
    )),
    'version', version
), idempotency_key
FROM pc_scopes s LEFT JOIN creations USING (scope_id)
