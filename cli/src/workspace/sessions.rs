//! What the agent sessions in one checkout know of each other. All of it is optional: where the state folder cannot be
//! written, a session still keeps its own Scope.

use std::{
    fs::{self, File, TryLockError},
    io::{self, Write},
    path::PathBuf,
};

use powercontext_model::digest;

use super::{GIT_STATE, Workspace, load, replace_file};

const REMEMBERED_REMINDERS: usize = 16;

/// Says that a session works on a Scope here, for as long as it is held. A process that dies releases it.
pub struct Presence {
    path: PathBuf,
    _lock: File,
}

impl Drop for Presence {
    fn drop(&mut self) {
        fs::remove_file(&self.path).ok();
    }
}

impl Workspace {
    /// For a linked worktree: the ids that the repository's other worktrees have for this folder, the main one's first.
    pub fn sibling_ids(&self) -> impl Iterator<Item = String> {
        let common = self.git(|repository| repository.is_worktree().then(|| repository.commondir().to_owned()));
        let folders = common.flatten().into_iter().flat_map(|common| {
            let linked = fs::read_dir(common.join("worktrees")).into_iter().flatten().flatten();
            std::iter::once(common).chain(linked.map(|entry| entry.path()))
        });
        folders.filter_map(|folder| {
            let parts = load(&folder.join(GIT_STATE)).ok()?.parts.into_iter();
            let around = parts.filter(|part| self.folder.starts_with(self.root.join(&part.subpath)));
            around.max_by_key(|part| part.subpath.len()).map(|part| part.id)
        })
    }

    pub fn has_known_sibling(&self) -> bool {
        self.sibling_ids().next().is_some()
    }

    /// `None` for a checkout that has no identity yet.
    fn session_file(&self, name: &str) -> Option<PathBuf> {
        Some(self.state_folder.join("sessions").join(self.id()?).join(name))
    }

    fn write_session_file(&self, name: &str, content: &str) -> Option<()> {
        let path = self.session_file(name)?;
        fs::create_dir_all(path.parent()?).ok()?;
        replace_file(&path, content.as_bytes()).ok()
    }

    pub fn announce_session(&self, session_id: &str, scope_id: &str) -> Option<Presence> {
        let path = self.session_file(session_id)?.with_extension("live");
        let create = || -> io::Result<File> {
            let folder = path.parent().expect("it is in the state folder");
            fs::create_dir_all(folder)?;
            // It is locked before it has its name, or a reader would take it for that of a dead session.
            let mut file = tempfile::NamedTempFile::new_in(folder)?;
            file.as_file().lock()?;
            file.write_all(scope_id.as_bytes())?;
            Ok(file.persist(&path)?)
        };
        let lock = create().ok()?;
        Some(Presence { path, _lock: lock })
    }

    /// Whether a session that is running works here on another Scope than this one.
    pub fn is_contested(&self, scope_id: &str) -> bool {
        let entries = self.session_file("").and_then(|folder| fs::read_dir(folder).ok());
        let paths = entries.into_iter().flatten().flatten().map(|entry| entry.path());
        let mut is_contested = false;
        for path in paths.filter(|path| path.extension().is_some_and(|extension| extension == "live")) {
            let Ok(file) = File::open(&path) else { continue };
            match file.try_lock_shared() {
                Err(TryLockError::WouldBlock) => {
                    is_contested |= io::read_to_string(file).is_ok_and(|theirs| theirs != scope_id)
                }
                Err(TryLockError::Error(_)) => {}
                Ok(()) => drop(fs::remove_file(&path)),
            }
        }
        is_contested
    }

    /// Stops crediting commits to the bound Scope while a session works here on another, and starts again after.
    pub fn settle_sessions(&mut self, bound_scope_id: &str) {
        let is_credited = self.spans().last().is_some_and(|span| span.scope_id.is_some());
        let noted = match (self.is_contested(bound_scope_id), is_credited) {
            (true, true) => self.note_binding(None),
            (false, false) if self.id().is_some() => self.note_binding(Some(bound_scope_id)),
            _ => Ok(()),
        };
        // In a sandbox this is left to the next process that may write.
        noted.ok();
    }

    /// Notes that a session bound the worktree, or with `None` that a command did.
    pub fn note_session_choice(&self, scope_id: Option<&str>) {
        match scope_id {
            Some(scope_id) => self.write_session_file("choice", scope_id),
            None => self.session_file("choice").and_then(|path| fs::remove_file(path).ok()),
        };
    }

    pub fn was_chosen_by_session(&self, scope_id: &str) -> bool {
        let chosen = self
            .session_file("choice")
            .and_then(|path| fs::read_to_string(path).ok());
        chosen.is_some_and(|chosen| chosen == scope_id)
    }

    /// Whether this is the first time that a reminder is due for this occasion.
    pub fn take_reminder(&self, occasion: &str) -> bool {
        let key = digest::hex_key(&[occasion.as_bytes()]);
        let given = self
            .session_file("reminders")
            .and_then(|path| fs::read_to_string(path).ok());
        let mut keys: Vec<_> = given.iter().flat_map(|text| text.lines()).collect();
        if keys.contains(&key.as_str()) {
            return false;
        }
        keys.insert(0, &key);
        keys.truncate(REMEMBERED_REMINDERS);
        self.write_session_file("reminders", &keys.join("\n"));
        true
    }
}
