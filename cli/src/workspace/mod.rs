//! A checkout's own identity. It lives in the worktree's Git folder, so a rename keeps it and a clone starts without.

pub mod alignment;
mod clone;
mod equivalence;
pub mod observed;
pub mod sessions;
mod signals;

use std::{
    fs::{self, File},
    io::{self, Write},
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
    sync::Mutex,
    time::UNIX_EPOCH,
};

use git2::Repository;
use powercontext_git::{self as git, Position, Span};
use powercontext_model::{Code, Error, Result, digest, ids, json};
use serde::{Deserialize, Serialize};

use crate::input::io_error;

const GIT_STATE: &str = "powercontext";
/// For a folder without Git.
const PLAIN_STATE: &str = ".powercontext";
const FILE: &str = "workspace.json";

#[derive(Default, Deserialize, Serialize)]
struct State {
    /// Of the folder that holds this file. A copy of it has another.
    fingerprint: String,
    parts: Vec<Part>,
}

/// The whole repository, or one project of a monorepo.
#[derive(Clone, Deserialize, Serialize)]
struct Part {
    subpath: String,
    id: String,
    spans: Vec<Span>,
}

pub struct Workspace {
    /// The folder that the command runs in.
    folder: PathBuf,
    /// The top of the checkout.
    pub root: PathBuf,
    /// Empty for the whole repository.
    subpath: String,
    state_folder: PathBuf,
    part: Option<Part>,
    /// The ids in a state file that was copied here.
    copied_ids: Vec<String>,
    repository: Option<Mutex<Repository>>,
}

/// Survives a rename within a file system, and no copy. The device is left out, as it can change with a reboot.
fn fingerprint(folder: &Path) -> String {
    let identity = fs::metadata(folder).ok().map(|it| {
        (
            it.ino(),
            it.created().ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok()),
        )
    });
    let (inode, born) = identity.unwrap_or_default();
    digest::hex_key(&[&inode.to_le_bytes(), &born.unwrap_or_default().as_nanos().to_le_bytes()])
}

fn load(state_folder: &Path) -> Result<State> {
    let path = state_folder.join(FILE);
    match fs::read(&path) {
        // A later release may add fields, so unknown ones are passed over.
        Ok(bytes) => powercontext_model::json::parse_foreign("it", &bytes).map_err(|error| {
            let rule = format!("is not a workspace's state ({error}). Delete it, then run `powercontext attach`");
            Error::invalid(&path.display().to_string(), &rule)
        }),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(State::default()),
        Err(error) => Err(io_error("read", &path, error)),
    }
}

impl Workspace {
    /// Writes nothing.
    pub fn find(folder: &Path) -> Result<Self> {
        Self::locate(folder, None)
    }

    /// The same checkout, as the project in one of its folders.
    pub fn part(&self, subpath: Option<&Path>) -> Result<Self> {
        let Some(subpath) = subpath else {
            return Self::find(&self.folder);
        };
        let folder = [&self.folder, &self.root]
            .into_iter()
            .find_map(|base| base.join(subpath).canonicalize().ok().filter(|it| it.is_dir()));
        let relative = folder
            .as_ref()
            .and_then(|folder| folder.strip_prefix(&self.root).ok()?.to_str());
        Self::locate(
            &self.folder,
            Some(relative.ok_or_else(|| Error::invalid("--subpath", "must be a folder of this repository"))?),
        )
    }

    fn locate(folder: &Path, subpath: Option<&str>) -> Result<Self> {
        let folder = folder.canonicalize().map_err(|error| io_error("open", folder, error))?;
        let repository = git::open(&folder)?;
        let (root, state_folder) = match &repository {
            Some(repository) => (
                repository.workdir().unwrap_or(repository.path()).to_owned(),
                repository.path().join(GIT_STATE),
            ),
            None => {
                let root = folder
                    .ancestors()
                    .find(|it| it.join(PLAIN_STATE).join(FILE).exists())
                    .unwrap_or(&folder);
                (root.to_owned(), root.join(PLAIN_STATE))
            }
        };
        let mut state = load(&state_folder)?;
        let is_copy = state.fingerprint != fingerprint(&state_folder);
        let copied_ids = state.parts.extract_if(.., |_| is_copy).map(|part| part.id).collect();
        let holds = |part: &Part| {
            subpath.map_or_else(
                || folder.starts_with(root.join(&part.subpath)),
                |subpath| subpath == part.subpath,
            )
        };
        let part = state
            .parts
            .into_iter()
            .filter(holds)
            .max_by_key(|part| part.subpath.len());
        let subpath = part
            .as_ref()
            .map(|part| part.subpath.as_str())
            .or(subpath)
            .unwrap_or_default()
            .to_owned();
        Ok(Self {
            folder,
            root,
            subpath,
            state_folder,
            part,
            copied_ids,
            repository: repository.map(Mutex::new),
        })
    }

    pub fn id(&self) -> Option<&str> {
        self.part.as_ref().map(|part| part.id.as_str())
    }

    /// Tells this checkout's Handoffs from others', even if it was never bound.
    pub fn sender(&self) -> String {
        let unnamed = || {
            format!(
                "ws_{}",
                &digest::hex_key(&[
                    self.root.as_os_str().as_encoded_bytes(),
                    fingerprint(&self.root).as_bytes()
                ])[..26]
            )
        };
        self.id().map_or_else(unnamed, str::to_owned)
    }

    /// The same in all of a repository's worktrees, and after a rename. A clone or a copy has another.
    pub fn repository_id(&self) -> String {
        let shared = self.git(|repository| repository.commondir().to_owned());
        fingerprint(shared.as_ref().unwrap_or(&self.root))
    }

    pub fn is_copy(&self) -> bool {
        !self.copied_ids.is_empty()
    }

    /// As far as the checkout itself remembers.
    pub fn was_bound(&self) -> bool {
        self.spans().last().is_some_and(|span| span.scope_id.is_some())
    }

    pub fn spans(&self) -> &[Span] {
        self.part.as_ref().map_or(&[], |part| &part.spans)
    }

    pub fn subpath(&self) -> Option<&str> {
        Some(self.subpath.as_str()).filter(|subpath| !subpath.is_empty())
    }

    pub fn has_git(&self) -> bool {
        self.repository.is_some()
    }

    /// `None` for a folder without Git.
    pub fn git<T>(&self, read: impl FnOnce(&Repository) -> T) -> Option<T> {
        Some(read(&self.repository.as_ref()?.lock().expect("no holder panics")))
    }

    /// Gives the checkout an id if it has none. It also shows, before anything else is changed, that it can be written.
    pub fn claim(&mut self) -> Result<String> {
        self.update(|_| ())
    }

    /// From now on, commits made here are this Scope's.
    pub fn note_binding(&mut self, scope_id: Option<&str>) -> Result<()> {
        let from = self.git(Position::now).and_then(Result::ok).unwrap_or_default();
        let span = Span {
            scope_id: scope_id.map(str::to_owned),
            from,
        };
        self.update(|part| {
            part.spans.pop_if(|last| last.from == span.from);
            part.spans.push(span);
        })
        .map(drop)
    }

    fn update(&mut self, change: impl FnOnce(&mut Part)) -> Result<String> {
        let part = update_part(&self.state_folder, &self.subpath, change)?;
        Ok(self.part.insert(part).id.clone())
    }
}

/// The parts in a state folder, unless the folder is a copy of another.
fn own_parts(state_folder: &Path) -> Result<Vec<Part>> {
    let state = load(state_folder)?;
    let is_own = state.fingerprint == fingerprint(state_folder);
    Ok(if is_own { state.parts } else { Vec::new() })
}

/// Changes one part under the folder's lock, and makes it first if there is none.
fn update_part(folder: &Path, subpath: &str, change: impl FnOnce(&mut Part)) -> Result<Part> {
    let failed = |error: io::Error| {
        let advice = "Run this command where that folder is writable, such as outside the agent's sandbox. Until then, --scope names a Scope with no binding.";
        Code::Forbidden.error(format!("Cannot write to {}: {error}. {advice}", folder.display()))
    };
    fs::create_dir_all(folder).map_err(failed)?;
    let lock = File::open(folder).map_err(failed)?;
    lock.lock().map_err(failed)?;
    let mut parts = own_parts(folder)?;
    let own = parts.extract_if(.., |part| part.subpath == subpath).next();
    let mut part = own.unwrap_or_else(|| Part {
        subpath: subpath.into(),
        id: ids::base32("ws_"),
        spans: Vec::new(),
    });
    change(&mut part);
    parts.push(part.clone());
    let state = State {
        fingerprint: fingerprint(folder),
        parts,
    };
    replace_file(&folder.join(FILE), json::write(&state)?.as_bytes()).map_err(failed)?;
    Ok(part)
}

/// All of the new content or none of it. A link stays a link, and a file keeps its mode.
pub fn replace_file(path: &Path, content: &[u8]) -> io::Result<()> {
    let path = if path.is_symlink() {
        path.canonicalize()?
    } else {
        std::path::absolute(path)?
    };
    let folder = path.parent().unwrap_or(&path);
    let mut file = tempfile::Builder::new()
        .permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666))
        .tempfile_in(folder)?;
    if let Ok(old) = fs::metadata(&path) {
        file.as_file().set_permissions(old.permissions())?;
    }
    file.write_all(content)?;
    file.as_file().sync_all()?;
    file.persist(&path).map(drop).map_err(|error| error.error)
}
