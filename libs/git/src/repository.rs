//! Finding a repository and its worktrees, as the `git` command would.

use std::{
    env, fs,
    path::{Path, PathBuf},
    sync::Once,
};

use git2::{ErrorCode, Repository, RepositoryOpenFlags};
use powercontext_model::{Code, Error, Result};

/// The variables that describe one particular repository. Git sets some of them for its hooks.
const LOCATING_VARIABLES: [&str; 5] = [
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_COMMON_DIR",
    "GIT_INDEX_FILE",
    "GIT_OBJECT_DIRECTORY",
];

/// libgit2 would keep up to 256 MiB of the objects that it has read, and a scan reads most of them only once.
const CACHE_BYTES: isize = 4 << 20;

#[allow(unsafe_code)]
fn configure_libgit2() {
    static CONFIGURED: Once = Once::new();
    // SAFETY: these set globals of libgit2, which no other thread may use meanwhile. Every repository is opened through
    // this module, after this has returned.
    CONFIGURED.call_once(|| unsafe {
        // Older versions of Git mark a partial clone with this extension. Missing objects are handled where they are read.
        git2::opts::set_extensions(&["partialclone"]).expect("the name has no NUL");
        git2::opts::set_cache_max_size(CACHE_BYTES).expect("any size is allowed");
        // `git log` does not hash each commit again either.
        git2::opts::strict_hash_verification(false);
    });
}

/// The repository that holds `folder`, if there is one.
pub fn open(folder: &Path) -> Result<Option<Repository>> {
    configure_libgit2();
    let mut flags = RepositoryOpenFlags::FROM_ENV;
    if LOCATING_VARIABLES.iter().any(|name| env::var_os(name).is_some()) {
        // They speak of the process's own repository. An MCP call may name a folder of another.
        if let Ok(repository) = Repository::open_from_env()
            && is_for(&repository, folder)
        {
            return Ok(Some(repository));
        }
        flags = RepositoryOpenFlags::empty();
    }
    let ceilings = env::var_os("GIT_CEILING_DIRECTORIES");
    match Repository::open_ext(folder, flags, ceilings.iter().flat_map(env::split_paths)) {
        Ok(repository) => Ok(Some(repository)),
        Err(error) if error.code() == ErrorCode::NotFound => Ok(None),
        Err(error) => Err(failure(error)),
    }
}

fn is_for(repository: &Repository, folder: &Path) -> bool {
    let top = repository.workdir().unwrap_or(repository.path());
    folder == top || env::current_dir().is_ok_and(|current| current == folder)
}

/// Opens one of [`git_folders`].
pub fn open_git_folder(git_folder: &Path) -> Result<Repository, git2::Error> {
    let flags = RepositoryOpenFlags::NO_SEARCH | RepositoryOpenFlags::NO_DOTGIT;
    Repository::open_ext(git_folder, flags, [] as [&Path; 0])
}

/// The Git folder of each worktree of a clone: the main one's, which a bare clone has too, and then the linked ones'.
pub fn git_folders(repository: &Repository) -> Vec<PathBuf> {
    let common = repository.commondir();
    let linked = fs::read_dir(common.join("worktrees")).into_iter().flatten().flatten();
    let mut folders: Vec<_> = linked.map(|entry| entry.path()).collect();
    folders.retain(|folder| folder.join("gitdir").is_file());
    folders.sort();
    folders.insert(0, common.to_owned());
    folders
}

/// libgit2's messages quote paths, so only their kind is passed on.
pub fn failure(error: git2::Error) -> Error {
    let message = if error.code() == ErrorCode::Owner {
        "The repository belongs to another user. If you trust it, run `git config --global --add safe.directory PATH`."
            .into()
    } else if error.message().contains("extension") {
        "The repository uses a format extension that libgit2 cannot read.".into()
    } else {
        let (class, code) = (error.class(), error.code());
        format!("The repository cannot be read (libgit2: {class:?}, {code:?}). Try `git fsck`.")
    };
    Code::ActivitySourceUnavailable.error(message)
}
