//! The register of the store's other databases. The store's id is the id of the catalog's own database.

use std::path::Path;

use powercontext_db::{Connection, Db, SqliteFile, files, sql};
use powercontext_migrations::{ACTIVITY_INGEST, CONTINUITY, SCOPE_CATALOG};
use powercontext_model::{Code, Error, Result};
use powercontext_proto::{JoinStoreRequest, JoinedStore};

use crate::Service;

async fn registered(connection: &mut Connection, name: &str) -> Result<Option<String>> {
    let query = sql!("SELECT database_id FROM store_members WHERE name = ?", name);
    connection.optional(query, |row| row.text("database_id")).await
}

fn missing(name: &str) -> Error {
    Code::StoreDamaged.error(format!(
        "This store's {name} database ({name}.db on SQLite) is missing or empty, or another is in its place. Restore a \
         backup. If it is lost for good, run `powercontext server migrate --forget-database {name}`."
    ))
}

/// The rule: a database that has joined must name this store, and the register must name that database or none.
fn check(request: &JoinStoreRequest, store_id: &str, registered: Option<&str>) -> Result<()> {
    let name = &request.name;
    if request.store_id.as_ref().is_some_and(|joined| joined != store_id) {
        return Err(Code::StoreDamaged.error(format!(
            "The {name} database ({name}.db on SQLite) belongs with another scope-catalog database than this one. \
             Give each service the database of one store, or restore them all from one backup."
        )));
    }
    if registered.is_some() && registered != request.database_id.as_deref() {
        return Err(missing(name));
    }
    Ok(())
}

pub async fn join(service: &Service, request: JoinStoreRequest) -> Result<JoinedStore> {
    let store_id = service.db.identity().await?.database_id;
    let known = registered(&mut service.db.read().await?, &request.name).await?;
    check(&request, &store_id, known.as_deref())?;
    if let (None, Some(database_id)) = (known, &request.database_id) {
        let mut transaction = service.db.write().await?;
        let register = sql!(
            "INSERT IGNORE INTO store_members (name, database_id) VALUES (?, ?)",
            &request.name,
            database_id
        );
        transaction.execute(register).await?;
        // Another replica may have been first.
        let first = registered(&mut transaction, &request.name).await?;
        check(&request, &store_id, first.as_deref())?;
        transaction.commit().await?;
    }
    Ok(JoinedStore { store_id })
}

/// Takes a lost database out of the register, so that a new one may join.
pub async fn forget_member(catalog: &Db, name: &str) -> Result<()> {
    let mut transaction = catalog.write().await?;
    transaction
        .execute(sql!("DELETE FROM store_members WHERE name = ?", name))
        .await?;
    transaction.commit().await
}

/// Fails unless the SQLite files in a folder are one whole store. It changes none of them.
pub async fn check_folder(folder: &Path) -> Result<()> {
    let path = files::path(folder, &SCOPE_CATALOG);
    if !files::holds_data(&path) {
        return Err(Code::StoreDamaged.error(format!("{} is missing or empty.", files::name(&path))));
    }
    let catalog = SqliteFile::open(&path)?;
    let store_id = catalog.identity().await?.map(|identity| identity.database_id);
    for schema in [&CONTINUITY, &ACTIVITY_INGEST] {
        let mut claim = JoinStoreRequest {
            name: schema.name.into(),
            ..Default::default()
        };
        let path = files::path(folder, schema);
        if files::holds_data(&path) {
            let member = SqliteFile::open(&path)?;
            if let Some(identity) = member.identity().await? {
                claim.database_id = Some(identity.database_id);
                claim.store_id = identity.store_id;
            }
            member.close().await;
        }
        // A catalog of 0.1.0 has no register.
        let known = match catalog.table("store_members").await? {
            Some(mut connection) => registered(&mut connection, schema.name).await?,
            None => None,
        };
        check(&claim, store_id.as_deref().unwrap_or("none"), known.as_deref())?;
    }
    catalog.close().await;
    Ok(())
}
