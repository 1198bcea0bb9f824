//! Each database's migrations, embedded in the binary.
//!
//! - OceanBase commits each schema statement by itself, so every statement must be safe to run twice: a migration that
//!   was cut off resumes from its start. The migrator skips an `ADD COLUMN` whose column exists.
//! - One text serves SQLite and OceanBase. A statement for one alone follows the line `-- only: sqlite` or
//!   `-- only: oceanbase`.
//! - Columns are integers or bytes, because OceanBase's text collations fold case or trailing spaces. A `body` is a
//!   protobuf message.
//! - A database keeps each migration's checksum, so a released file is never edited.

pub struct Schema {
    pub name: &'static str,
    /// Version `n` is the first `n` of these.
    pub migrations: &'static [Migration],
}

pub struct Migration {
    pub text: &'static str,
    /// A release that does not know this migration may still run on the database: what it reads is still there, and
    /// what it writes is still complete.
    pub only_adds: bool,
}

/// A migration that every earlier release must refuse.
const fn changes(text: &'static str) -> Migration {
    Migration { text, only_adds: false }
}

pub const SCOPE_CATALOG: Schema = Schema {
    name: "scope-catalog",
    migrations: &[
        changes(include_str!("../scope-catalog/0001_initial.sql")),
        changes(include_str!("../scope-catalog/0002_store.sql")),
        changes(include_str!("../scope-catalog/0003_access.sql")),
        changes(include_str!("../scope-catalog/0004_moves.sql")),
    ],
};

pub const CONTINUITY: Schema = Schema {
    name: "continuity",
    migrations: &[
        changes(include_str!("../continuity/0001_initial.sql")),
        changes(include_str!("../continuity/0002_stamps.sql")),
        changes(include_str!("../continuity/0003_notes.sql")),
        changes(include_str!("../continuity/0004_candidates.sql")),
    ],
};

pub const ACTIVITY_INGEST: Schema = Schema {
    name: "activity-ingest",
    migrations: &[
        changes(include_str!("../activity-ingest/0001_initial.sql")),
        changes(include_str!("../activity-ingest/0002_activity.sql")),
        changes(include_str!("../activity-ingest/0003_moves.sql")),
    ],
};

pub const HANDOFF_READ: Schema = Schema {
    name: "handoff-read",
    migrations: &[
        changes(include_str!("../handoff-read/0001_initial.sql")),
        changes(include_str!("../handoff-read/0002_sweep.sql")),
        changes(include_str!("../handoff-read/0003_search.sql")),
    ],
};

/// Each database refers only to those before it.
pub const ALL: [&Schema; 4] = [&SCOPE_CATALOG, &CONTINUITY, &ACTIVITY_INGEST, &HANDOFF_READ];

/// One statement of a migration, with the comments above it.
pub struct Step {
    pub statement: &'static str,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Only {
    Sqlite,
    OceanBase,
}

impl Migration {
    /// Each statement ends with a semicolon at the end of a line.
    pub fn steps(&self) -> impl Iterator<Item = Step> + use<> {
        let steps = self.text.split(";\n").map(|statement| Step {
            statement: statement.trim(),
        });
        steps.filter(|step| step.words().next().is_some())
    }
}

impl Step {
    fn words(&self) -> impl Iterator<Item = &'static str> + use<> {
        let code = self.statement.lines().filter(|line| !line.starts_with("--"));
        code.flat_map(str::split_whitespace)
    }

    pub fn only(&self) -> Option<Only> {
        self.statement.lines().find_map(|line| match line {
            "-- only: sqlite" => Some(Only::Sqlite),
            "-- only: oceanbase" => Some(Only::OceanBase),
            _ => None,
        })
    }

    /// The table and the column of `ALTER TABLE t ADD COLUMN c`.
    pub fn added_column(&self) -> Option<(&'static str, &'static str)> {
        match self.words().take(6).collect::<Vec<_>>()[..] {
            ["ALTER", "TABLE", table, "ADD", "COLUMN", column] => Some((table, column)),
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_step_knows_its_database_and_the_column_that_it_adds() {
        let text = "-- Why.\nALTER TABLE a ADD COLUMN b BIGINT;\n\n-- only: sqlite\nDROP TABLE c;\n\n-- The end.\n";
        let steps: Vec<_> = changes(text)
            .steps()
            .map(|step| (step.only(), step.added_column()))
            .collect();
        assert_eq!(steps, [(None, Some(("a", "b"))), (Some(Only::Sqlite), None)]);
    }
}
