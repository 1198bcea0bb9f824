//! Copying a project between two stores, parcel by parcel, and checking each by its digest.

use std::time::Duration;

use indicatif::ProgressBar;
use powercontext_gateway::Api;
use powercontext_model::{Code, Error, Result};
use powercontext_proto::{
    CloseProjectRequest, ExportParcelRequest, GetScopeRequest, ImportParcelRequest, OutsideReference, Parcel,
};

/// What one service holds of a project.
#[derive(Clone, Copy, PartialEq)]
enum Part {
    Catalog,
    Activity,
    Records,
}

impl Part {
    /// Activity goes before records, or the server's sweep would give old revisions new first sightings.
    const ALL: [Self; 3] = [Self::Catalog, Self::Activity, Self::Records];

    fn name(self) -> &'static str {
        match self {
            Self::Catalog => "Scopes",
            Self::Activity => "activity",
            Self::Records => "records",
        }
    }

    async fn export(self, api: &Api, request: ExportParcelRequest) -> Result<Parcel> {
        match self {
            Self::Catalog => api.export_project_catalog(request).await,
            Self::Activity => api.export_project_activity(request).await,
            Self::Records => api.export_project_records(request).await,
        }
    }

    async fn import(self, api: &Api, request: ImportParcelRequest) -> Result<()> {
        match self {
            Self::Catalog => api.import_project_catalog(request).await?,
            Self::Activity => api.import_project_activity(request).await?,
            Self::Records => api.import_project_records(request).await?,
        };
        Ok(())
    }

    /// A parcel without its content.
    async fn summary(self, api: &Api, project_id: &str, cursor: Option<String>) -> Result<Parcel> {
        let request = ExportParcelRequest {
            scope_id: project_id.into(),
            cursor,
            digest_only: true,
        };
        self.export(api, request).await
    }
}

/// Closes a project to writes in every service, or with no URL opens it again.
pub async fn close(api: &Api, project_id: &str, moved_to: Option<&str>) -> Result<()> {
    let request = CloseProjectRequest {
        scope_id: project_id.into(),
        moved_to: moved_to.map(str::to_owned),
    };
    // The catalog comes first, so that no new Scope escapes the other two.
    api.close_project_catalog(request.clone()).await?;
    api.close_project_records(request.clone()).await?;
    api.close_project_activity(request).await?;
    Ok(())
}

/// Each is listed once.
pub async fn outside_references(api: &Api, project_id: &str) -> Result<Vec<OutsideReference>> {
    let mut references = Vec::new();
    for part in [Part::Catalog, Part::Records] {
        let mut cursor = None;
        loop {
            let parcel = part.summary(api, project_id, cursor).await?;
            for reference in parcel.outside_references {
                if !references.contains(&reference) {
                    references.push(reference);
                }
            }
            cursor = parcel.next_cursor;
            if cursor.is_none() {
                break;
            }
        }
    }
    Ok(references)
}

/// Sends what the server lacks, and ends the project's arrival there.
pub async fn copy(local: &Api, remote: &Api, project_id: &str) -> Result<()> {
    let progress = ProgressBar::new_spinner().with_finish(indicatif::ProgressFinish::AndClear);
    progress.enable_steady_tick(Duration::from_millis(100));
    for part in Part::ALL {
        let mut cursor = None;
        for number in 1.. {
            progress.set_message(format!("Copying {}, part {number}", part.name()));
            cursor = copy_parcel(local, remote, project_id, part, cursor).await?;
            if cursor.is_none() {
                break;
            }
        }
    }
    let scope_id = project_id.to_owned();
    remote.finish_project_move(GetScopeRequest { scope_id }).await?;
    Ok(())
}

/// Returns the next cursor.
async fn copy_parcel(
    local: &Api,
    remote: &Api,
    project_id: &str,
    part: Part,
    cursor: Option<String>,
) -> Result<Option<String>> {
    let request = ExportParcelRequest {
        scope_id: project_id.into(),
        cursor: cursor.clone(),
        digest_only: false,
    };
    let parcel = part.export(local, request).await?;
    let digest_there = || async { Ok::<_, Error>(part.summary(remote, project_id, cursor.clone()).await?.digest) };
    // Sending the catalog is what claims the project's ids, so it is never skipped.
    if part != Part::Catalog && digest_there().await? == parcel.digest {
        return Ok(parcel.next_cursor);
    }
    let request = ImportParcelRequest {
        scope_id: project_id.into(),
        content: parcel.content.ok_or_else(|| Error::internal("a parcel is empty"))?,
    };
    part.import(remote, request).await?;
    if digest_there().await? != parcel.digest {
        return Err(Code::ImportConflict.error(format!(
            "The server's copy of the project's {} differs from this one. It has been written to there, \
             or the server runs another release.",
            part.name()
        )));
    }
    Ok(parcel.next_cursor)
}
