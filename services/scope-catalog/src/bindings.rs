//! Finding a caller's current Scope: explicit, else bound, else the default.

use powercontext_db::{Connection, Row, sql};
use powercontext_model::{Code, Result, ids};
use powercontext_proto::{
    BindingKey, ClearBindingRequest, ClearedBinding, Empty, GetScopeRequest, ResolveBindingRequest, Scope, ScopeBinding,
};

use crate::{Service, profiles, store};

pub async fn set(service: &Service, binding: ScopeBinding) -> Result<ScopeBinding> {
    let BindingKey {
        integration,
        kind,
        external_id,
    } = binding.key.clone().unwrap_or_default();
    let mut transaction = service.db.write().await?;
    store::get(&mut transaction, "scope_id", &binding.scope_id).await?;
    transaction
        .execute(sql!(
            "REPLACE INTO scope_bindings (integration, kind, external_id, scope_id) VALUES (?, ?, ?, ?)",
            integration,
            kind,
            external_id,
            &binding.scope_id
        ))
        .await?;
    transaction.commit().await?;
    Ok(binding)
}

pub async fn clear(service: &Service, request: ClearBindingRequest) -> Result<ClearedBinding> {
    let BindingKey {
        integration,
        kind,
        external_id,
    } = request.key.unwrap_or_default();
    let mut transaction = service.db.write().await?;
    let delete = sql!(
        "DELETE FROM scope_bindings WHERE integration = ? AND kind = ? AND external_id = ?",
        integration,
        kind,
        external_id
    );
    let cleared = transaction.execute(delete).await? > 0;
    transaction.commit().await?;
    Ok(ClearedBinding { cleared })
}

pub async fn resolve(service: &Service, request: ResolveBindingRequest) -> Result<Scope> {
    let mut connection = service.db.read().await?;
    if let Some(scope_id) = &request.explicit_scope_id {
        return Ok(store::get(&mut connection, "explicit_scope_id", scope_id).await?.scope);
    }
    for BindingKey {
        integration,
        kind,
        external_id,
    } in request.binding_keys
    {
        let query = sql!(
            "SELECT scope_id FROM scope_bindings WHERE integration = ? AND kind = ? AND external_id = ?",
            integration,
            kind,
            external_id
        );
        if let Some(scope_id) = connection.optional(query, |row| row.text("scope_id")).await? {
            return Ok(store::get(&mut connection, "binding_keys", &scope_id).await?.scope);
        }
    }
    drop(connection);
    match request.allow_default {
        Some(false) => Err(Code::ScopeNotFound.at("binding_keys", "holds no bound key, and allow_default is false")),
        _ => get_default(service, Empty {}).await,
    }
}

pub async fn all(connection: &mut Connection) -> Result<Vec<(BindingKey, String)>> {
    let read = |row: &Row| {
        Ok((
            BindingKey {
                integration: row.text("integration")?,
                kind: row.text("kind")?,
                external_id: row.text("external_id")?,
            },
            row.text("scope_id")?,
        ))
    };
    connection
        .all(
            sql!("SELECT integration, kind, external_id, scope_id FROM scope_bindings"),
            read,
        )
        .await
}

/// The default Scope is made when it is first asked for, so that those who never use it do not see it in every report.
pub async fn get_default(service: &Service, _: Empty) -> Result<Scope> {
    let mut connection = service.db.read().await?;
    let stored = connection
        .optional(sql!("SELECT default_scope_id FROM catalog"), |row| {
            row.text("default_scope_id")
        })
        .await?;
    if let Some(scope_id) = stored.filter(|id| !id.is_empty()) {
        return Ok(store::get(&mut connection, "default", &scope_id).await?.scope);
    }
    drop(connection);
    let mut change = service.change().await?;
    if !change.default_scope_id.is_empty() {
        return Ok(store::get(&mut change.transaction, "default", &change.default_scope_id)
            .await?
            .scope);
    }
    let (title, summary) = ("Default".into(), "Default context".into());
    let scope = Scope {
        scope_id: ids::base32("scp_"),
        title,
        summary,
        version: 1,
        ..Default::default()
    };
    change
        .append(&scope, &profiles::unset(&scope), change.effective_at)
        .await?;
    change.default_scope_id = scope.scope_id.clone();
    change.commit().await?;
    Ok(scope)
}

pub async fn set_default(service: &Service, request: GetScopeRequest) -> Result<Scope> {
    let mut change = service.change().await?;
    let scope = store::get(&mut change.transaction, "scope_id", &request.scope_id)
        .await?
        .scope;
    change.default_scope_id = request.scope_id;
    change.commit().await?;
    Ok(scope)
}
