//! Where a command's operations go.

use std::{
    path::{Path, PathBuf},
    sync::{Arc, Mutex},
};

use powercontext_db::Db;
use powercontext_gateway::Api;
use powercontext_model::{Clock, Result};

use super::{Caller, Server, Session};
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
    server: Option<Server>,
}

impl Store {
    /// The store of the current folder.
    pub fn open(global: &Global) -> Result<Self> {
        Self::for_folder(global, &current_folder()?)
    }

    pub fn for_folder(global: &Global, folder: &Path) -> Result<Self> {
        Self::on(global, Server::for_folder(global, folder)?)
    }

    /// That server, or with none the local files.
    pub fn on(global: &Global, server: Option<Server>) -> Result<Self> {
        match server {
            Some(server) => Ok(Self {
                api: Api::remote(&server.url, &server.credentials)?,
                databases: Vec::new(),
                server: Some(server),
            }),
            None => Self::local(&global.home()?),
        }
    }

    pub fn local(home: &Path) -> Result<Self> {
        let hosted = hosting::host(Plan::embedded(home, Clock::default()))?;
        Ok(Self {
            api: hosted.api()?,
            databases: hosted.databases,
            server: None,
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
            server: self.server.as_ref(),
            global,
            caller: Caller::default(),
            workspace: Workspace::find(folder),
        }
    }

    pub async fn close(&self) {
        for database in &self.databases {
            database.close().await;
        }
    }
}

/// The stores of a process that serves many folders, each opened once. It notices a `login` at its next call.
#[derive(Default)]
pub struct Stores(Mutex<Vec<Arc<Store>>>);

impl Stores {
    pub fn for_folder(&self, global: &Global, folder: &Path) -> Result<Arc<Store>> {
        let server = Server::for_folder(global, folder)?;
        let mut opened = self.0.lock().expect("no holder panics");
        if let Some(store) = opened.iter().find(|store| store.server == server) {
            return Ok(store.clone());
        }
        let store = Arc::new(Store::on(global, server)?);
        opened.push(store.clone());
        Ok(store)
    }

    pub async fn close(&self) {
        let opened = self.0.lock().expect("no holder panics").clone();
        for store in opened {
            store.close().await;
        }
    }
}

pub fn current_folder() -> Result<PathBuf> {
    std::env::current_dir().map_err(|error| io_error("read", Path::new("the current folder"), error))
}
