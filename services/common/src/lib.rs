//! What every service shares: the database, the error table, digests, calls to other services, and telemetry.
//!
//! A request enters a service through [`rpc!`], which checks the message, and leaves for another through [`call!`].

pub mod clock;
pub mod db;
pub mod digest;
mod error;
pub mod ids;
pub mod json;
pub mod metrics;
pub mod page;
pub mod remote;
pub mod rpc;
pub mod telemetry;
pub mod text;
pub mod tree;
pub mod words;

pub use clock::Clock;
pub use error::{Code, Error, Result};
pub use powercontext_migrations as migrations;
pub use powercontext_proto as proto;
