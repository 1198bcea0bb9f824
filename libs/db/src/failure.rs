//! What a caller is told when a database fails: the cause, and whether to try again.

use std::path::Path;

use powercontext_model::{Code, Error, request};
use sqlx::mysql::MySqlDatabaseError;

use crate::files;

// OceanBase's error numbers are MySQL's up to 3999, and its own from there.
pub const ACCESS_DENIED_TO_DATABASE: u16 = 1044;
pub const UNKNOWN_DATABASE: u16 = 1049;

// SQLite's primary result codes.
const GENERIC: u32 = 1;
const CORRUPT: u32 = 11;
const FULL: u32 = 13;
const CONSTRAINT: u32 = 19;
const NOT_A_DATABASE: u32 = 26;

/// With less than this left, SQLite cannot even make the index of its log, and reports a bare I/O error.
const NEARLY_NO_SPACE: u64 = 1 << 20;

pub fn oceanbase_number(error: &sqlx::Error) -> Option<u16> {
    let error = error.as_database_error()?.try_downcast_ref::<MySqlDatabaseError>()?;
    Some(error.number())
}

pub fn unavailable(cause: &str) -> Error {
    tracing::warn!(cause, request_id = request::id(), "the database is unavailable");
    Code::DatabaseUnavailable.error(format!("The database is unavailable: {cause}."))
}

pub fn of_oceanbase(error: &sqlx::Error) -> Error {
    let Some(number) = oceanbase_number(error) else {
        return unavailable(&error.to_string());
    };
    // Its messages can quote keys, so only the number is shown.
    let cause = format!("OceanBase error {number}");
    match number {
        // Too many connections, access withdrawn, shutdown, a table not there yet, lock wait, deadlock, interrupted,
        // and OceanBase's own timeouts and lost leaders.
        1040 | 1044 | 1045 | 1049 | 1053 | 1146 | 1205 | 1213 | 1317 | 4000.. => unavailable(&cause),
        // Another replica has just added this column or index.
        1060 | 1061 => unavailable(&cause),
        _ => Error::internal(cause),
    }
}

pub fn of_sqlite(error: &sqlx::Error, path: &Path) -> Error {
    let name = files::name(path);
    let Some(error) = error.as_database_error() else {
        return unavailable(&format!("{name}: {error}"));
    };
    let extended = error.code().and_then(|code| code.parse::<u32>().ok());
    match extended.map(|code| code & 0xff) {
        Some(GENERIC | CONSTRAINT) => Error::internal(error.message()),
        Some(CORRUPT | NOT_A_DATABASE) => Code::StoreDamaged.error(format!(
            "{name} is damaged: {}. Put a backup in its place with `powercontext restore DIR`.",
            error.message()
        )),
        code if code == Some(FULL) || is_disk_full(path) => {
            unavailable(&format!("the disk that holds {name} is full. Free some space there"))
        }
        _ => unavailable(&format!("{name}: {}", error.message())),
    }
}

pub fn is_disk_full(path: &Path) -> bool {
    rustix::fs::statvfs(path).is_ok_and(|disk| disk.f_bavail.saturating_mul(disk.f_frsize) < NEARLY_NO_SPACE)
}
