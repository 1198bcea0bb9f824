//! Each database's migrations, embedded in the binary. One text serves SQLite and OceanBase.
//!
//! OceanBase commits each DDL statement by itself, so every statement must be safe to run twice: a migration that was
//! cut off then resumes from its start. Columns are integers or bytes, because OceanBase's text collations fold case
//! or trailing spaces. A `body` is a protobuf message.

pub struct Schema {
    pub name: &'static str,
    /// Version `n` is the first `n` of these.
    pub migrations: &'static [&'static str],
}

pub const SCOPE_CATALOG: Schema =
    Schema { name: "scope-catalog", migrations: &[include_str!("../scope-catalog/0001_initial.sql")] };
pub const CONTINUITY: Schema =
    Schema { name: "continuity", migrations: &[include_str!("../continuity/0001_initial.sql")] };
pub const HANDOFF_READ: Schema =
    Schema { name: "handoff-read", migrations: &[include_str!("../handoff-read/0001_initial.sql")] };
pub const ACTIVITY_INGEST: Schema =
    Schema { name: "activity-ingest", migrations: &[include_str!("../activity-ingest/0001_initial.sql")] };

/// A migration's statements. Each ends with a semicolon at the end of a line.
pub fn statements(migration: &str) -> impl Iterator<Item = &str> {
    migration.split(";\n").map(str::trim).filter(|statement| !statement.is_empty())
}
