//! The Python original's `/v1/access` operations, over the same users, grants and log as ours.

pub mod questions;
pub mod role_bindings;
mod shapes;
