//! The four databases of a deployment, and a way into them for what no request can do, such as losing a row.

use std::{env, path::PathBuf, sync::LazyLock, time::Duration};

use sqlx::{
    AssertSqlSafe, ConnectOptions, MySqlConnection, SqliteConnection, mysql::MySqlConnectOptions,
    sqlite::SqliteConnectOptions,
};
use tokio::runtime::Runtime;

use super::{scratch_path, unique};

pub const DATABASES: [&str; 4] = ["scope-catalog", "continuity", "handoff-read", "activity-ingest"];

static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| Runtime::new().unwrap());

fn engine_socket() -> String {
    env::var("POWERCONTEXT_TEST_OCEANBASE_SOCKET").expect("POWERCONTEXT_TEST_OCEANBASE_SOCKET names the engine")
}

#[derive(Clone)]
pub enum Store {
    Sqlite { home: PathBuf },
    OceanBase { prefix: String },
}

impl Store {
    /// Names for databases that do not exist yet: the services create them.
    pub fn fresh() -> Self {
        match env::var("POWERCONTEXT_TEST_DEPLOYMENT").as_deref() {
            Ok("sqlite") | Err(env::VarError::NotPresent) => Self::Sqlite {
                home: scratch_path().join("not").join("yet"),
            },
            Ok("oceanbase") => Self::OceanBase {
                prefix: format!("e2e_{}", unique()),
            },
            _ => panic!("POWERCONTEXT_TEST_DEPLOYMENT must be sqlite or oceanbase"),
        }
    }

    /// The flags that lead a service to its database, and to no other.
    pub fn flags(&self, service: &str) -> Vec<String> {
        match self {
            Self::Sqlite { home } => vec!["--home".into(), home.display().to_string()],
            Self::OceanBase { prefix } if DATABASES.contains(&service) => {
                let url = format!(
                    "mysql://root@localhost/{}?socket={}",
                    database(prefix, service),
                    engine_socket()
                );
                vec!["--database-url".into(), url]
            }
            Self::OceanBase { .. } => vec![],
        }
    }

    pub fn connect(&self, service: &str) -> Connection {
        match self {
            Self::Sqlite { home } => {
                let file = SqliteConnectOptions::new().filename(home.join(format!("{service}.db")));
                Connection::Sqlite(
                    RUNTIME
                        .block_on(file.busy_timeout(Duration::from_secs(30)).connect())
                        .unwrap(),
                )
            }
            Self::OceanBase { prefix } => {
                let mut connection = Connection::engine();
                connection.execute(&format!("USE {}", database(prefix, service)));
                connection
            }
        }
    }
}

fn database(prefix: &str, service: &str) -> String {
    format!("{prefix}_{}", service.replace('-', "_"))
}

pub enum Connection {
    Sqlite(SqliteConnection),
    OceanBase(MySqlConnection),
}

impl Connection {
    /// To the engine as its administrator.
    fn engine() -> Self {
        let options = MySqlConnectOptions::new().socket(engine_socket()).username("root");
        Self::OceanBase(RUNTIME.block_on(options.connect()).expect("the engine answers"))
    }

    /// Returns how many rows changed.
    #[track_caller]
    pub fn execute(&mut self, statement: &str) -> u64 {
        let query = sqlx::raw_sql(AssertSqlSafe(statement));
        let changed = match self {
            Self::Sqlite(connection) => RUNTIME
                .block_on(query.execute(connection))
                .map(|done| done.rows_affected()),
            Self::OceanBase(connection) => RUNTIME
                .block_on(query.execute(connection))
                .map(|done| done.rows_affected()),
        };
        changed.expect(statement)
    }
}

/// Text as an SQL literal of bytes, which is how both databases hold ids.
pub fn bytes_literal(text: &str) -> String {
    format!("x'{}'", hex::encode(text))
}
