//! Owns Activity Events, shipped history, Handoff observations, and adapters with their authorization and cursors. It
//! calls scope-catalog, to learn that a Scope exists and which tree it is in.
//!
//! An adapter turns what it sees into batches, each stored together with the adapter's cursor. The Git adapter is
//! a library: the CLI runs it on a local checkout, and this service on the repositories that an operator configures.
//!
//! Every write goes through a [`ledger`], which numbers each change to a Scope's events. A report first freezes those
//! numbers, and then reads [`windows`] up to them, so it can be replayed whatever is recorded later.

mod adapters;
mod batches;
mod commits;
mod coverage;
mod events;
mod freeze;
mod grpc;
mod ledger;
mod likenesses;
mod moving;
mod observations;
mod purge;
mod redaction;
mod repositories;
mod shipped;
mod trees;
mod windows;

use std::path::PathBuf;

use powercontext_db::Db;
use powercontext_model::Clock;
use powercontext_rpc::CatalogClient;

#[derive(Clone)]
pub struct Service {
    db: Db,
    clock: Clock,
    catalog: CatalogClient,
    /// Each is a Scope's id and its repository.
    repositories: Vec<(String, PathBuf)>,
}

impl Service {
    pub fn new(db: Db, clock: Clock, catalog: CatalogClient, repositories: Vec<(String, PathBuf)>) -> Self {
        Self {
            db,
            clock,
            catalog,
            repositories,
        }
    }
}
