//! The tokens that `login` keeps, and the server that each repository uses.
//!
//! Both are in one private file in the data folder. Nothing in a repository names a server, so none of its files can
//! send a token or a Handoff elsewhere. A repository is known by [`Workspace::repository_id`].

use std::{
    collections::BTreeMap,
    fs::{self, File},
    io::{self, Write},
    os::unix::fs::DirBuilderExt,
    path::{Path, PathBuf},
};

use powercontext_model::{Error, Result, json};
use powercontext_rpc::Credentials;
use serde::{Deserialize, Serialize};

use crate::{config::Global, input::io_error, workspace::Workspace};

const FILE: &str = "logins.json";

/// A server, and how to call it.
#[derive(Clone)]
pub struct Server {
    pub url: String,
    pub credentials: Credentials,
}

impl PartialEq for Server {
    fn eq(&self, other: &Self) -> bool {
        self.url == other.url && self.credentials.token == other.credentials.token
    }
}

#[derive(Default, Deserialize, Serialize)]
pub struct Logins {
    /// By the server's URL.
    servers: BTreeMap<String, Login>,
    /// The URL for each repository's id.
    repositories: BTreeMap<String, String>,
}

#[derive(Default, Deserialize, Serialize)]
struct Login {
    token: Option<String>,
    /// In PEM.
    authority: Option<String>,
    trusted_network: bool,
}

impl Server {
    /// The server for a command in this folder: `--server-url`, else the one that its repository uses, else none.
    pub fn for_folder(global: &Global, folder: &Path) -> Result<Option<Self>> {
        if let Some(url) = global.server_url() {
            return Self::at(global, url).map(Some);
        }
        let logins = Logins::read(global)?;
        if logins.repositories.is_empty() {
            return Ok(None);
        }
        match logins.repositories.get(&Workspace::find(folder)?.repository_id()) {
            Some(url) => Self::at(global, url).map(Some),
            None => Ok(None),
        }
    }

    /// What flags and variables give comes first. The rest is what `login` kept for exactly this URL.
    pub fn at(global: &Global, url: &str) -> Result<Self> {
        let url = normalized(url)?;
        let mut credentials = global.credentials()?;
        // A caller that brings its own token may have no data folder at all.
        let logins = match global.home() {
            Ok(_) => Logins::read(global)?,
            Err(_) => Logins::default(),
        };
        if let Some(login) = logins.servers.get(&url) {
            credentials.token = credentials.token.or(login.token.clone());
            credentials.authority = credentials
                .authority
                .or(login.authority.clone().map(String::into_bytes));
            credentials.trusted_network |= login.trusted_network;
        }
        Ok(Self { url, credentials })
    }
}

/// One spelling for a server's URL, with no password, query or closing slash.
fn normalized(url: &str) -> Result<String> {
    let url = Credentials::default().url("--server-url", url)?;
    Ok(url.origin().ascii_serialization() + url.path().trim_end_matches('/'))
}

impl Logins {
    fn path(global: &Global) -> Result<PathBuf> {
        Ok(global.home()?.join(FILE))
    }

    fn read(global: &Global) -> Result<Self> {
        let path = Self::path(global)?;
        match fs::read(&path) {
            // The parser's message could quote a token.
            Ok(bytes) => powercontext_model::json::parse_foreign("", &bytes)
                .map_err(|_| io_error("read", &path, "it is damaged. Delete it, and log in again")),
            Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => {
                Ok(Self::default())
            }
            Err(error) => Err(io_error("read", &path, error)),
        }
    }

    /// Changes the file under a lock. Only its owner can read it.
    pub fn update<T>(global: &Global, change: impl FnOnce(&mut Self) -> T) -> Result<T> {
        let (home, path) = (global.home()?, Self::path(global)?);
        let failed = |error: io::Error| -> Error { io_error("write", &path, error) };
        let mut builder = fs::DirBuilder::new();
        builder.recursive(true).mode(0o700).create(&home).map_err(failed)?;
        let mut options = File::options();
        options.create(true).append(true);
        let lock = options.open(path.with_extension("lock")).map_err(failed)?;
        lock.lock().map_err(failed)?;

        let mut logins = Self::read(global)?;
        let result = change(&mut logins);
        let mut file = tempfile::NamedTempFile::new_in(&home).map_err(failed)?;
        file.write_all(json::write(&logins)?.as_bytes()).map_err(failed)?;
        file.as_file().sync_all().map_err(failed)?;
        file.persist(&path).map_err(|error| failed(error.error))?;
        Ok(result)
    }

    pub fn keep(&mut self, server: &Server) {
        let authority = server.credentials.authority.as_deref();
        let login = Login {
            token: server.credentials.token.clone(),
            authority: authority.map(|pem| String::from_utf8_lossy(pem).into_owned()),
            trusted_network: server.credentials.trusted_network,
        };
        self.servers.insert(server.url.clone(), login);
    }

    /// Returns whether there was a token.
    pub fn forget_token(&mut self, server: &Server) -> bool {
        let login = self.servers.get_mut(&server.url);
        login.is_some_and(|login| login.token.take().is_some())
    }

    /// Sends the commands of all this repository's checkouts to a server.
    pub fn use_server(&mut self, workspace: &Workspace, server: &Server) {
        self.repositories.insert(workspace.repository_id(), server.url.clone());
    }

    pub fn use_local_store(&mut self, workspace: &Workspace) {
        self.repositories.remove(&workspace.repository_id());
    }
}
