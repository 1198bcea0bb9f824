//! The options that every command takes: which store to use, with which credentials, and on which Scope.

use std::{
    ffi::OsString,
    fs,
    path::{Path, PathBuf},
};

use clap::Args;
use powercontext_model::{Code, Error, Result};
use powercontext_rpc::Credentials;
use rustix::fs::Access;

use crate::input;

#[derive(Args, Clone, Default)]
#[command(next_help_heading = "Global options")]
pub struct Global {
    /// Print JSON
    #[arg(long, global = true)]
    pub json: bool,
    /// The Scope to act on, in place of this worktree's
    #[arg(long, global = true, value_name = "ID|KEY")]
    pub scope: Option<String>,
    /// Store a text although it looks like a credential
    #[arg(long, global = true, hide_short_help = true)]
    pub allow_secret: bool,
    /// Use this server in place of the local files
    #[arg(
        long,
        global = true,
        env = "POWERCONTEXT_SERVER_URL",
        hide_env_values = true,
        value_name = "URL"
    )]
    server_url: Option<String>,
    /// The data folder [default: powercontext-rs in the user's]
    #[arg(
        long,
        global = true,
        env = "POWERCONTEXT_HOME",
        hide_env_values = true,
        value_name = "DIR"
    )]
    home: Option<OsString>,
    /// The bearer token
    #[arg(
        long,
        global = true,
        env = "POWERCONTEXT_TOKEN",
        hide_env_values = true,
        hide_short_help = true
    )]
    token: Option<String>,
    /// Trust this authority for https:// addresses, in place of the system's
    #[arg(
        long,
        global = true,
        env = "POWERCONTEXT_TLS_CA",
        value_name = "FILE",
        hide_short_help = true
    )]
    tls_ca: Option<PathBuf>,
    /// Allow sending the token over plain HTTP off this machine
    #[arg(long, global = true, env = "POWERCONTEXT_TRUSTED_NETWORK", hide_short_help = true)]
    trusted_network: bool,
}

/// A variable that is set to nothing counts as unset, and one from a file may end in a line break.
pub fn given(value: &Option<String>) -> Option<&str> {
    value.as_deref().map(str::trim).filter(|value| !value.is_empty())
}

impl Global {
    pub fn server_url(&self) -> Option<&str> {
        given(&self.server_url)
    }

    /// The folder that holds the local databases.
    pub fn home(&self) -> Result<PathBuf> {
        let home = match &self.home {
            Some(chosen) if !chosen.is_empty() => Some(expand_tilde(Path::new(chosen))),
            _ => dirs::data_dir().map(|data| data.join("powercontext-rs")),
        };
        home.and_then(|home| std::path::absolute(home).ok())
            .ok_or_else(|| Error::invalid("--home", "is required, because this user has no data folder"))
    }

    /// Adds what to do, if a server wants a token, or if this process may not write the local databases.
    pub fn explain(&self, error: Error) -> Error {
        if error.code == Code::Unauthorized && given(&self.token).is_none() {
            let message = format!("{error} `powercontext login URL` keeps a token for a server.");
            return Error { message, ..error };
        }
        if error.code != Code::DatabaseUnavailable || self.server_url().is_some() {
            return error;
        }
        match self.home() {
            Ok(home) if is_write_denied(&home) => Error {
                message: format!(
                    "{error} The data folder {} must be writable, even to read. For Codex's sandbox, \
                     `powercontext setup codex` sees to that.",
                    home.display()
                ),
                ..error
            },
            _ => error,
        }
    }

    pub fn credentials(&self) -> Result<Credentials> {
        let authority = match &self.tls_ca {
            Some(path) => Some(input::read_pem("--tls-ca", path)?),
            None => None,
        };
        Ok(Credentials {
            token: given(&self.token).map(str::to_owned),
            authority,
            trusted_network: self.trusted_network,
        })
    }
}

/// A host's configuration file passes `~` on as it is.
fn expand_tilde(path: &Path) -> PathBuf {
    match (path.strip_prefix("~"), dirs::home_dir()) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => path.to_owned(),
    }
}

/// Whether the folder, or a file in it, is closed to writing. A sandbox's rules show only when a file is really made.
fn is_write_denied(folder: &Path) -> bool {
    use std::io::ErrorKind::{PermissionDenied, ReadOnlyFilesystem};

    let nearest = folder.ancestors().find(|it| it.exists()).unwrap_or(folder);
    if let Err(error) = tempfile::tempfile_in(nearest) {
        return matches!(error.kind(), PermissionDenied | ReadOnlyFilesystem);
    }
    // The files are not opened, as closing one would drop the locks that SQLite holds on it.
    let mut entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.any(|entry| rustix::fs::access(entry.path(), Access::WRITE_OK).is_err())
}
