//! What every process does around every request, HTTP or gRPC, on its one port.
//!
//! Each concern is one layer in one file, and [`serve`] stacks them.

mod connections;
mod guard;
mod health;
mod limits;
mod memory;
mod observe;
mod owner;
mod refusal;
mod route;
mod secrets;
mod serve;

pub use guard::{Authenticator, Guard, Tokens};
pub use health::Probe;
pub use limits::{Limit, Limits};
pub use owner::can_identify_local_users;
pub use refusal::{Refusal, no_such_path};
pub use route::{Class, Route, header_text};
pub use serve::{App, Server, Services};
