//! The work loop: contract, hand off, resume, acknowledge, answer, record an Outcome, close.
//!
//! Each step is one transaction under the Scope's lock. It first sees whether it only repeats an earlier step, then
//! whether it would override something that its actor has not seen, and only then writes.

pub mod acknowledge;
pub mod hand_off;
pub mod list;
pub mod records;
pub mod resume;
pub mod revise;
mod step;
