//! The operations that the Python original's agent plugins call, as far as they need no model.

pub mod bootstrap;
pub mod memory;
pub mod stats;
