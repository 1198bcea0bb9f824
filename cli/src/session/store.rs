//! Where a command's operations go.

use std::path::{Path, PathBuf};

use powercontext_db::Db;
use powercontext_gateway::Api;
use powercontext_model::{Clock, Result};

use super::{Caller, Session};
use crate::{
    config::Global,
    hosting::{self, Plan},
    input::io_error,
    workspace::Workspace,
};

/// A server, or the services in this process on the local files. Nothing is opened before it is needed.
pub struct Store {
    pub api: Api,
    pub databases: Vec<Db>,
}

impl Store {
    pub fn open(global: &Global) -> Result<Self> {
        match global.server_url() {
            Some(url) => Ok(Self {
                api: Api::remote(url, &global.credentials()?)?,
                databases: Vec::new(),
            }),
            None => Self::local(&global.home()?),
        }
    }

    pub fn local(home: &Path) -> Result<Self> {
        let hosted = hosting::host(Plan::embedded(home, Clock::default()))?;
        Ok(Self {
            api: hosted.api()?,
            databases: hosted.databases,
        })
    }

    /// Runs one command in the current folder, and closes the store after it.
    pub async fn with_session<T>(global: &Global, run: impl AsyncFnOnce(&Session<'_>) -> Result<T>) -> Result<T> {
        let folder = current_folder()?;
        let store = Self::open(global)?;
        let result = Box::pin(run(&store.session(global, &folder))).await;
        store.close().await;
        result
    }

    pub fn session<'a>(&'a self, global: &'a Global, folder: &Path) -> Session<'a> {
        Session {
            api: &self.api,
            databases: &self.databases,
            global,
            caller: Caller::default(),
            workspace: Workspace::find(folder),
        }
    }

    pub async fn close(&self) {
        self.api.flush().await;
        for database in &self.databases {
            database.close().await;
        }
    }
}

pub fn current_folder() -> Result<PathBuf> {
    std::env::current_dir().map_err(|error| io_error("read", Path::new("the current folder"), error))
}
