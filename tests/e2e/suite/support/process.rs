//! Processes of the binary under test. None outlives the test binary, however that ends.

use std::{
    env,
    io::{self, BufRead, BufReader, Write},
    path::PathBuf,
    process::{Child, Command, Stdio},
    sync::{LazyLock, mpsc},
    thread::{self, JoinHandle},
    time::Duration,
};

use super::unique;

/// Runs a shell command once this process is gone, which closes the pipe. Statics have no destructor to do it.
fn after_exit(command: &str, argument: &str) -> Child {
    Command::new("sh")
        .args([
            "-c",
            &format!("trap '' INT TERM; read -r _; {command} \"$1\""),
            "sh",
            argument,
        ])
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .expect("sh starts")
}

/// A path that does not exist yet, in a folder that is removed after the run.
pub fn scratch_path() -> PathBuf {
    static SCRATCH: LazyLock<(PathBuf, Child)> = LazyLock::new(|| {
        let folder = tempfile::Builder::new()
            .prefix("powercontext-e2e-")
            .tempdir()
            .unwrap()
            .keep();
        let cleaner = after_exit("rm -rf", folder.to_str().unwrap());
        (folder, cleaner)
    });
    SCRATCH.0.join(unique())
}

/// `powercontext server ARGUMENTS`, with none of the caller's configuration.
pub fn server_command(arguments: &[&str]) -> Command {
    let binary = env::var_os("POWERCONTEXT_BIN").unwrap_or(env!("CARGO_BIN_EXE_powercontext").into());
    let mut command = Command::new(binary);
    for (name, _) in env::vars_os() {
        let upper = name.to_string_lossy().to_uppercase();
        if upper.starts_with("POWERCONTEXT_") || upper.starts_with("OTEL_") || upper.ends_with("_PROXY") {
            command.env_remove(name);
        }
    }
    // Even a test that names no data folder must stay out of the user's.
    command
        .env("POWERCONTEXT_HOME", scratch_path())
        .arg("server")
        .args(arguments);
    command
}

pub struct Process {
    pub url: String,
    child: Child,
    watchdog: Child,
    log: Option<JoinHandle<String>>,
}

impl Process {
    /// Waits until the process listens. If it exits instead, the error is what it logged.
    pub fn start(command: &mut Command) -> Result<Self, String> {
        let mut child = command
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let watchdog = after_exit("kill -9", &child.id().to_string());
        let stderr = BufReader::new(child.stderr.take().unwrap())
            .lines()
            .map_while(Result::ok);
        let log = thread::spawn(|| stderr.inspect(|line| show_error(line)).collect::<Vec<_>>().join("\n"));
        let stdout = BufReader::new(child.stdout.take().unwrap())
            .lines()
            .map_while(Result::ok);
        let (announce, announced) = mpsc::channel();
        thread::spawn(move || {
            for url in stdout.filter_map(|line| line.strip_prefix("listening on ").map(str::to_owned)) {
                announce.send(url).ok();
            }
        });

        let mut process = Self {
            url: String::new(),
            child,
            watchdog,
            log: Some(log),
        };
        match announced.recv_timeout(Duration::from_secs(120)) {
            Ok(url) => process.url = url,
            Err(mpsc::RecvTimeoutError::Timeout) => panic!("neither listening nor refused:\n{}", process.kill()),
            Err(mpsc::RecvTimeoutError::Disconnected) => {
                assert!(
                    !process.child.wait().unwrap().success(),
                    "it exited with status 0 before it listened"
                );
                return Err(process.kill());
            }
        }
        Ok(process)
    }

    /// What a process says as it refuses to start.
    #[track_caller]
    pub fn refusal(command: &mut Command) -> String {
        Self::start(command).err().expect("the process refuses to start")
    }

    /// Kills the process with SIGKILL, and returns its log.
    pub fn kill(mut self) -> String {
        let log = self.log.take().unwrap();
        drop(self);
        log.join().unwrap()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        for child in [&mut self.watchdog, &mut self.child] {
            child.kill().ok();
            child.wait().ok();
        }
    }
}

/// Goes around the test runner's capture, since a shared process belongs to no one test.
fn show_error(line: &str) {
    if line.contains("ERROR") || line.contains("panicked") {
        writeln!(io::stderr(), "server: {line}").ok();
    }
}
