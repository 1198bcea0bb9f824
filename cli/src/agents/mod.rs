//! Claude Code and Codex: what they run, and setting them up to run it.

pub mod doctor;
pub mod hook;
pub mod mcp;
pub mod setup;
