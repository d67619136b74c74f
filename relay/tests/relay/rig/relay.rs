//! The `feedex` binary as a child process. What it logs shows in the test's output.

use std::{
    io::{BufRead, BufReader},
    net::SocketAddr,
    path::Path,
    process::{Child, Command, Stdio},
    sync::mpsc,
    thread,
    time::Duration,
};

use tempfile::TempDir;

use super::PATIENCE;

/// How often a relay polls, unless a test says otherwise.
pub(crate) const INTERVAL: Duration = Duration::from_millis(100);

/// The binary, with none of the developer's own `FEEDEX_*` variables.
pub(crate) fn feedex() -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_feedex"));
    for (name, _) in std::env::vars_os() {
        if name.as_encoded_bytes().starts_with(b"FEEDEX_") {
            command.env_remove(name);
        }
    }
    command
}

/// Runs a command that must fail with nothing on standard output, and gives its standard error.
pub(crate) fn failure(command: &mut Command) -> String {
    match Process::try_start(command) {
        Ok(process) => panic!("it printed {:?}", process.first_line),
        Err(complaint) => complaint,
    }
}

/// A running `feedex`, which is killed as by `kill -9` when dropped.
pub(crate) struct Process {
    child: Child,
    first_line: String,
}

impl Process {
    pub(crate) fn start(command: &mut Command) -> Self {
        Self::try_start(command).unwrap_or_else(|complaint| panic!("no start: {complaint}"))
    }

    /// The address that it announced.
    pub(crate) fn url(&self) -> &str {
        self.first_line.strip_prefix("FeedEx is at ").unwrap()
    }

    fn try_start(command: &mut Command) -> Result<Self, String> {
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let stdout = BufReader::new(child.stdout.take().unwrap());
        let stderr = BufReader::new(child.stderr.take().unwrap());
        let mut process = Self { child, first_line: String::new() };
        let log = thread::spawn(move || {
            let lines = stderr.lines().map_while(Result::ok);
            lines.inspect(|line| eprintln!("{line}")).collect::<Vec<_>>().join("\n")
        });
        let (sender, first_line) = mpsc::sync_channel(1);
        thread::spawn(move || sender.send(stdout.lines().next()));

        if let Some(line) = first_line.recv_timeout(PATIENCE).unwrap() {
            process.first_line = line.unwrap();
            return Ok(process);
        }
        // Not 0, and not a panic's 101.
        let code = process.child.wait().unwrap().code();
        assert!(matches!(code, Some(1 | 2)), "it exited with {code:?}");
        Err(log.join().unwrap())
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// `feedex serve` with a data folder of its own.
pub(crate) struct Relay {
    process: Option<Process>,
    options: Vec<String>,
    variables: Vec<(&'static str, String)>,
    data: TempDir,
}

impl Relay {
    /// A relay that may fetch from loopback, and does so every [`INTERVAL`].
    pub(crate) fn start() -> Self {
        Self::start_with(&[])
    }

    /// The same, but for these flags. The rig's choices are variables, so any flag beats them.
    pub(crate) fn start_with(options: &[&str]) -> Self {
        let interval = humantime::format_duration(INTERVAL).to_string();
        let variables = vec![
            ("FEEDEX_ALLOW_PRIVATE", "true".into()),
            ("FEEDEX_MIN_INTERVAL", interval.clone()),
            ("FEEDEX_MAX_INTERVAL", interval),
            ("FEEDEX_HOST_DELAY", "0s".into()),
        ];
        Self::launch(options, variables)
    }

    /// A relay with these flags, which otherwise fetches as the product does by default.
    pub(crate) fn start_bare(options: &[&str]) -> Self {
        Self::launch(options, Vec::new())
    }

    fn launch(options: &[&str], variables: Vec<(&'static str, String)>) -> Self {
        let options = options.iter().map(|&option| option.into()).collect();
        let mut relay = Self { process: None, options, variables, data: TempDir::new().unwrap() };
        relay.restart();
        relay
    }

    /// The command that starts it.
    pub(crate) fn command(&self) -> Command {
        let mut command = feedex();
        command.args(["serve", "--listen=127.0.0.1:0", "--log=warn,feedex_relay=debug", "--data"]);
        command.arg(self.data()).args(&self.options).envs(self.variables.clone());
        command
    }

    pub(crate) fn kill(&mut self) {
        self.process = None;
    }

    /// Kills it if it runs, and starts it on the same data and a new port.
    pub(crate) fn restart(&mut self) {
        self.kill();
        self.process = Some(Process::start(&mut self.command()));
    }

    pub(crate) fn data(&self) -> &Path {
        self.data.path()
    }

    pub(crate) fn database(&self) -> rusqlite::Connection {
        rusqlite::Connection::open(self.data().join("feedex.sqlite")).unwrap()
    }

    pub(super) fn address(&self) -> SocketAddr {
        let url = self.process.as_ref().expect("the relay is not running").url();
        url.trim_start_matches("http://").trim_end_matches('/').parse().unwrap()
    }
}
