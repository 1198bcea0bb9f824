//! Running copies of the product.

use std::{collections::BTreeMap, process::Command, sync::LazyLock};

use super::{Api, Process, Store, server_command};

pub const REPORT_SERVICES: [&str; 3] = ["activity-ingest", "handoff-read", "report-assembler"];

/// Each service after those that it calls. It is told of no others, so a call outside this graph fails.
const CALL_GRAPH: [(&str, &[&str]); 6] = [
    ("scope-catalog", &[]),
    ("continuity", &["scope-catalog"]),
    ("activity-ingest", &["scope-catalog"]),
    ("handoff-read", &["continuity", "activity-ingest"]),
    (
        "report-assembler",
        &["scope-catalog", "handoff-read", "activity-ingest"],
    ),
    (
        "gateway",
        &[
            "scope-catalog",
            "continuity",
            "activity-ingest",
            "handoff-read",
            "report-assembler",
        ],
    ),
];

/// The deployment that tests share.
pub fn shared() -> &'static Deployment {
    static SHARED: LazyLock<Deployment> = LazyLock::new(|| Deployment::private(&[]));
    &SHARED
}

pub fn api() -> &'static Api {
    &shared().api
}

pub struct Deployment {
    pub api: Api,
    pub store: Store,
    processes: BTreeMap<&'static str, Process>,
}

impl Deployment {
    /// On databases of its own.
    pub fn private(flags: &[&str]) -> Self {
        Self::start(&Store::fresh(), flags)
    }

    /// More processes on the same databases.
    pub fn replica(&self, flags: &[&str]) -> Self {
        Self::start(&self.store, flags)
    }

    /// Kills every process, and starts new ones on the same databases.
    pub fn restart(self, flags: &[&str]) -> Self {
        drop(self.processes);
        Self::start(&self.store, flags)
    }

    pub fn start(store: &Store, flags: &[&str]) -> Self {
        if let Store::OceanBase { .. } = store {
            return Self::split(store, flags);
        }
        let process = listening(run_command(flags).args(store.flags("gateway")));
        Self::of(store, BTreeMap::from([("gateway", process)]))
    }

    /// A process for each service, whatever the database.
    pub fn split(store: &Store, flags: &[&str]) -> Self {
        let mut processes = BTreeMap::<&str, Process>::new();
        for (service, callees) in CALL_GRAPH {
            if flags.contains(&"--no-reports") && REPORT_SERVICES.contains(&service) {
                continue;
            }
            let mut command = run_command(flags);
            command.args(["--service", service]).args(store.flags(service));
            for (callee, process) in processes.iter().filter(|(name, _)| callees.contains(name)) {
                command.arg(format!("--{callee}-url={}", process.url));
            }
            processes.insert(service, listening(&mut command));
        }
        Self::of(store, processes)
    }

    fn of(store: &Store, processes: BTreeMap<&'static str, Process>) -> Self {
        Self {
            api: Api::at(&processes["gateway"].url),
            store: store.clone(),
            processes,
        }
    }

    pub fn kill(&mut self, service: &str) {
        self.processes
            .remove(service)
            .expect("the service has its own process")
            .kill();
    }
}

/// `server run` on a free loopback port. It sweeps only when asked to, unless the flags set an interval.
pub fn run_command(flags: &[&str]) -> Command {
    let mut command = server_command(&["run", "--port", "0"]);
    command.env("POWERCONTEXT_SWEEP_INTERVAL", "3600").args(flags);
    command
}

#[track_caller]
pub fn listening(command: &mut Command) -> Process {
    Process::start(command).unwrap_or_else(|log| panic!("{command:?} did not start:\n{log}"))
}
