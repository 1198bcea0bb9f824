//! The rules that the operation table names. Each is given one field of a request, or all of it, and refuses the call
//! or narrows it to what the caller may see.

mod activity;
mod common;
mod grants;
mod reports;
mod scopes;
mod work;

pub use self::{activity::*, common::*, grants::*, reports::*, scopes::*, work::*};
