//! Changes to files, all worked out before any is written. So one file that is invalid leaves them all untouched.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use powercontext_model::{Code, Result};
use serde::Serialize;

use super::document::Problem;
use crate::{input::io_error, workspace::replace_file};

const BYTE_ORDER_MARK: &str = "\u{feff}";

/// A file's text without its byte-order mark, or nothing if the file is not there.
pub fn read(path: &Path) -> Result<String> {
    Ok(Change::none(path)?.old)
}

#[derive(Default)]
pub struct Changes(Vec<Change>);

struct Change {
    path: PathBuf,
    mark: &'static str,
    old: String,
    /// Empty to delete the file.
    new: String,
}

/// What was done to one file.
#[derive(Serialize)]
pub struct Applied {
    pub path: String,
    pub change: &'static str,
}

impl Changes {
    /// Edits the file as the changes so far leave it.
    pub fn edit(&mut self, path: &Path, edit: impl FnOnce(&str) -> Result<String, Problem>) -> Result<()> {
        let index = match self.0.iter().position(|change| change.path == path) {
            Some(index) => index,
            None => {
                self.0.push(Change::none(path)?);
                self.0.len() - 1
            }
        };
        let change = &mut self.0[index];
        change.new = edit(&change.new).map_err(|problem| {
            let advice = "Nothing was changed; fix it and run this again.";
            Code::InvalidRequest.error(format!("{} {problem}. {advice}", path.display()))
        })?;
        Ok(())
    }

    pub fn is_empty(&self) -> bool {
        self.0.iter().all(|change| change.old == change.new)
    }

    /// Paths are given from `root`, the top of the repository.
    pub fn apply(self, root: &Path) -> Result<Vec<Applied>> {
        let mut applied = Vec::new();
        for change in self.0.iter().filter(|change| change.old != change.new) {
            let path = &change.path;
            applied.push(Applied {
                change: change.write(root).map_err(|error| io_error("write", path, error))?,
                path: path.strip_prefix(root).unwrap_or(path).display().to_string(),
            });
        }
        Ok(applied)
    }
}

impl Change {
    fn none(path: &Path) -> Result<Self> {
        let text = match fs::read_to_string(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound && !path.is_symlink() => String::new(),
            text => text.map_err(|error| io_error("read", path, error))?,
        };
        let mark = if text.starts_with(BYTE_ORDER_MARK) {
            BYTE_ORDER_MARK
        } else {
            ""
        };
        Ok(Self {
            path: path.into(),
            mark,
            old: text[mark.len()..].into(),
            new: text[mark.len()..].into(),
        })
    }

    /// Returns what it did. Folders that a deleted file leaves empty go too, up to `root`.
    fn write(&self, root: &Path) -> io::Result<&'static str> {
        if self.new.is_empty() && !self.path.is_symlink() {
            fs::remove_file(&self.path)?;
            for folder in self.path.ancestors().skip(1) {
                if folder == root || !folder.starts_with(root) || fs::remove_dir(folder).is_err() {
                    break;
                }
            }
            return Ok("removed");
        }
        let is_json = self.path.extension().is_some_and(|extension| extension == "json");
        let text = if self.new.is_empty() && is_json {
            "{}\n"
        } else {
            &self.new
        };
        fs::create_dir_all(self.path.parent().unwrap_or(root))?;
        replace_file(&self.path, format!("{}{text}", self.mark).as_bytes())?;
        Ok(if self.old.is_empty() { "created" } else { "updated" })
    }
}
