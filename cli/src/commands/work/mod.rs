//! The work loop. Its rules are those of the `continuity` service; these commands add the checkout, and present.

pub mod acknowledge;
pub mod answer;
pub mod contract;
pub mod done;
pub mod handoff;
pub mod outcome;
pub mod reminder;
pub mod resume;
pub mod status;
mod step;
mod which;
mod words;
