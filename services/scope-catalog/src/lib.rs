//! Owns Scopes, their parents, references, profiles and history; bindings; workspaces; users and their grants; and
//! the one selection resolver. It calls no other service.
//!
//! Every change locks the catalog's one row and appends a numbered revision. The catalog at a number is immutable, so
//! a process keeps it in memory as a [`tree::Tree`], and each read fetches only the revisions after that number.

mod access;
mod bindings;
mod find;
mod grpc;
mod history;
mod import;
mod keys;
mod members;
mod moving;
mod profiles;
mod projects;
mod redaction;
mod scopes;
mod selection;
mod store;
mod tree;
mod workspaces;

use std::sync::Mutex;

pub use members::{check_folder, forget_member};
use powercontext_db::Db;
use powercontext_model::Clock;

pub struct Service {
    db: Db,
    clock: Clock,
    cached: Mutex<store::Cached>,
}

impl Service {
    pub fn new(db: Db, clock: Clock) -> Self {
        Self {
            db,
            clock,
            cached: Mutex::default(),
        }
    }
}
