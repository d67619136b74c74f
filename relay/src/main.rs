//! The `feedex` command.

mod crawl;

use std::{
    io::{IsTerminal, Write},
    path::PathBuf,
    process::ExitCode,
};

use anyhow::Context;
use clap::{Parser, Subcommand};
use feedex_relay::{ClusterCommand, Config, Server, relay_id};
use tokio::runtime::Runtime;
use tracing_subscriber::EnvFilter;
use url::Url;

/// A feed reader that is its own network.
#[derive(Parser)]
#[command(name = "feedex", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run a relay, which serves the reader
    Serve(Box<Config>),
    /// Show or change the cluster whose ledger a relay has
    Cluster(Box<ClusterCommand>),
    /// Print the id that other relays give to --peer. A new data folder gets its key now
    Id {
        /// The relay's data folder
        #[arg(long, env = "FEEDEX_DATA", value_name = "DIR", default_value = Config::DEFAULT_DATA)]
        data: PathBuf,
        /// The relay's TOML file, if that names the folder
        #[arg(long, env = "FEEDEX_CONFIG", value_name = "FILE")]
        config: Option<PathBuf>,
    },
    /// Crawl sites as one robot, write WARC files, and print the feeds that it finds
    Crawl(Box<crawl::Crawl>),
    /// Print a document as JSON Feed 1.1, exactly as a relay would ingest it
    Parse {
        /// An RSS, Atom or JSON Feed document
        file: PathBuf,
        /// The address that it came from, against which its links are resolved
        #[arg(long, value_name = "URL")]
        base: Option<Url>,
    },
}

fn main() -> ExitCode {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    return_large_blocks();
    match run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("feedex: {error:#}");
            ExitCode::FAILURE
        }
    }
}

/// Once glibc has freed a large block, it serves such blocks from each thread's own heap, and keeps
/// them. A few large documents, one after another, would then cost as much as all at once.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[allow(unsafe_code, reason = "the allocator has no other interface")]
fn return_large_blocks() {
    // SAFETY: these take no pointers, and no other thread has started.
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, 1 << 20);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 4 << 20);
    }
}

fn run() -> anyhow::Result<()> {
    match Config::parse_command::<Cli>()?.command {
        Command::Serve(config) => serve(*config),
        Command::Cluster(command) => Runtime::new()?.block_on(command.run(std::io::stdout())),
        Command::Id { data, .. } => Ok(writeln!(std::io::stdout(), "{}", relay_id(&data)?)?),
        Command::Crawl(crawl) => crawl.run(),
        Command::Parse { file, base } => parse(file, base),
    }
}

#[tokio::main]
async fn serve(config: Config) -> anyhow::Result<()> {
    let filter = EnvFilter::try_new(&config.log).context("--log is not a valid filter")?;
    tracing_subscriber::fmt()
        .with_env_filter(filter)
        .with_writer(std::io::stderr)
        .with_ansi(std::io::stderr().is_terminal())
        .init();
    let server = Server::bind(config).await?;
    let mut greeting = format!("FeedEx is at {}\n", server.url());
    greeting.extend(server.peer_address().map(|address| format!("Peers reach it at {address}\n")));
    if let Some(invitation) = server.first_invitation().await? {
        greeting += &format!("Others join its cluster with --join {invitation}\n");
    }
    std::io::stdout().write_all(greeting.as_bytes())?;
    tokio::select! {
        result = server.run() => result,
        result = tokio::signal::ctrl_c() => Ok(result?),
    }
}

fn parse(file: PathBuf, base: Option<Url>) -> anyhow::Result<()> {
    let name = file.display();
    let bytes = std::fs::read(&file).with_context(|| format!("cannot read {name}"))?;
    // Relative links have no meaning without a base, and this one makes them drop out.
    let resolve_against = base.clone().map_or_else(|| Url::parse("file:///"), Ok)?;
    let document = feedex_ingest::parse(&bytes, &resolve_against, None)
        .with_context(|| format!("cannot ingest {name}"))?;
    let feed =
        feedex_ingest::json_feed(&document.info, &document.entries, base.as_ref().map(Url::as_str));
    writeln!(std::io::stdout(), "{}", serde_json::to_string_pretty(&feed)?)?;
    Ok(())
}
