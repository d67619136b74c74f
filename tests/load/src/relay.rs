//! The relay as a child process, and what the kernel says it has used.

use std::{
    fs,
    net::{SocketAddr, TcpListener},
    path::Path,
    process::{Child, Command, Stdio},
    time::Duration,
};

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;

pub(crate) const POLL_INTERVAL: Duration = Duration::from_secs(10);
/// The unit of CPU time in `/proc`, which Linux fixes.
const TICK: Duration = Duration::from_millis(10);

pub(crate) struct Relay {
    pub(crate) address: SocketAddr,
    command: Command,
    child: Child,
    _data: TempDir,
}

impl Relay {
    /// Its limits are the defaults. Only the fetching is set for one quick publisher on loopback.
    pub(crate) fn new(binary: &Path) -> Result<Self> {
        let (address, data) = (TcpListener::bind("127.0.0.1:0")?.local_addr()?, TempDir::new()?);
        let interval = humantime::format_duration(POLL_INTERVAL).to_string();
        let mut command = Command::new(binary);
        command.args(["serve", "--listen", &address.to_string(), "--data"]).arg(data.path());
        command.args(["--min-interval", &interval, "--max-interval", &interval]);
        command.args(["--allow-private", "--host-delay=0s", "--log=warn"]).stdout(Stdio::null());
        let child = command.spawn().with_context(|| format!("cannot run {}", binary.display()))?;
        Ok(Self { address, command, child, _data: data })
    }

    /// As `kill -9` does.
    pub(crate) fn kill(&mut self) -> Result<()> {
        ensure!(self.child.try_wait()?.is_none(), "the relay has ended by itself");
        self.child.kill()?;
        self.child.wait()?;
        Ok(())
    }

    pub(crate) fn start(&mut self) -> Result<()> {
        self.child = self.command.spawn()?;
        Ok(())
    }

    /// The cores that it keeps busy for the next `time`, in the kernel too.
    pub(crate) async fn cores_over(&self, time: Duration) -> Result<f64> {
        let before = self.cpu_time()?;
        tokio::time::sleep(time).await;
        Ok((self.cpu_time()? - before).div_duration_f64(time))
    }

    /// The most that has been resident since it started.
    pub(crate) fn peak_megabytes(&self) -> Result<u64> {
        let status = self.read("status")?;
        let mut words = status.split_whitespace().skip_while(|&word| word != "VmHWM:");
        Ok(words.nth(1).context("the relay has ended")?.parse::<u64>()? * 1024 / 1_000_000)
    }

    fn cpu_time(&self) -> Result<Duration> {
        let stat = self.read("stat")?;
        let (_, fields) = stat.rsplit_once(") ").context("no name in /proc")?;
        let user_and_system = fields.split(' ').skip(11).take(2).map(str::parse::<u32>);
        Ok(TICK * user_and_system.sum::<Result<u32, _>>()?)
    }

    fn read(&self, file: &str) -> Result<String> {
        Ok(fs::read_to_string(format!("/proc/{}/{file}", self.child.id()))?)
    }
}

impl Drop for Relay {
    fn drop(&mut self) {
        let _ = self.kill();
    }
}
