//! End-to-end tests of the `powercontext` binary, through its HTTP API.
//!
//! `cargo test` runs them on SQLite, and `tests/run e2e` on OceanBase as well. No variable is required.
//!
//! | Variable | Meaning |
//! |---|---|
//! | `POWERCONTEXT_BIN` | A binary to test in place of the one that cargo builds |
//! | `POWERCONTEXT_TEST_DEPLOYMENT` | `sqlite`, the default: one process. `oceanbase`: six, with a database for each service |
//! | `POWERCONTEXT_TEST_OCEANBASE_SOCKET` | The socket that `tests/oceanbase.py` prints |
//! | `POWERCONTEXT_TEST_SEED` | Another seed for the random tests |
//!
//! Tests share one deployment and keep apart by Scope. One that needs other flags starts more processes on the shared
//! databases, and one that needs a whole catalog, or damages a database, has its own.

mod activity;
mod activity_history;
mod adapters;
mod artifacts;
mod bindings;
mod compare;
mod context;
mod fuzz;
mod fuzz_requests;
mod guards;
mod handoff;
mod isolation;
mod layout;
mod limits;
mod markdown;
mod migrations;
mod observations;
mod periodic;
mod profiles;
mod publication;
mod replay;
mod report;
mod report_standings;
mod repository;
mod scenarios;
mod scopes;
mod statistics;
mod storage;
mod summary;
mod support;
mod wire;
mod work;
mod work_loop;
mod work_loop_model;
mod workspaces;
