//! Principals, their grants, and the audit log.
//!
//! The gateway has checked a caller's rights before a call arrives here. Each change takes the catalog's lock and
//! appends a numbered audit event, and gateways follow those numbers through [`policy`].

pub mod audit;
pub mod grants;
pub mod original;
pub mod policy;
pub mod references;
mod store;
pub mod users;
