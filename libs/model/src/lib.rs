//! What every part of the product means by an error, a digest, a time, an id and a piece of text. It does no I/O.

pub mod clock;
mod context;
pub mod digest;
mod error;
pub mod export;
pub mod ids;
pub mod json;
pub mod page;
pub mod parcel;
pub mod redaction;
pub mod remote;
pub mod request;
pub mod secret;
pub mod terms;
pub mod text;
pub mod tree;
pub mod words;

pub use clock::Clock;
pub use error::{Code, Error, Result};
pub use ids::ScopeId;
