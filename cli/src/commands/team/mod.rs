//! The commands of a team's server: logging in, users, grants and the audit log.

pub mod audit;
pub mod grant;
pub mod login;
pub mod user;
mod words;
