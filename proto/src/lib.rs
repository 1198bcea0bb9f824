//! The one model. Each .proto message is the type for gRPC, for JSON and for storage.
//!
//! The build reads the field rules of `options.proto`, and gives each message its JSON form ([`json`]), its
//! [`Check`], its [`Texts`] and its JSON Schema ([`SCHEMAS`]).

mod check;
mod handoff;
pub mod json;
mod statistics;
mod texts;

pub use check::{Check, Checked, Violation};
pub use generated::*;
pub use handoff::HANDOFF;
pub use json::Named;
pub use texts::{Text, Texts};

#[allow(clippy::all, clippy::wildcard_imports)]
mod generated {
    use crate::{Named, check::*, texts::*};
    include!(concat!(env!("OUT_DIR"), "/powercontext.v1.rs"));
    include!(concat!(env!("OUT_DIR"), "/checks.rs"));
    include!(concat!(env!("OUT_DIR"), "/texts.rs"));
}

/// The encoded descriptors, for gRPC reflection.
pub const DESCRIPTORS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/descriptors.bin"));

/// A JSON object with the schema of each message and enum, by name.
pub const SCHEMAS: &str = include_str!(concat!(env!("OUT_DIR"), "/schemas.json"));

/// Every RPC of the five services.
pub const METHODS: &[Method] = include!(concat!(env!("OUT_DIR"), "/methods.rs"));

pub struct Method {
    /// In snake case. It is also the name of the HTTP operation and of the MCP tool.
    pub name: &'static str,
    pub path: &'static str,
    pub summary: &'static str,
    pub request: &'static str,
    pub response: &'static str,
    pub read_only: bool,
    /// Sending it twice does no more than sending it once.
    pub repeatable: bool,
}

impl Method {
    pub fn at(path: &str) -> Option<&'static Self> {
        METHODS.iter().find(|method| method.path == path)
    }
}

impl Report {
    /// Every event that it lists: each Scope's, then the unassigned ones.
    pub fn events(&self) -> impl Iterator<Item = &ActivityEvent> {
        self.scopes
            .iter()
            .flat_map(|scope| &scope.activities)
            .chain(&self.unassigned_activity)
    }
}
