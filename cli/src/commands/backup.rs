//! `backup`: a copy of the live SQLite files.

use std::{fs, path::PathBuf};

use powercontext_common::{Clock, Code, Error, Result, db::create_private_dir};
use serde_json::json;

use crate::{
    args::Global,
    input::io_error,
    output::{Output, line},
    server::hosting::{Plan, SCHEMAS, file},
};

#[derive(clap::Args)]
pub struct Args {
    /// A folder that is new or empty
    #[arg(value_name = "DIR")]
    folder: PathBuf,
}

pub async fn run(global: &Global, Args { folder }: Args) -> Result<Output> {
    if global.server_url().is_some() {
        return Err(Error::invalid(
            "backup",
            "copies local files, so run it on the server's machine, without --server-url",
        ));
    }
    let (home, failed) = (global.home()?, |error| io_error("write", &folder, error));
    if !SCHEMAS.iter().any(|schema| file(&home, schema).exists()) {
        return Err(Code::NotFound
            .error(format!("There are no databases in {}. Name the data folder with --home.", home.display())));
    }
    if fs::read_dir(&folder).is_ok_and(|mut entries| entries.next().is_some()) {
        return Err(Code::InvalidRequest
            .error(format!("{} is not empty. A backup never overwrites anything.", folder.display())));
    }
    create_private_dir(&folder).map_err(failed)?;
    // A copy that was cut off must not pass for a whole one, so the files take their names only at the end.
    let partial = tempfile::Builder::new().prefix("incomplete-").tempdir_in(&folder).map_err(failed)?;
    let (plan, mut copied) = (Plan::embedded(&home, Clock::default()), Vec::new());
    // Each database is copied before those that it refers to, which only grow.
    for schema in SCHEMAS.into_iter().rev().filter(|schema| file(&home, schema).exists()) {
        let database = plan.database(schema);
        database.copy_to(&file(partial.path(), schema)).await?;
        database.close().await;
        copied.push(schema);
    }
    copied
        .iter()
        .try_for_each(|schema| fs::rename(file(partial.path(), schema), file(&folder, schema)))
        .map_err(failed)?;
    fs::File::open(&folder).and_then(|folder| folder.sync_all()).map_err(failed)?;
    let (names, shown): (Vec<_>, _) =
        (copied.iter().rev().map(|schema| schema.name).collect(), folder.display().to_string());
    Output::new(
        format!("Copied {} to {}. To restore, use that folder as --home.", names.join(", "), line(&shown)),
        json!({"folder": shown, "databases": names}),
    )
}
